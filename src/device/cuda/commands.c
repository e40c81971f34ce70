// Runs commands on a stream. A graph is built by running them on a stream under capture, which
// serves libraries as well as plain launches.
#include <pthread.h>

#include "base/memory.h"
#include "device/cuda/gpu.h"

static pthread_mutex_t capture_lock = PTHREAD_MUTEX_INITIALIZER;

void gpu_pause(void) {
  pthread_mutex_lock(&capture_lock);
  driver.CtxSynchronize(); // a fault that this meets is sticky, so the next wait reports it
}

void gpu_resume(void) { pthread_mutex_unlock(&capture_lock); }

static bool is_plain(const Launch *kernel) {
  return !kernel->cluster[0] && !kernel->cooperative && !kernel->offsets;
}

static CUresult launch_with_attributes(CUstream stream, const Launch *kernel, void **parameters) {
  enum { PORTABLE_CLUSTER = 8 };
  const uint32_t *grid = kernel->grid, *block = kernel->block;
  const uint8_t *cluster = kernel->cluster;
  CUlaunchAttribute attributes[3];
  CUlaunchConfig config = {
      grid[0], grid[1],    grid[2], block[0], block[1], block[2], kernel->shared_bytes,
      stream,  attributes, 0};
  if (kernel->cooperative)
    attributes[config.numAttrs++] =
        (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  if (kernel->starts_early)
    attributes[config.numAttrs++] =
        (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                            .value.programmaticStreamSerializationAllowed = 1};
  if (cluster[0])
    attributes[config.numAttrs++] =
        (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                            .value.clusterDim = {cluster[0], cluster[1], cluster[2]}};
  if (cluster[0] * cluster[1] * cluster[2] > PORTABLE_CLUSTER)
    driver.FuncSetAttribute(kernel->function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                            1);
  size_t bytes = kernel->parameter_bytes;
  void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)kernel->parameters,
                    CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  return driver.LaunchKernelEx(&config, kernel->function, parameters,
                               bytes && !parameters ? packed : NULL);
}

static Status launch_specially(CUstream stream, const Launch *kernel) {
  size_t count = 0;
  while (kernel->offsets && kernel->offsets[count] != UINT32_MAX) count++;
  void **parameters = count ? host_zalloc(count, sizeof *parameters) : NULL;
  if (count && !parameters) return fail_host_memory();
  for (size_t i = 0; i < count; i++)
    parameters[i] = (char *)kernel->parameters + kernel->offsets[i];
  CUresult result = launch_with_attributes(stream, kernel, parameters);
  host_free(parameters);
  return driver_check(result, "launch the kernel");
}

static CUresult launch(CUstream stream, const Launch *kernel) {
  if (kernel->starts_early) return launch_with_attributes(stream, kernel, NULL);
  size_t bytes = kernel->parameter_bytes;
  void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)kernel->parameters,
                    CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  const uint32_t *grid = kernel->grid, *block = kernel->block;
  return driver.LaunchKernel(kernel->function, grid[0], grid[1], grid[2], block[0], block[1],
                             block[2], kernel->shared_bytes, stream, NULL, bytes ? packed : NULL);
}

static CUresult copy(CUstream stream, void *to, const void *from, size_t bytes) {
  if (bytes == 0) return CUDA_SUCCESS;
  return driver.MemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
}

static CUresult fill(CUstream stream, void *to, uint32_t pattern, int width, size_t count) {
  if (count == 0) return CUDA_SUCCESS;
  CUdeviceptr address = (CUdeviceptr)to;
  return width == 4   ? driver.MemsetD32Async(address, pattern, count, stream)
         : width == 2 ? driver.MemsetD16Async(address, (uint16_t)pattern, count, stream)
                      : driver.MemsetD8Async(address, (uint8_t)pattern, count, stream);
}

bool gpu_can_issue(const Command *command) {
  return command->kind == COMMAND_LAUNCH ? is_plain(&command->launch)
                                         : command->kind != COMMAND_CALL;
}

CUresult gpu_issue(CUstream stream, const Command *command) {
  if (command->kind == COMMAND_LAUNCH) return launch(stream, &command->launch);
  if (command->kind == COMMAND_COPY)
    return copy(stream, command->copy.to, command->copy.from, command->copy.bytes);
  return fill(stream, command->fill.to, command->fill.pattern, command->fill.width,
              command->fill.count);
}

static Status run(Gpu *gpu, CUstream stream, const Command *command) {
  static const char *const ACTIONS[] = {[COMMAND_LAUNCH] = "launch the kernel",
                                        [COMMAND_COPY] = "copy GPU memory",
                                        [COMMAND_FILL] = "fill GPU memory"};
  if (command->kind == COMMAND_CALL)
    return command->call.function(&gpu->device, (DeviceStream *)stream, &command->call);
  if (!gpu_can_issue(command)) return launch_specially(stream, &command->launch);
  return driver_check(gpu_issue(stream, command), ACTIONS[command->kind]);
}

// Pushing and popping the context is a fifth of all that we add to a launch. With none current the
// driver takes the stream's; it does not promise to, so any refusal goes the long way round.
static bool launch_directly(const Gpu *gpu, CUstream stream, const Launch *kernel) {
  if (gpu->device.before_use || (gpu->launch_thread && !launch_thread_is_clear(gpu->launch_thread)))
    return false;
  CUcontext current;
  return !driver.forked && driver.CtxGetCurrent(&current) == CUDA_SUCCESS &&
         (!current || current == gpu->context) && launch(stream, kernel) == CUDA_SUCCESS;
}

Status gpu_submit(Device *device, DeviceStream *stream, const Command *command) {
  if (command->kind == COMMAND_LAUNCH && is_plain(&command->launch) &&
      launch_directly(as_gpu(device), (CUstream)stream, &command->launch))
    return OK;
  TRY(gpu_enter(as_gpu(device)));
  return gpu_leave(run(as_gpu(device), (CUstream)stream, command));
}

// Relaxed, so that libraries may load kernels meanwhile and other threads are not restricted.
static Status capture(Gpu *gpu, const Command *commands, size_t count, CUgraph *captured) {
  CUstream stream = gpu->private_stream;
  TRY(driver_check(driver.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED),
                   "build the graph"));
  Status status = OK;
  for (size_t i = 0; status == OK && i < count; i++) status = run(gpu, stream, &commands[i]);
  CUresult result = driver.StreamEndCapture(stream, captured);
  return status == OK ? driver_check(result, "build the graph") : status;
}

static Status build_graph(Gpu *gpu, const Command *commands, size_t count, CUgraphExec *graph) {
  CUgraph captured = NULL;
  pthread_mutex_lock(&capture_lock);
  Status status = capture(gpu, commands, count, &captured);
  pthread_mutex_unlock(&capture_lock);
  if (status == OK)
    status = driver_check(driver.GraphInstantiateWithFlags(graph, captured, 0), "build the graph");
  if (captured) driver.GraphDestroy(captured);
  return status;
}

Status gpu_graph_create(Device *device, const Command *commands, size_t count,
                        DeviceGraph **graph) {
  *graph = NULL;
  for (size_t i = 0; i < count; i++)
    if (commands[i].kind == COMMAND_CALL && commands[i].call.waits) return OK;
  TRY(gpu_enter(as_gpu(device)));
  return gpu_leave(build_graph(as_gpu(device), commands, count, (CUgraphExec *)graph));
}

Status gpu_graph_launch(Device *device, DeviceGraph *graph, DeviceStream *stream) {
  TRY(gpu_enter(as_gpu(device)));
  return gpu_finish(driver.GraphLaunch((CUgraphExec)graph, (CUstream)stream), "run the graph");
}

// The driver lets a run in flight finish.
void gpu_graph_destroy(Device *device, DeviceGraph *graph) {
  if (!gpu_enter_to_clean(as_gpu(device))) return;
  driver.GraphExecDestroy((CUgraphExec)graph);
  gpu_leave(OK);
}
