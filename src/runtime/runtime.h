// The life of a runtime and of its contexts. Creating one starts no driver.
#pragma once

#include "queue/context.h"

Status runtime_create(Runtime **result);

// Waits for work in flight. Kernels, lists and graphs must be gone; stray buffers are freed here.
// Exported memory, and the devices with it, stay until the last lease ends.
void runtime_destroy(Runtime *runtime);

// The context for "cpu", "cuda" or "cuda:N", opened on first use.
Status runtime_context(Runtime *runtime, const char *id, Context **context);

// Makes that the current device.
Status runtime_use(Runtime *runtime, const char *id);

// For a rank at this place among those of its machine: unless a device has been named, makes the
// GPU at that place current, and the one that "cuda" names.
Status runtime_take_gpu(Runtime *runtime, int place);

Status runtime_choose(Runtime *runtime);

// Where new arrays go.
static inline Status runtime_current(Runtime *runtime, Context **context) {
  if (!runtime->current) TRY(runtime_choose(runtime));
  *context = runtime->current;
  return OK;
}

// Each covers every open context.
Status runtime_sync(Runtime *runtime);
void runtime_trim(Runtime *runtime);
// Takes back what other libraries have let go of, and gives back what we have finished with.
void runtime_collect(Runtime *runtime);

// Call it before changing the process's locale or environment, which a running compiler reads.
Status runtime_finish_compiles(Runtime *runtime);
