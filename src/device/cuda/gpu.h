// What the files of the CUDA device share. Each operation makes the GPU's primary context current
// on entry and puts the caller's back on leaving. Streams, events, graphs and modules are the
// driver's own handles.
#pragma once

#include "device/cuda/driver.h"
#include "device/cuda/launch_thread.h"
#include "device/cuda/staging.h"
#include "device/device.h"

enum { GPU_PARAMETER_BYTES = 4096 };

typedef struct {
  Device device;
  CUdevice handle;
  int ordinal;
  int architecture; // 90 for sm_90
  CUcontext context;
  uint64_t tried_peers;    // a bit for each ordinal
  CUstream private_stream; // non-blocking, and idle between calls
  Staging staging;
  int run_length;                  // commands in a row, with no other use of the GPU between
  LaunchThread *launch_thread;     // made on first need
  struct cublasContext *blas;      // made on first use
  struct MatmulPlan *matmul_plans; // likewise
  struct GpuSolver *solver;        // likewise
  Mailbox *pinned_mailbox;
  Mailbox spare_mailbox; // takes over when pinned memory has gone with the driver
} Gpu;

static inline Gpu *as_gpu(Device *device) { return (Gpu *)device; }

// Fails in a forked child and once the driver has shut down, when nothing of it may be touched.
// Posted commands reach the driver first.
Status gpu_enter(Gpu *gpu);
// For what has no order with commands: making memory, or loading a kernel.
Status gpu_enter_out_of_turn(Gpu *gpu);

// For clean-up, which must leave the message of a failure in progress alone.
bool gpu_enter_to_clean(Gpu *gpu);

// Passes `status` on.
static inline Status gpu_leave(Status status) {
  CUcontext ours;
  driver.CtxPopCurrent(&ours);
  return status;
}

static inline Status gpu_finish(CUresult result, const char *action) {
  return gpu_leave(driver_check(result, action));
}

// ---- commands.c

// Waiting for a whole context spoils any capture in it, even another thread's, so the two take
// turns. This waits for all work in flight, and holds off captures until gpu_resume.
void gpu_pause(void);
void gpu_resume(void);

// Whether one call to the driver runs it, with nothing of ours but the command and its parameters.
bool gpu_can_issue(const Command *command);
CUresult gpu_issue(CUstream stream, const Command *command);

Status gpu_submit(Device *device, DeviceStream *stream, const Command *command);
Status gpu_graph_create(Device *device, const Command *commands, size_t count, DeviceGraph **graph);
Status gpu_graph_launch(Device *device, DeviceGraph *graph, DeviceStream *stream);
void gpu_graph_destroy(Device *device, DeviceGraph *graph);

// ---- cub.c

// NULL unless this build has CUB, and the driver can run it.
const SortLibrary *cub_library(void);

// ---- memory.c

Status gpu_alloc(Device *device, size_t bytes, void **memory);
void gpu_free(Device *device, void *memory);
uint64_t gpu_free_bytes(Device *device);
Status gpu_check_memory(Device *device, const void *memory, size_t bytes);
Status gpu_map_boxes(Device *device, const DenseLines *matrix, BoxMap *map);
Status gpu_reach(Device *device, Device *peer);
Status gpu_upload(Device *device, DeviceStream *stream, void *to, const void *from, size_t bytes);
Status gpu_download(Device *device, DeviceStream *stream, void *to, const void *from, size_t bytes);

// ---- modules.c

Status gpu_describe_compiler(Device *device, Text *description);
Status gpu_compile(Device *device, const CompileRequest *request, Binary *binary, Text *log);
Status gpu_load(Device *device, const void *image, size_t bytes, DeviceModule **module);
void gpu_unload(Device *device, DeviceModule *module);
Status gpu_function(Device *device, DeviceModule *module, const char *symbol,
                    DeviceFunction *function);
Status gpu_global(Device *device, DeviceModule *module, const char *symbol, void **address,
                  size_t *bytes);
Status gpu_allow_shared(Device *device, void *function, uint32_t bytes);
Status gpu_occupancy(Device *device, void *function, uint32_t threads, uint32_t shared_bytes,
                     uint32_t *blocks);
Status gpu_parameter_bytes(Device *device, void *function, int index, size_t *bytes);

// ---- textures.c

Status gpu_texture_create(Device *device, DeviceStream *stream, const TextureForm *form,
                          const void *texels, DeviceTexture *texture);
void gpu_texture_destroy(Device *device, DeviceTexture *texture);

// ---- nccl.c

extern NcclLibrary cuda_nccl;

// ---- streams.c

Status gpu_stream_create(Device *device, DeviceStream **stream);
void gpu_stream_destroy(Device *device, DeviceStream *stream);
Status gpu_stream_wait(Device *device, DeviceStream *stream);
Status gpu_stream_follow(Device *device, DeviceStream *stream, DeviceEvent *event);
Status gpu_event_create(Device *device, bool timed, DeviceEvent **event);
void gpu_event_destroy(Device *device, DeviceEvent *event);
Status gpu_event_record(Device *device, DeviceEvent *event, DeviceStream *stream);
Status gpu_event_wait(Device *device, DeviceEvent *event);
Status gpu_event_done(Device *device, DeviceEvent *event, bool *done);
Status gpu_event_seconds(Device *device, DeviceEvent *from, DeviceEvent *to, double *seconds);

// ---- blas.c

extern const BlasLibrary CUDA_BLAS;
void blas_close(Gpu *gpu);
// Appends "13.1.0 (path)".
Status blas_version(Text *version);
