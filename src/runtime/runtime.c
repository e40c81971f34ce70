#include "runtime/runtime.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "array/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "compile/compiler.h"
#include "device/libraries/fft.h"
#include "fuse/store.h"
#include "queue/backlog.h"
#include "queue/borrowed.h"
#include "queue/builtin.h"
#include "queue/queue.h"
#include "runtime/capture.h"
#include "runtime/lease.h"

enum { CONTEXT_SLOTS = 1 + MAX_GPUS };

Status runtime_create(Runtime **result) {
  Runtime *runtime = host_zalloc(1, sizeof *runtime);
  if (!runtime) return fail_host_memory();
  Status status = settings_load(&runtime->settings);
  if (status != OK) {
    runtime_destroy(runtime);
    return status;
  }
  runtime->allow_scalar = true;
  if (getentropy(&runtime->random.seed, sizeof runtime->random.seed) != 0)
    runtime->random.seed = (uint64_t)(clock_seconds() * 1e9);
  *result = runtime;
  return OK;
}

// Leaves only the device and the blocks that leases keep.
static void stop_context(Context *context) {
  if (!context->device) return;
  if (context->recording) capture_abandon(context);
  buffers_close(context);
  planner_close(context);
  streams_drain(context);
  backlog_close(context);
  borrowed_collect(context);
  streams_close(context);
  pool_trim(context);
  if (context->compiler) {
    builtins_close(context);
    compiler_close(context->compiler);
  }
}

static void free_context(Context *context) {
  if (context->device) context->device->ops->close(context->device);
  host_free(context->compiler);
  host_free(context->lost);
  host_free(context);
}

static void free_runtime(Runtime *runtime) {
  for (int slot = 0; slot < CONTEXT_SLOTS; slot++)
    if (runtime->contexts[slot]) free_context(runtime->contexts[slot]);
  labels_free(&runtime->labels);
  settings_free(&runtime->settings);
  host_free(runtime->profile);
  host_free(runtime);
}

void runtime_destroy(Runtime *runtime) {
  leases_detach(runtime);
  for (int slot = 0; slot < CONTEXT_SLOTS; slot++)
    if (runtime->contexts[slot]) stop_context(runtime->contexts[slot]);
  leases_close(runtime, free_runtime);
}

static Status start_context(Context *context, int slot) {
  Runtime *runtime = context->runtime;
  Device *device;
  TRY(slot ? cuda_device_open(slot - 1, &device) : cpu_device_open(&runtime->settings, &device));
  context->device = device;
  context->compiler = host_alloc(sizeof *context->compiler);
  if (!context->compiler) return fail_host_memory();
  *context->compiler =
      (Compiler){.device = device, .settings = &runtime->settings, .stats = &runtime->stats};
  return stream_acquire(context, &context->stream);
}

static Status open_context(Runtime *runtime, int slot, Context **result) {
  if (!runtime->contexts[slot]) {
    Context *context = host_zalloc(1, sizeof *context);
    if (!context) return fail_host_memory();
    context->runtime = runtime;
    Status status = start_context(context, slot);
    if (status != OK) {
      stop_context(context);
      free_context(context);
      return status;
    }
    runtime->contexts[slot] = context;
  }
  *result = runtime->contexts[slot];
  return OK;
}

// -1 for anything but "cuda" and "cuda:N".
static long gpu_ordinal(const Runtime *runtime, const char *id) {
  if (strcmp(id, "cuda") == 0) return runtime->home_gpu;
  if (strncmp(id, "cuda:", 5) != 0 || !isdigit((unsigned char)id[5])) return -1;
  char *end;
  long ordinal = strtol(id + 5, &end, 10);
  return *end ? -1 : ordinal;
}

Status runtime_context(Runtime *runtime, const char *id, Context **context) {
  if (strcmp(id, "cpu") == 0) return open_context(runtime, 0, context);
  long ordinal = gpu_ordinal(runtime, id);
  if (ordinal < 0) return fail("unknown device '%.40s'; use \"cuda\", \"cuda:N\" or \"cpu\"", id);
  int count;
  if (cuda_device_count(&count) != OK)
    return fail("device '%s' is not available: %s", id, failure_message());
  if (ordinal >= count || ordinal >= MAX_GPUS)
    return fail("device '%s' is not available: there are %d GPUs, numbered from 0; see "
                "gpu.devices()",
                id, count);
  return open_context(runtime, 1 + (int)ordinal, context);
}

Status runtime_use(Runtime *runtime, const char *id) {
  TRY(runtime_context(runtime, id, &runtime->current));
  runtime->device_named = strcmp(id, "cuda") != 0;
  return OK;
}

Status runtime_take_gpu(Runtime *runtime, int place) {
  const char *first_choice = runtime->settings.device;
  bool named =
      runtime->current ? runtime->device_named : first_choice && strcmp(first_choice, "cuda") != 0;
  int count;
  if (named || cuda_device_count(&count) != OK) return OK;
  runtime->home_gpu = place % (count < MAX_GPUS ? count : MAX_GPUS);
  return runtime_use(runtime, "cuda");
}

Status runtime_choose(Runtime *runtime) {
  if (runtime->settings.device) return runtime_use(runtime, runtime->settings.device);
  int count;
  if (cuda_device_count(&count) == OK) return open_context(runtime, 1, &runtime->current);
  if (runtime->on_fallback) runtime->on_fallback(failure_message());
  runtime->on_fallback = NULL;
  return open_context(runtime, 0, &runtime->current);
}

Status runtime_sync(Runtime *runtime) {
  for (int slot = 0; slot < CONTEXT_SLOTS; slot++)
    if (runtime->contexts[slot]) TRY(queue_wait_all(runtime->contexts[slot]));
  runtime_collect(runtime);
  return OK;
}

void runtime_collect(Runtime *runtime) {
  // A lease can hold the last reference to an import, and an import can be the end of a lease.
  leases_collect(runtime);
  for (int slot = 0; slot < CONTEXT_SLOTS; slot++)
    if (runtime->contexts[slot]) borrowed_collect(runtime->contexts[slot]);
  leases_collect(runtime);
}

void runtime_trim(Runtime *runtime) {
  runtime_collect(runtime);
  for (int slot = 0; slot < CONTEXT_SLOTS; slot++) {
    if (!runtime->contexts[slot]) continue;
    fft_plans_drop(runtime->contexts[slot]->device);
    pool_trim(runtime->contexts[slot]);
  }
}

Status runtime_finish_compiles(Runtime *runtime) {
  for (int slot = 0; slot < CONTEXT_SLOTS; slot++)
    if (runtime->contexts[slot]) TRY(backlog_finish(runtime->contexts[slot]));
  return OK;
}
