// Runs commands on a stream. A graph is built by running them on a stream under capture, which
// serves cuBLAS and CUB as well as plain launches.
#include <pthread.h>

#include "base/memory.h"
#include "device/cuda/gpu.h"

#ifdef HAVE_CUB
#include "device/cuda/cub_sort.h"
#endif

struct DeviceGraph {
  CUgraphExec executable;
  CUdeviceptr workspace; // for cuBLAS; its own, since graphs may run side by side
};

static pthread_mutex_t capture_lock = PTHREAD_MUTEX_INITIALIZER;

void gpu_pause(void) {
  pthread_mutex_lock(&capture_lock);
  driver.CtxSynchronize(); // a fault that this meets is sticky, so the next wait reports it
}

void gpu_resume(void) { pthread_mutex_unlock(&capture_lock); }

#ifdef HAVE_CUB
bool gpu_has_cub(void) { return driver.major >= CUDA_VERSION / 1000; }

// The runtime's errors are numbered as the driver's are.
static Status call_cub(Sort *sort, CUstream stream) {
  return driver_check((CUresult)cub_sort(sort, stream), "sort with CUB");
}
#else
bool gpu_has_cub(void) { return false; }

static Status call_cub(Sort *sort, CUstream stream) {
  (void)sort, (void)stream;
  return fail("this build has no CUB");
}
#endif

Status gpu_sort_scratch(Device *device, Sort *sort) {
  TRY(gpu_enter(as_gpu(device)));
  Sort query = *sort;
  query.scratch = NULL;
  Status status = call_cub(&query, as_gpu(device)->private_stream);
  sort->scratch_bytes = query.scratch_bytes;
  // The build has no code for this GPU, or only PTX that is too new for the driver.
  if (status == FAILED) as_gpu(device)->ops.sort_scratch = NULL;
  return gpu_leave(status);
}

static CUresult launch(CUstream stream, const Launch *kernel) {
  size_t bytes = kernel->parameter_bytes;
  void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)kernel->parameters,
                    CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  const uint32_t *grid = kernel->grid, *block = kernel->block;
  return driver.LaunchKernel(kernel->function, grid[0], grid[1], grid[2], block[0], block[1],
                             block[2], kernel->shared_bytes, stream, NULL, bytes ? packed : NULL);
}

static Status copy(CUstream stream, void *to, const void *from, size_t bytes) {
  if (bytes == 0) return OK;
  return driver_check(driver.MemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream),
                      "copy GPU memory");
}

static Status fill(CUstream stream, void *to, uint32_t pattern, int width, size_t count) {
  if (count == 0) return OK;
  CUdeviceptr address = (CUdeviceptr)to;
  CUresult result = width == 4   ? driver.MemsetD32Async(address, pattern, count, stream)
                    : width == 2 ? driver.MemsetD16Async(address, (uint16_t)pattern, count, stream)
                                 : driver.MemsetD8Async(address, (uint8_t)pattern, count, stream);
  return driver_check(result, "fill GPU memory");
}

static Status run(Gpu *gpu, CUstream stream, const Command *command, CUdeviceptr workspace) {
  switch (command->kind) {
  case COMMAND_LAUNCH: return driver_check(launch(stream, &command->launch), "launch the kernel");
  case COMMAND_COPY: return copy(stream, command->copy.to, command->copy.from, command->copy.bytes);
  case COMMAND_FILL:
    return fill(stream, command->fill.to, command->fill.pattern, command->fill.width,
                command->fill.count);
  case COMMAND_MATMUL: return blas_matmul(gpu, stream, &command->matmul, workspace);
  case COMMAND_SORT: {
    Sort sort = command->sort;
    return call_cub(&sort, stream);
  }
  }
  return fail("unknown command");
}

// Pushing and popping the context is a fifth of all that we add to a launch. With none current the
// driver takes the stream's; it does not promise to, so any refusal goes the long way round.
static bool launch_directly(const Gpu *gpu, CUstream stream, const Launch *kernel) {
  CUcontext current;
  return !driver.forked && driver.CtxGetCurrent(&current) == CUDA_SUCCESS &&
         (!current || current == gpu->context) && launch(stream, kernel) == CUDA_SUCCESS;
}

Status gpu_submit(Device *device, DeviceStream *stream, const Command *command) {
  if (command->kind == COMMAND_LAUNCH &&
      launch_directly(as_gpu(device), (CUstream)stream, &command->launch))
    return OK;
  TRY(gpu_enter(as_gpu(device)));
  return gpu_leave(run(as_gpu(device), (CUstream)stream, command, 0));
}

// Relaxed, so that libraries may load kernels meanwhile and other threads are not restricted.
static Status capture(Gpu *gpu, const Command *commands, size_t count, CUdeviceptr workspace,
                      CUgraph *captured) {
  CUstream stream = gpu->private_stream;
  TRY(driver_check(driver.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED),
                   "build the graph"));
  Status status = OK;
  for (size_t i = 0; status == OK && i < count; i++)
    status = run(gpu, stream, &commands[i], workspace);
  CUresult result = driver.StreamEndCapture(stream, captured);
  return status == OK ? driver_check(result, "build the graph") : status;
}

static Status build_graph(Gpu *gpu, const Command *commands, size_t count, DeviceGraph *graph) {
  for (size_t i = 0; i < count && !graph->workspace; i++)
    if (commands[i].kind == COMMAND_MATMUL)
      TRY(driver_check(driver.MemAlloc(&graph->workspace, blas_workspace_bytes(gpu)),
                       "allocate the graph's workspace"));
  CUgraph captured = NULL;
  pthread_mutex_lock(&capture_lock);
  Status status = capture(gpu, commands, count, graph->workspace, &captured);
  pthread_mutex_unlock(&capture_lock);
  if (status == OK)
    status = driver_check(driver.GraphInstantiateWithFlags(&graph->executable, captured, 0),
                          "build the graph");
  if (captured) driver.GraphDestroy(captured);
  return status;
}

Status gpu_graph_create(Device *device, const Command *commands, size_t count,
                        DeviceGraph **graph) {
  TRY(gpu_enter(as_gpu(device)));
  DeviceGraph *made = host_zalloc(1, sizeof *made);
  if (!made) return gpu_leave(fail_host_memory());
  Status status = gpu_leave(build_graph(as_gpu(device), commands, count, made));
  if (status == OK)
    *graph = made;
  else
    gpu_graph_destroy(device, made);
  return status;
}

Status gpu_graph_launch(Device *device, DeviceGraph *graph, DeviceStream *stream) {
  TRY(gpu_enter(as_gpu(device)));
  return gpu_finish(driver.GraphLaunch(graph->executable, (CUstream)stream), "run the graph");
}

// The driver lets a run in flight finish.
void gpu_graph_destroy(Device *device, DeviceGraph *graph) {
  if (graph->executable && gpu_enter_to_clean(as_gpu(device))) {
    driver.GraphExecDestroy(graph->executable);
    gpu_leave(OK);
  }
  if (graph->workspace) gpu_free(device, (void *)graph->workspace);
  host_free(graph);
}
