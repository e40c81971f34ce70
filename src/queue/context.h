// A Runtime is all that one Lua state owns; a Context is its use of one device.
#pragma once

#include "base/labels.h"
#include "base/spares.h"
#include "base/stats.h"
#include "device/device.h"
#include "queue/pool.h"

typedef struct Runtime Runtime;
typedef struct Stream Stream;
typedef struct Recording Recording;

enum { MAX_GPUS = 64, RECENT_LAUNCHES = 8, MOST_WAITING = 8 };

// Which kernel a command runs, for faults and profiles.
typedef struct {
  Label name;
  Label source; // of a user's kernel, as in its FaultLink; else 0
} Origin;

// Those that products with a vector have read; see ops/linalg/matvec.c. Each count is of the bytes
// that all had read by then.
enum { RECENT_MATRICES = 128 };
typedef struct {
  const void *matrices[RECENT_MATRICES];
  uint64_t read_at[RECENT_MATRICES], known_at, bytes;
} RecentMatrices;

struct Context {
  Runtime *runtime;
  Device *device;
  struct Compiler *compiler; // compile/compiler.h
  Pool pool;
  struct Buffer *buffers;                  // all that are alive
  struct Buffer *shared_buffers;           // those of them that change without the gate
  bool has_flushed_buffers;                // or once had
  struct Parting *partings, *last_parting; // queue/borrowed.c
  Spares spare_buffers, spare_nodes;

  uint64_t nodes_made;
  struct Storer *storer;              // fuse/store.h; made at first use
  struct Node *waiting[MOST_WAITING]; // pending work that may not wait for ever; see fuse/waiting.h
  unsigned waiting_count, waiting_turn;
  Status (*run_waiting)(Context *context);

  Stream *stream;              // the current one
  Stream *main_stream;         // the head of the list of all
  Stream *spare_streams;       // those that the script has dropped
  Recording *recording;        // while commands are recorded instead of run
  struct Backlog *backlog;     // while kernels are compiling; see queue/backlog.h
  const struct Builtin *mover; // queue/moves.h
  uint64_t small_moves;
  RecentMatrices recent_matrices;
  bool has_cooperated; // a user's kernel has been launched cooperatively
  bool tracks_blocks;  // there is a second stream or a recording

  Origin recent[RECENT_LAUNCHES]; // the latest distinct kernels since the last wait
  int recent_count;
  char *lost; // the first fatal fault, which every later call cites
};

typedef struct {
  Label name, site, scope;
  uint64_t calls;
  double seconds;
} ProfileRow;

struct Runtime {
  Settings settings;
  Stats stats;
  Labels labels;
  Context *contexts[1 + MAX_GPUS]; // the CPU, then each GPU; opened on first use
  Context *current;
  int home_gpu;      // the one that "cuda" names
  bool device_named; // the current one was chosen by more than "cuda"

  // The "file:line" of the running operation. The binding keeps it current when profiling, and
  // sets it before an operation that can fail on the device.
  Label site;
  struct Scope *scopes; // the open ones, from the innermost; see bind/scopes.c
  Label scope;          // that one's path, when profiling
  uint32_t capture;     // the number of the capture in progress, else 0
  uint32_t captures_made;
  uint64_t walks; // numbers the walks over expressions
  bool allow_scalar;
  uint64_t imported_bytes; // behind arrays from DLPack, which the collector must count too
  struct Leases *leases;   // runtime/lease.c; NULL until memory is first exported
  struct {
    uint64_t seed, counter;
  } random;

  ProfileRow *profile; // filled while settings.profile is set
  size_t profile_count, profile_capacity;

  // Called once, with the reason, when no device was chosen and the CPU had to serve.
  void (*on_fallback)(const char *reason);
};

// Queues the pending work that must come before a wait, an event or a change of stream.
static inline Status context_catch_up(Context *context) {
  return context->waiting_count ? context->run_waiting(context) : OK;
}
