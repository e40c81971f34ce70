// Matrix products through cuBLAS, which is loaded when the first one is asked for.
#include <cublas_v2.h>

#include "device/cuda/libraries.h"
#include "device/cuda/toolkit.h"
#include "device/libraries/blas.h"

#define BLAS_FUNCTIONS(X)                                                                          \
  X(GetProperty)                                                                                   \
  X(GetStatusString)                                                                               \
  X(Create_v2)                                                                                     \
  X(Destroy_v2)                                                                                    \
  X(SetMathMode)                                                                                   \
  X(SetStream_v2)                                                                                  \
  X(SetWorkspace_v2)                                                                               \
  X(GemmEx)                                                                                        \
  X(GemmStridedBatchedEx)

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

// The default mode never rounds float32 to TF32. The flag keeps partial sums of halves in float.
Status blas_open(Gpu *gpu) {
  if (gpu->blas) return OK;
  TRY(toolkit_load(&imports));
  cublasHandle_t handle;
  cublasStatus_t result = blas.Create_v2(&handle);
  if (result)
    return fail_as(DEVICE_FULL, "cuBLAS cannot start (%s), most likely for lack of GPU memory",
                   blas.GetStatusString(result));
  blas.SetMathMode(handle, CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  gpu->blas = handle;
  return OK;
}

void blas_close(Gpu *gpu) {
  if (gpu->blas && !toolkit_is_exiting()) blas.Destroy_v2(gpu->blas);
}

static bool takes(Device *device, DType dtype) {
  Gpu *gpu = as_gpu(device);
  if (driver.forked || toolkit_is_exiting()) return false;
  if (dtype == BFLOAT16 && gpu->architecture < 80) return false;
  return toolkit_load(&imports) == OK;
}

static cudaDataType element_type(DType dtype) {
  switch (dtype) {
  case FLOAT16: return CUDA_R_16F;
  case BFLOAT16: return CUDA_R_16BF;
  case FLOAT32: return CUDA_R_32F;
  case COMPLEX64: return CUDA_C_32F;
  case COMPLEX128: return CUDA_C_64F;
  default: return CUDA_R_64F;
  }
}

// cuBLAS is column-major, and so sees each of our matrices transposed: it computes c' = b' a'.
static cublasStatus_t multiply(cublasHandle_t handle, const Matmul *matmul) {
  static const double zero[2];
  const void *one = blas_one(matmul->dtype);
  cublasComputeType_t compute = dtype_real(matmul->dtype) == FLOAT64 ? CUBLAS_COMPUTE_64F
                                : matmul->tf32                       ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                     : CUBLAS_COMPUTE_32F;
  cudaDataType type = element_type(matmul->dtype);
  cublasOperation_t a_form = matmul->a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  cublasOperation_t b_form = matmul->b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  int m = (int)matmul->m, n = (int)matmul->n, k = (int)matmul->k;
  int a_leading = (int)matmul->a.leading, b_leading = (int)matmul->b.leading;
  if (matmul->batch == 1)
    return blas.GemmEx(handle, b_form, a_form, n, m, k, one, matmul->b.data, type, b_leading,
                       matmul->a.data, type, a_leading, zero, matmul->c, type, n, compute,
                       CUBLAS_GEMM_DEFAULT);
  return blas.GemmStridedBatchedEx(
      handle, b_form, a_form, n, m, k, one, matmul->b.data, type, b_leading, matmul->b.batch_stride,
      matmul->a.data, type, a_leading, matmul->a.batch_stride, zero, matmul->c, type, n,
      matmul->m * matmul->n, (int)matmul->batch, compute, CUBLAS_GEMM_DEFAULT);
}

// Setting the stream also returns the handle to cuBLAS's own workspaces, which are safe to use
// from several streams but would put allocations in a graph.
Status blas_begin(Gpu *gpu, DeviceStream *stream, const LibraryCall *call) {
  cublasStatus_t result = blas.SetStream_v2(gpu->blas, (CUstream)stream);
  if (!result && call->workspace)
    result = blas.SetWorkspace_v2(gpu->blas, call->workspace, call->workspace_bytes);
  return result ? fail("cuBLAS cannot use the stream: %s", blas.GetStatusString(result)) : OK;
}

static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  Gpu *gpu = as_gpu(device);
  TRY(blas_begin(gpu, stream, call));
  cublasStatus_t result = multiply(gpu->blas, call->arguments);
  if (!result) return OK;
  if (gpu_is_lost(gpu, stream)) return DEVICE_LOST;
  return fail_as(result == CUBLAS_STATUS_ALLOC_FAILED ? DEVICE_FULL : FAILED,
                 "cuBLAS cannot multiply these matrices: %s", blas.GetStatusString(result));
}

static Status plan_product(Device *device, const Matmul *matmul, LibraryCall *call) {
  size_t recommended = as_gpu(device)->architecture >= 90 ? 32 << 20 : 4 << 20;
  *call = LIBRARY_CALL(run, matmul, matmul->recorded ? recommended : 0);
  if (as_gpu(device)->blas) return OK;
  TRY(gpu_enter(as_gpu(device)));
  return gpu_leave(blas_open(as_gpu(device)));
}

const BlasLibrary CUDA_BLAS = {takes, plan_product};
