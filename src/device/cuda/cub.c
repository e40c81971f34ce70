// The GPU's table of sorts, where the build has CUB.
#include "device/cuda/cub_sort.h"
#include "device/cuda/gpu.h"

#ifdef HAVE_CUB
// The runtime's errors are numbered as the driver's are.
static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device;
  size_t bytes = call->workspace_bytes;
  return driver_check((CUresult)cub_sort(call->arguments, call->workspace, &bytes, stream),
                      "sort with CUB");
}

static Status plan_sort(Device *device, const Sort *sort, LibraryCall *call) {
  TRY(gpu_enter(as_gpu(device)));
  *call = LIBRARY_CALL(run, sort, 0);
  int error = cub_sort(sort, NULL, &call->workspace_bytes, as_gpu(device)->private_stream);
  Status status = gpu_finish((CUresult)error, "sort with CUB");
  // The build has no code for this GPU, or only PTX that is too new for the driver.
  if (status == FAILED) device->libraries.sort = NULL;
  return status;
}

const SortLibrary *cub_library(void) {
  static const SortLibrary CUB = {.sort = plan_sort};
  return driver.major >= CUDA_VERSION / 1000 ? &CUB : NULL;
}
#else
const SortLibrary *cub_library(void) { return NULL; }
#endif
