// Compiled code on the GPU: modules, and the kernels and variables in them.
#include "device/cuda/compile.h"
#include "device/cuda/gpu.h"

// Small enough to fill a multiprocessor at any register count, and to spread a modest launch.
enum { PREFERRED_BLOCK = 256 };

Status gpu_describe_compiler(Device *device, Text *description) {
  if (driver.forked) return driver_refuse_fork();
  return nvrtc_describe(as_gpu(device)->architecture, description);
}

Status gpu_compile(Device *device, const CompileRequest *request, Binary *binary, Text *log) {
  if (driver.forked) return driver_refuse_fork();
  return nvrtc_compile(as_gpu(device)->architecture, request, binary, log);
}

Status gpu_load(Device *device, const void *image, size_t bytes, DeviceModule **module) {
  (void)bytes; // a cubin holds its size, and PTX its terminator
  TRY(gpu_enter_out_of_turn(as_gpu(device)));
  char log[2048] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)(sizeof log - 1)};
  CUmodule loaded;
  Status status = gpu_finish(driver.ModuleLoadDataEx(&loaded, image, 2, options, values),
                             "load the compiled kernel");
  if (status == OK) *module = (DeviceModule *)loaded;
  return status == FAILED && log[0] ? fail("%s\n%s", failure_message(), log) : status;
}

void gpu_unload(Device *device, DeviceModule *module) {
  if (!gpu_enter_to_clean(as_gpu(device))) return;
  launch_thread_forget_kernels(as_gpu(device)->launch_thread);
  gpu_pause();
  driver.ModuleUnload((CUmodule)module);
  gpu_resume();
  gpu_leave(OK);
}

Status gpu_function(Device *device, DeviceModule *module, const char *symbol,
                    DeviceFunction *function) {
  TRY(gpu_enter_out_of_turn(as_gpu(device)));
  CUfunction handle = NULL;
  CUresult result = driver.ModuleGetFunction(&handle, (CUmodule)module, symbol);
  if (result == CUDA_ERROR_NOT_FOUND)
    return gpu_leave(fail("the module has no kernel '%s'", symbol));
  DeviceFunction found = {.handle = handle};
  const struct {
    CUfunction_attribute attribute;
    uint32_t *value;
  } queries[] = {
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &found.max_threads},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &found.static_shared_bytes},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, &found.registers},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &found.local_bytes},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, &found.cluster[0]},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, &found.cluster[1]},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, &found.cluster[2]},
  };
  size_t count = sizeof queries / sizeof *queries;
  if (device->info.capability < FIRST_WITH_CLUSTERS) count -= 3;
  for (size_t i = 0; !result && i < count; i++)
    result = driver.FuncGetAttribute((int *)queries[i].value, queries[i].attribute, handle);
  TRY(gpu_finish(result, "load the compiled kernel"));
  found.preferred_block = found.max_threads < PREFERRED_BLOCK ? found.max_threads : PREFERRED_BLOCK;
  *function = found;
  return OK;
}

Status gpu_global(Device *device, DeviceModule *module, const char *symbol, void **address,
                  size_t *bytes) {
  TRY(gpu_enter(as_gpu(device)));
  CUdeviceptr found;
  CUresult result = driver.ModuleGetGlobal(&found, bytes, (CUmodule)module, symbol);
  if (result == CUDA_ERROR_NOT_FOUND)
    return gpu_leave(fail("the module has no variable '%s'", symbol));
  if (!result) *address = (void *)found;
  return gpu_finish(result, "find the module's variable");
}

// Never lowers the allowance, on which a recorded launch may still depend.
Status gpu_allow_shared(Device *device, void *function, uint32_t bytes) {
  TRY(gpu_enter(as_gpu(device)));
  const CUfunction_attribute allowance = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  int allowed = 0;
  CUresult result = driver.FuncGetAttribute(&allowed, allowance, function);
  if (!result && bytes > (uint32_t)allowed)
    result = driver.FuncSetAttribute(function, allowance, (int)bytes);
  return gpu_finish(result, "allow that much shared memory");
}

Status gpu_occupancy(Device *device, void *function, uint32_t threads, uint32_t shared_bytes,
                     uint32_t *blocks) {
  TRY(gpu_enter(as_gpu(device)));
  return gpu_finish(driver.OccupancyMaxActiveBlocksPerMultiprocessor((int *)blocks, function,
                                                                     (int)threads, shared_bytes),
                    "find the kernel's occupancy");
}

Status gpu_parameter_bytes(Device *device, void *function, int index, size_t *bytes) {
  *bytes = SIZE_MAX;
  if (!driver.FuncGetParamInfo) return OK;
  TRY(gpu_enter(as_gpu(device)));
  size_t offset;
  CUresult result = driver.FuncGetParamInfo(function, (size_t)index, &offset, bytes);
  if (result != CUDA_ERROR_INVALID_VALUE) return gpu_finish(result, "read the kernel's parameters");
  *bytes = 0;
  return gpu_leave(OK);
}
