// The runtime's own kernels. Each is compiled on first use, without fused multiply-add, and kept
// for the life of its context. Each takes one struct of parameters, and first calls
// await_last_kernel.
#pragma once

#include "queue/queue.h"

typedef struct Builtin {
  DeviceFunction function;
  Origin origin;
} Builtin;

typedef struct {
  uint32_t grid[3], block[3]; // 0 counts as 1
  uint32_t shared_bytes;
  const uint32_t *offsets; // as in a Launch
} Geometry;

// `file` is under kernels/, and `entry` formats the kernel's C++ name: "gpulua::gather<%s, %d>".
Status builtin_get(Context *context, const Builtin **builtin, const char *file, const char *entry,
                   ...) __attribute__((format(printf, 4, 5)));

// For generated source, under a key of the caller's. `name` is what profiles and faults show.
const Builtin *builtin_find(const Context *context, const void *key, size_t key_bytes);
Status builtin_compile(Context *context, const void *key, size_t key_bytes, const char *name,
                       const char *source, const char *entry, const Builtin **builtin);

// The command points at the parameters. Its kernel may still be compiling.
Command builtin_command(const Context *context, const Builtin *builtin, Geometry geometry,
                        const void *parameters, size_t bytes);
Status builtin_launch(Context *context, const Builtin *builtin, Geometry geometry,
                      const void *parameters, size_t bytes);

void builtins_close(Context *context);

static inline int64_t divide_up(int64_t count, int64_t group) {
  return (count + group - 1) / group;
}
