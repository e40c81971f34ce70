#include "device/cuda/launch_thread.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/threads.h"
#include "device/cuda/batches.h"
#include "device/cuda/gpu.h"

enum {
  SHORTEST_RUN = 3, // the first few of a run go directly: a script that waits often gains nothing
  RING_SLOTS = 256,
  KNOWN_SLOTS = 1024,
  KNOWN_TRIES = 4,
  CACHE_LINE = 128,
};
static const double IDLE_SECONDS = 300e-6; // for which the thread spins before it sleeps

typedef struct {
  CUstream stream;
  Command command;
  _Alignas(16) char parameters[GPU_PARAMETER_BYTES];
} Slot;

// What each side writes often has a cache line to itself.
struct LaunchThread {
  CUcontext context;
  pthread_t handle;
  sem_t wake;
  bool is_running;
  atomic_bool is_awake, is_closing;
  _Atomic CUresult failure;
  char after_shared[CACHE_LINE];

  _Atomic uint64_t posted;
  char after_posted[CACHE_LINE];

  _Atomic uint64_t delivered;
  atomic_bool is_delivering; // either thread may, one at a time
  Batches batches;           // for that one
  char after_delivered[CACHE_LINE];

  uint64_t room_until;
  double last_direct;
  cpu_set_t cores; // that the script may use
  int avoided_core;
  uint64_t known[KNOWN_SLOTS]; // digests of the launches that the driver has accepted
  Slot slots[RING_SLOTS];
};

// ---- Leaving the driver before it shuts down, should the process exit with a ring not empty

static atomic_bool is_exiting;
static atomic_int threads_in_driver;

static void leave_driver(void) {
  is_exiting = true;
  while (threads_in_driver && !driver.forked) sched_yield();
}

static void watch_for_exit(void) { atexit(leave_driver); }

// ---- Delivering

static void spin(unsigned turn) {
  if (turn % 64 == 63) sched_yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

static bool is_behind(const LaunchThread *thread) { return thread->delivered != thread->posted; }

bool launch_thread_is_clear(const LaunchThread *thread) {
  return !is_behind(thread) && !thread->failure;
}

static CUgraphExec find_batch(LaunchThread *thread, uint64_t first) {
  if (thread->posted - first < BATCH_LENGTH) return NULL;
  CUstream stream = thread->slots[first % RING_SLOTS].stream;
  const Command *commands[BATCH_LENGTH];
  for (int i = 0; i < BATCH_LENGTH; i++) {
    const Slot *slot = &thread->slots[(first + i) % RING_SLOTS];
    if (slot->stream != stream || !batch_may_hold(&slot->command)) return NULL;
    commands[i] = &slot->command;
  }
  return batches_find(&thread->batches, thread->context, stream, commands);
}

// Returns how many commands it took. After a failure they are dropped.
static uint64_t issue(LaunchThread *thread, uint64_t first) {
  if (thread->failure) return 1;
  const Slot *slot = &thread->slots[first % RING_SLOTS];
  CUgraphExec batch = find_batch(thread, first);
  if (batch && driver.GraphLaunch(batch, slot->stream) == CUDA_SUCCESS) return BATCH_LENGTH;
  CUresult result = gpu_issue(slot->stream, &slot->command);
  if (result) thread->failure = result;
  return 1;
}

// False if the other thread is at it.
static bool deliver_next(LaunchThread *thread) {
  if (thread->is_delivering || atomic_exchange(&thread->is_delivering, true)) return false;
  uint64_t first = thread->delivered;
  if (first != thread->posted)
    atomic_store_explicit(&thread->delivered, first + issue(thread, first), memory_order_release);
  atomic_store_explicit(&thread->is_delivering, false, memory_order_release);
  return true;
}

static bool is_serving(const LaunchThread *thread) { return thread->is_awake && !is_exiting; }

// The driver's state stays in one core's cache for as long as that core makes the calls.
CUresult launch_thread_catch_up(LaunchThread *thread) {
  enum { PATIENCE = 256 };
  for (unsigned turn = 0; is_behind(thread); turn++) {
    if ((turn >= PATIENCE || !is_serving(thread)) && deliver_next(thread)) continue;
    uint64_t before = thread->delivered;
    spin(turn);
    if (thread->delivered != before) turn = 0;
  }
  return thread->failure;
}

static bool await_work(const LaunchThread *thread) {
  double end = 0;
  for (unsigned turn = 0; !is_behind(thread); turn++) {
    if (turn == 0) end = clock_seconds() + IDLE_SECONDS;
    if (turn % 16 == 15 && clock_seconds() > end) return false;
    spin(turn);
  }
  return true;
}

static void deliver_until_idle(LaunchThread *thread) {
  threads_in_driver++;
  if (!is_exiting && driver.CtxPushCurrent(thread->context) == CUDA_SUCCESS) {
    for (unsigned turn = 0; !is_exiting && await_work(thread);)
      if (!deliver_next(thread)) spin(turn++);
    // A command may have been posted by one who has yet to see this.
    thread->is_awake = false;
    while (!is_exiting && await_work(thread)) deliver_next(thread);
    gpu_leave(OK);
  }
  thread->is_awake = false;
  threads_in_driver--;
}

static void *serve(void *argument) {
  LaunchThread *thread = argument;
  while (sem_wait(&thread->wake), !thread->is_closing) {
    while (sem_trywait(&thread->wake) == 0) continue;
    if (thread->is_closing) break;
    thread->is_awake = true;
    deliver_until_idle(thread);
  }
  return NULL;
}

static LaunchThread *create(CUcontext context) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  LaunchThread *thread = calloc(1, sizeof *thread);
  if (!thread) return NULL;
  thread->context = context;
  sem_init(&thread->wake, 0, 0);
  pthread_once(&once, watch_for_exit);
  thread->avoided_core = -1;
  thread->is_running = sched_getaffinity(0, sizeof thread->cores, &thread->cores) == 0 &&
                       CPU_COUNT(&thread->cores) > 1 &&
                       thread_start(&thread->handle, NULL, serve, thread) == 0;
  return thread;
}

void launch_thread_close(LaunchThread *thread) {
  if (thread && thread->is_running && !driver.forked) {
    thread->is_closing = true;
    sem_post(&thread->wake);
    pthread_join(thread->handle, NULL);
  }
  free(thread);
}

// ---- Posting

// The driver may refuse a launch, and the script must hear of that at its line. So a launch is
// posted only once the driver has taken the same kernel with the same block.
static uint64_t digest(const Launch *launch) {
  const uint64_t ODD = 0x9e3779b97f4a7c15;
  uint64_t block = launch->block[0] | launch->block[1] << 11 | launch->block[2] << 22 |
                   (uint64_t)launch->shared_bytes << 32;
  return ((uintptr_t)launch->function * ODD ^ block) * ODD;
}

// The digest's own slot, else a free one, else one to replace.
static uint64_t *known_slot(LaunchThread *thread, uint64_t sought) {
  uint64_t *slot = &thread->known[(sought >> 40) % (KNOWN_SLOTS - KNOWN_TRIES)];
  for (int i = 1; i < KNOWN_TRIES && *slot && *slot != sought; i++) slot++;
  return slot;
}

void launch_thread_forget_kernels(LaunchThread *thread) {
  if (!thread) return;
  memset(thread->known, 0, sizeof thread->known);
  batches_clear(&thread->batches);
}

static bool is_known(LaunchThread *thread, const Command *command) {
  if (command->kind != COMMAND_LAUNCH) return true;
  uint64_t sought = digest(&command->launch);
  return *known_slot(thread, sought) == sought;
}

// A full ring is hundreds of microseconds of work, so a nap starves nobody.
static bool await_room(LaunchThread *thread, uint64_t number) {
  enum { NAP_MICROSECONDS = 20 };
  while (number >= thread->room_until) {
    if (number < (thread->room_until = thread->delivered + RING_SLOTS)) break;
    if (!is_serving(thread)) return false;
    usleep(NAP_MICROSECONDS);
  }
  return true;
}

static bool enqueue(LaunchThread *thread, DeviceStream *stream, const Command *command) {
  uint64_t number = atomic_load_explicit(&thread->posted, memory_order_relaxed);
  if (!await_room(thread, number)) return false;
  Slot *slot = &thread->slots[number % RING_SLOTS];
  slot->stream = (CUstream)stream;
  slot->command = *command;
  if (command->kind == COMMAND_LAUNCH && command->launch.parameter_bytes)
    slot->command.launch.parameters =
        memcpy(slot->parameters, command->launch.parameters, command->launch.parameter_bytes);
  atomic_store_explicit(&thread->posted, number + 1, memory_order_release);
  return true;
}

// In a virtual machine, Linux likes to wake a thread on the core of the one that woke it.
static void wake(LaunchThread *thread) {
  int core = sched_getcpu();
  if (core != thread->avoided_core) {
    cpu_set_t others = thread->cores;
    CPU_CLR(thread->avoided_core = core, &others);
    pthread_setaffinity_np(thread->handle, sizeof others, &others);
  }
  sem_post(&thread->wake);
}

// Waking takes far longer than a launch, so commands go directly until the thread is up.
static void note_direct(LaunchThread *thread, const Command *command) {
  if (command->kind == COMMAND_LAUNCH) {
    uint64_t accepted = digest(&command->launch);
    *known_slot(thread, accepted) = accepted;
  }
  if (thread->is_awake || !thread->is_running) return;
  double now = clock_seconds();
  if (now - thread->last_direct < IDLE_SECONDS / 2) wake(thread);
  thread->last_direct = now;
}

Status gpu_post(Device *device, DeviceStream *stream, const Command *command) {
  Gpu *gpu = as_gpu(device);
  if (!gpu_can_issue(command) || device->before_use || driver.forked)
    return gpu_submit(device, stream, command);
  LaunchThread *thread = gpu->launch_thread;
  bool is_in_run = gpu->run_length >= SHORTEST_RUN;
  if (is_in_run && thread && is_serving(thread) && !thread->failure && is_known(thread, command) &&
      enqueue(thread, stream, command))
    return OK;
  int run_length = gpu->run_length;
  TRY(gpu_submit(device, stream, command));
  gpu->run_length = run_length + !is_in_run;
  if (is_in_run && !thread) thread = gpu->launch_thread = create(gpu->context);
  if (is_in_run && thread) note_direct(thread, command);
  return OK;
}

void gpu_deliver(Device *device) {
  if (gpu_enter_to_clean(as_gpu(device))) gpu_leave(OK);
}
