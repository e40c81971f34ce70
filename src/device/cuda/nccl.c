#include "device/libraries/nccl.h"

#include "device/cuda/gpu.h"
#include "device/cuda/toolkit.h"

static Status identify(Device *device, GpuIdentity *identity) {
  _Static_assert(sizeof *identity == sizeof(CUuuid), "a GPU is known by its UUID");
  return driver_check(driver.DeviceGetUuid((CUuuid *)identity, as_gpu(device)->handle),
                      "query the GPU");
}

static Status load(void) {
  static const ToolkitSymbol SYMBOLS[] = {
#define SYMBOL(name, ...) {"nccl" #name, &cuda_nccl.name},
      NCCL_FUNCTIONS(SYMBOL) SYMBOL(GetErrorString){0},
  };
  static ToolkitImports imports = {.library = LIBRARY_NCCL, .symbols = SYMBOLS};
  return toolkit_load(&imports);
}

NcclLibrary cuda_nccl = {.identify = identify, .load = load};
