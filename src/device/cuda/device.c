// Lists GPUs, and opens and closes them.
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "device/cuda/compile.h"
#include "device/cuda/libraries.h"
#include "device/cuda/toolkit.h"
#include "device/libraries/fft.h"

enum { SLAB_BYTES = 2 << 20 };

static CUresult catch_up(Gpu *gpu) {
  gpu->run_length = 0;
  return gpu->launch_thread ? launch_thread_catch_up(gpu->launch_thread) : CUDA_SUCCESS;
}

Status gpu_enter_out_of_turn(Gpu *gpu) {
  CUresult result = driver.forked ? CUDA_ERROR_DEINITIALIZED : driver.CtxPushCurrent(gpu->context);
  if (result == CUDA_SUCCESS) return OK;
  if (result == CUDA_ERROR_DEINITIALIZED) gpu->device.mailbox = &gpu->spare_mailbox;
  return driver.forked ? driver_refuse_fork() : driver_failure(result, "use the GPU");
}

static Status call_before_use(const Device *device) {
  return device->before_use && !driver.forked ? device->before_use(device->user) : OK;
}

Status gpu_enter(Gpu *gpu) {
  TRY(call_before_use(&gpu->device));
  TRY(gpu_enter_out_of_turn(gpu));
  CUresult result = catch_up(gpu);
  if (result == CUDA_SUCCESS) return OK;
  // The script has gone on as if the command had run, so no later result could be trusted.
  driver_failure(result, "run a command that was queued earlier");
  return gpu_leave(DEVICE_LOST);
}

bool gpu_enter_to_clean(Gpu *gpu) {
  call_before_use(&gpu->device);
  if (driver.forked || driver.CtxPushCurrent(gpu->context) != CUDA_SUCCESS) return false;
  catch_up(gpu);
  return true;
}

static void close_gpu(Device *device) {
  Gpu *gpu = as_gpu(device);
  fft_plans_drop(device);
  if (gpu->launch_thread && gpu_enter_to_clean(gpu)) {
    launch_thread_forget_kernels(gpu->launch_thread);
    gpu_leave(OK);
  }
  launch_thread_close(gpu->launch_thread);
  gpu->launch_thread = NULL;
  if (gpu->context && gpu_enter_to_clean(gpu)) {
    gpu_pause();
    solver_close(gpu);
    blas_close(gpu);
    staging_close(&gpu->staging);
    if (gpu->private_stream) driver.StreamDestroy(gpu->private_stream);
    if (device->fault_claim) driver.MemFree((CUdeviceptr)device->fault_claim);
    if (gpu->pinned_mailbox) driver.MemFreeHost(gpu->pinned_mailbox);
    gpu_resume();
    gpu_leave(OK);
    driver.DevicePrimaryCtxRelease(gpu->handle);
  }
  host_free(gpu->matmul_plans);
  host_free(gpu->solver);
  host_free(gpu);
}

static const DeviceOps OPS = {
    .close = close_gpu,
    .alloc = gpu_alloc,
    .free = gpu_free,
    .check_memory = gpu_check_memory,
    .map_boxes = gpu_map_boxes,
    .reach = gpu_reach,
    .upload = gpu_upload,
    .download = gpu_download,
    .submit = gpu_submit,
    .post = gpu_post,
    .deliver = gpu_deliver,
    .free_bytes = gpu_free_bytes,
    .describe_compiler = gpu_describe_compiler,
    .compile = gpu_compile,
    .load = gpu_load,
    .unload = gpu_unload,
    .function = gpu_function,
    .global = gpu_global,
    .allow_shared = gpu_allow_shared,
    .occupancy = gpu_occupancy,
    .stream_create = gpu_stream_create,
    .stream_destroy = gpu_stream_destroy,
    .stream_wait = gpu_stream_wait,
    .stream_follow = gpu_stream_follow,
    .event_create = gpu_event_create,
    .event_destroy = gpu_event_destroy,
    .event_record = gpu_event_record,
    .event_wait = gpu_event_wait,
    .event_done = gpu_event_done,
    .event_seconds = gpu_event_seconds,
    .graph_create = gpu_graph_create,
    .graph_launch = gpu_graph_launch,
    .graph_destroy = gpu_graph_destroy,
    .parameter_bytes = gpu_parameter_bytes,
    .texture_create = gpu_texture_create,
    .texture_destroy = gpu_texture_destroy,
};

Status cuda_device_count(int *count) {
  *count = 0;
  TRY(driver_start());
  TRY(driver_check(driver.DeviceGetCount(count), "count the GPUs"));
  return *count > 0 ? OK : driver_failure(CUDA_ERROR_NO_DEVICE, "find a GPU");
}

static Status read_limits(CUdevice handle, DeviceInfo *info, DeviceLimits *limits) {
  uint32_t major = 0, minor = 0;
  const struct {
    CUdevice_attribute attribute;
    uint32_t *value;
  } queries[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &limits->grid[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &limits->grid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &limits->grid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &limits->block[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &limits->block[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &limits->block[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &limits->threads_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &limits->shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &limits->processors},
  };
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
    int *value = (int *)queries[i].value;
    TRY(driver_check(driver.DeviceGetAttribute(value, queries[i].attribute, handle),
                     "query the GPU"));
  }
  info->capability = 10 * major + minor;
  info->processors = limits->processors;
  info->shared_bytes = limits->shared_bytes;
  info->threads_per_block = limits->threads_per_block;
  limits->parameter_bytes = GPU_PARAMETER_BYTES;
  limits->wide = true;
  // Older drivers cannot put such launches in a graph.
  limits->starts_early = info->capability >= FIRST_WITH_CLUSTERS && driver.GraphAddEdges;
  limits->fuses_products = info->capability == 90; // later GPUs have other tensor instructions
  limits->slab_bytes = SLAB_BYTES;
  return OK;
}

static Status identify(int ordinal, CUdevice *handle, DeviceInfo *info, DeviceLimits *limits) {
  int count;
  TRY(cuda_device_count(&count));
  if (ordinal < 0 || ordinal >= count)
    return fail("there is no device cuda:%d; the last GPU is cuda:%d", ordinal, count - 1);
  size_t memory = 0;
  CUresult result = driver.DeviceGet(handle, ordinal);
  if (!result) result = driver.DeviceGetName(info->name, sizeof info->name, *handle);
  if (!result) result = driver.DeviceTotalMem(&memory, *handle);
  snprintf(info->id, sizeof info->id, "cuda:%d", ordinal);
  info->memory = memory;
  TRY(driver_check(result, "query the GPU"));
  return read_limits(*handle, info, limits);
}

Status cuda_device_info(int ordinal, DeviceInfo *info) {
  CUdevice handle;
  DeviceLimits limits;
  return identify(ordinal, &handle, info, &limits);
}

// With unified addressing, kernels reach mapped host memory at the host's own address.
static CUresult create_mailbox(Gpu *gpu) {
  void *mailbox;
  CUresult result = driver.MemHostAlloc(&mailbox, sizeof(Mailbox), CU_MEMHOSTALLOC_DEVICEMAP);
  if (result) return result;
  gpu->device.mailbox = gpu->pinned_mailbox = memset(mailbox, 0, sizeof(Mailbox));
  CUdeviceptr claim;
  result = driver.MemAlloc(&claim, sizeof(unsigned));
  if (result) return result;
  gpu->device.fault_claim = (unsigned *)claim;
  result = driver.MemsetD32Async(claim, 0, 1, gpu->private_stream);
  return result ? result : driver.StreamSynchronize(gpu->private_stream);
}

static Status start_gpu(Gpu *gpu) {
  TRY(identify(gpu->ordinal, &gpu->handle, &gpu->device.info, &gpu->device.limits));
  gpu->architecture = (int)gpu->device.info.capability;
  CUcontext context;
  TRY(driver_check(driver.DevicePrimaryCtxRetain(&context, gpu->handle), "open the GPU"));
  gpu->context = context;
  TRY(gpu_enter(gpu));
  CUresult result = driver.StreamCreate(&gpu->private_stream, CU_STREAM_NON_BLOCKING);
  return gpu_finish(result ? result : create_mailbox(gpu), "open the GPU");
}

Status cuda_device_open(int ordinal, Device **device) {
  Gpu *gpu = host_zalloc(1, sizeof *gpu);
  if (!gpu) return fail_host_memory();
  gpu->ordinal = ordinal;
  gpu->device.ops = &OPS;
  Status status = start_gpu(gpu);
  if (status != OK) {
    close_gpu(&gpu->device);
    return status;
  }
  gpu->device.libraries = (Libraries){
      .blas = &CUDA_BLAS,
      .nccl = &cuda_nccl,
      .fft = &CUDA_FFT,
      .solver = &CUDA_SOLVER,
      .sort = cub_library(),
  };
  *device = &gpu->device;
  return OK;
}

static Status driver_version(Text *version) {
  TRY(driver_start());
  text_format(version, "CUDA %d.%d", driver.major, driver.minor);
  return OK;
}

static Status cub_version(Text *version) {
#ifdef HAVE_CUB
  if (driver.major && !cub_library())
    return fail("built with CUDA %d, which is newer than the driver", CUDA_VERSION / 1000);
  text_format(version, "from CUDA %d.%d", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
  return OK;
#else
  (void)version;
  return fail("not in this build, so sorts are slower; rebuild with nvcc and -DGPULUA_CUB=ON");
#endif
}

static void describe(Text *lines, const char *name, Status (*append_version)(Text *)) {
  text_format(lines, "%s: ", name);
  if ((driver.forked ? driver_refuse_fork() : append_version(lines)) != OK)
    text_add(lines, failure_message());
  text_add(lines, "\n");
}

void cuda_describe_libraries(Text *lines) {
  describe(lines, "driver", driver_version);
  describe(lines, "NVRTC", nvrtc_version);
  describe(lines, "cuBLAS", blas_version);
  if (!driver.forked) toolkit_describe(lines);
  describe(lines, "CUB", cub_version);
}
