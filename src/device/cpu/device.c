// The CPU device's table. Work is done when it is submitted, so streams and events have nothing to
// wait for.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "device/cpu/cpu.h"
#include "device/cpu/image.h"
#include "device/cpu/workers.h"
#include "device/libraries/fft.h"

// Enough for built-ins to use several blocks when they are run in a GPU's shape.
enum { GPU_SHAPED_PROCESSORS = 3 };

struct DeviceEvent {
  double seconds;
};

static void close_device(Device *device) {
  fft_plans_drop(device);
  toolchain_free(&((CpuDevice *)device)->toolchain);
  host_free(device);
}

static Status check_memory(Device *device, const void *memory, size_t bytes) {
  (void)device;
  return memory || !bytes ? OK : fail("the memory's address is null");
}

static Status copy(Device *device, DeviceStream *stream, void *to, const void *from, size_t bytes) {
  (void)device, (void)stream;
  if (bytes) memmove(to, from, bytes);
  return OK;
}

// Doubles what is filled, up to a run that stays in the cache.
static void fill(char *to, uint32_t pattern, size_t width, size_t count) {
  const size_t longest_run = 16384, bytes = width * count;
  if (!count) return;
  if (width == 1 || pattern == 0) {
    memset(to, (int)(pattern & 0xff), bytes);
    return;
  }
  uint16_t narrow = (uint16_t)pattern;
  memcpy(to, width == 2 ? (const void *)&narrow : &pattern, width);
  for (size_t done = width, run; done < bytes; done += run) {
    run = done < longest_run ? done : longest_run;
    if (run > bytes - done) run = bytes - done;
    memcpy(to + done, to, run);
  }
}

static Status submit(Device *device, DeviceStream *stream, const Command *command) {
  switch (command->kind) {
  case COMMAND_LAUNCH: return cpu_launch((CpuDevice *)device, &command->launch);
  case COMMAND_COPY:
    return copy(device, stream, command->copy.to, command->copy.from, command->copy.bytes);
  case COMMAND_FILL:
    fill(command->fill.to, command->fill.pattern, (size_t)command->fill.width, command->fill.count);
    return OK;
  case COMMAND_CALL: return command->call.function(device, stream, &command->call);
  }
  return fail("unknown command");
}

static Status allow_shared(Device *device, void *function, uint32_t bytes) {
  (void)function;
  if (bytes <= device->limits.shared_bytes) return OK;
  return fail("a block can have %u bytes of shared memory, not %u", device->limits.shared_bytes,
              bytes);
}

// A stream is only an identity.
static Status stream_create(Device *device, DeviceStream **stream) {
  (void)device;
  *stream = host_alloc(1);
  return *stream ? OK : fail_host_memory();
}

static void stream_destroy(Device *device, DeviceStream *stream) {
  (void)device;
  host_free(stream);
}

static Status stream_wait(Device *device, DeviceStream *stream) {
  (void)device, (void)stream;
  return OK;
}

static Status stream_follow(Device *device, DeviceStream *stream, DeviceEvent *event) {
  (void)device, (void)stream, (void)event;
  return OK;
}

static Status event_create(Device *device, bool timed, DeviceEvent **event) {
  (void)device, (void)timed;
  *event = host_zalloc(1, sizeof **event);
  return *event ? OK : fail_host_memory();
}

static void event_destroy(Device *device, DeviceEvent *event) {
  (void)device;
  host_free(event);
}

static Status event_record(Device *device, DeviceEvent *event, DeviceStream *stream) {
  (void)device, (void)stream;
  event->seconds = clock_seconds();
  return OK;
}

static Status event_wait(Device *device, DeviceEvent *event) {
  (void)device, (void)event;
  return OK;
}

static Status event_done(Device *device, DeviceEvent *event, bool *done) {
  (void)device, (void)event;
  *done = true;
  return OK;
}

static Status event_seconds(Device *device, DeviceEvent *from, DeviceEvent *to, double *seconds) {
  (void)device;
  *seconds = to->seconds - from->seconds;
  return OK;
}

// A worker runs one block at a time.
static Status occupancy(Device *device, void *function, uint32_t threads, uint32_t shared_bytes,
                        uint32_t *blocks) {
  (void)device, (void)function, (void)threads, (void)shared_bytes;
  *blocks = 1;
  return OK;
}

static Status map_boxes(Device *device, const DenseLines *matrix, BoxMap *map) {
  (void)device;
  map->plain = *matrix;
  return OK;
}

static const DeviceOps OPS = {
    .close = close_device,
    .alloc = cpu_alloc,
    .free = cpu_free,
    .check_memory = check_memory,
    .upload = copy,
    .download = copy,
    .submit = submit,
    .describe_compiler = cpu_describe_compiler,
    .compile = cpu_compile,
    .load = cpu_load,
    .unload = cpu_unload,
    .function = cpu_function,
    .global = cpu_global,
    .allow_shared = allow_shared,
    .occupancy = occupancy,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_wait = stream_wait,
    .stream_follow = stream_follow,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_wait = event_wait,
    .event_done = event_done,
    .event_seconds = event_seconds,
    .map_boxes = map_boxes,
};

static void read_model_name(char *name, size_t size) {
  FILE *file = fopen("/proc/cpuinfo", "re");
  if (!file) return;
  char line[256];
  while (fgets(line, sizeof line, file)) {
    const char *value = strstr(line, ": ");
    if (!value || strncmp(line, "model name", strlen("model name")) != 0) continue;
    snprintf(name, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
    break;
  }
  fclose(file);
}

void cpu_device_info(DeviceInfo *info) {
  *info = (DeviceInfo){.id = "cpu",
                       .name = "CPU",
                       .memory = cpu_memory_size(),
                       .processors = worker_limit(),
                       .shared_bytes = SHARED_LIMIT,
                       .threads_per_block = BLOCK_THREADS};
  read_model_name(info->name, sizeof info->name);
}

Status cpu_device_open(const Settings *settings, Device **device) {
  const char *shape = getenv("GPULUA_CPU_SHAPE");
  bool wide = shape && strcmp(shape, "gpu") == 0;
  if (shape && *shape && !wide && strcmp(shape, "cpu") != 0)
    return fail("GPULUA_CPU_SHAPE must be \"cpu\" or \"gpu\", not \"%s\"", shape);
  CpuDevice *cpu = host_zalloc(1, sizeof *cpu);
  if (!cpu) return fail_host_memory();
  cpu->settings = settings;
  // An H100's limits, so that what runs here is not refused there.
  cpu->device = (Device){
      .ops = &OPS,
      .libraries =
          {
              .blas = &CPU_BLAS,
              .fft = &CPU_FFT,
              .solver = &CPU_SOLVER,
              .sort = wide ? &CPU_SORT_AS_GPU : &CPU_SORT,
          },
      .limits = {.grid = {INT32_MAX, 65535, 65535},
                 .block = {BLOCK_THREADS, BLOCK_THREADS, 64},
                 .threads_per_block = BLOCK_THREADS,
                 .shared_bytes = SHARED_LIMIT,
                 .parameter_bytes = PARAMETER_LIMIT,
                 .processors = wide ? GPU_SHAPED_PROCESSORS : worker_limit(),
                 .wide = wide,
                 .fuses_products = wide},
      .mailbox = &cpu->mailbox,
      .fault_claim = &cpu->fault_claim,
  };
  cpu_device_info(&cpu->device.info);
  *device = &cpu->device;
  return OK;
}
