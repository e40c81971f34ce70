// The GPU's handle on cuBLAS, which is loaded when it is first needed, and the one product that
// cuBLASLt lacks.
#include <cublas_v2.h>

#include "device/cuda/libraries.h"
#include "device/cuda/toolkit.h"

#define BLAS_FUNCTIONS(X)                                                                          \
  X(GetProperty)                                                                                   \
  X(GetStatusString)                                                                               \
  X(Create_v2)                                                                                     \
  X(Destroy_v2)                                                                                    \
  X(SetStream_v2)                                                                                  \
  X(Ssyrk_v2)

static struct {
#define DECLARE(name) __typeof__(cublas##name) *name;
  BLAS_FUNCTIONS(DECLARE)
#undef DECLARE
} blas;
static const ToolkitSymbol SYMBOLS[] = {
#define ENTRY(name) {"cublas" #name, &blas.name},
    BLAS_FUNCTIONS(ENTRY){0},
#undef ENTRY
};
static ToolkitImports imports = {.library = LIBRARY_CUBLAS, .symbols = SYMBOLS};

Status blas_version(Text *version) {
  TRY(toolkit_load(&imports));
  int major = 0, minor = 0, patch = 0;
  blas.GetProperty(MAJOR_VERSION, &major);
  blas.GetProperty(MINOR_VERSION, &minor);
  blas.GetProperty(PATCH_LEVEL, &patch);
  text_format(version, "%d.%d.%d (%s)", major, minor, patch, toolkit_path(LIBRARY_CUBLAS));
  return OK;
}

Status blas_open(Gpu *gpu) {
  if (gpu->blas) return OK;
  TRY(toolkit_load(&imports));
  cublasHandle_t handle;
  cublasStatus_t result = blas.Create_v2(&handle);
  if (result)
    return fail_as(DEVICE_FULL, "cuBLAS cannot start (%s), most likely for lack of GPU memory",
                   blas.GetStatusString(result));
  gpu->blas = handle;
  return OK;
}

void blas_close(Gpu *gpu) {
  matmul_close(gpu);
  if (gpu->blas && !toolkit_is_exiting()) blas.Destroy_v2(gpu->blas);
}

Status blas_use_stream(Gpu *gpu, DeviceStream *stream) {
  cublasStatus_t result = blas.SetStream_v2(gpu->blas, (CUstream)stream);
  return result ? fail("cuBLAS cannot use the stream: %s", blas.GetStatusString(result)) : OK;
}

// cuBLAS is column-major, so it sees `b` transposed, and our upper triangle as its lower one.
static Status run_half(Device *device, DeviceStream *stream, const LibraryCall *call) {
  static const float ONE = 1, ZERO = 0;
  Gpu *gpu = as_gpu(device);
  const Matmul *matmul = call->arguments;
  TRY(blas_use_stream(gpu, stream));
  cublasStatus_t result = blas.Ssyrk_v2(gpu->blas, CUBLAS_FILL_MODE_LOWER,
                                        matmul->b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                        (int)matmul->n, (int)matmul->k, &ONE, matmul->b.data,
                                        (int)matmul->b.leading, &ZERO, matmul->c, (int)matmul->n);
  if (result && gpu_is_lost(gpu, stream)) return DEVICE_LOST;
  return result ? fail("cuBLAS cannot multiply these matrices: %s", blas.GetStatusString(result))
                : OK;
}

Status blas_multiply_half(Device *device, const Matmul *matmul, LibraryCall *call) {
  Gpu *gpu = as_gpu(device);
  if (!gpu->blas) {
    TRY(gpu_enter(gpu));
    TRY(gpu_leave(blas_open(gpu)));
  }
  *call = LIBRARY_CALL(run_half, matmul, 0);
  return OK;
}
