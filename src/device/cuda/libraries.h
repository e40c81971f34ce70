// NVIDIA's numerical libraries, as the GPU's tables. Functions that take a Gpu run in its context.
#pragma once

#include <library_types.h>

#include "device/cuda/gpu.h"
#include "device/libraries/blas.h"

extern const FftLibrary CUDA_FFT;
extern const SolverLibrary CUDA_SOLVER;

static inline cudaDataType library_type(DType dtype) {
  switch (dtype) {
  case FLOAT16: return CUDA_R_16F;
  case BFLOAT16: return CUDA_R_16BF;
  case FLOAT32: return CUDA_R_32F;
  case FLOAT64: return CUDA_R_64F;
  case COMPLEX64: return CUDA_C_32F;
  default: return CUDA_C_64F;
  }
}

// After a library's failure: none of them says when the cause is an earlier kernel's fault.
// The private stream is capturing, and may not be asked.
static inline bool gpu_is_lost(const Gpu *gpu, DeviceStream *stream) {
  return (CUstream)stream != gpu->private_stream &&
         driver_check(driver.StreamQuery((CUstream)stream), "call a library") == DEVICE_LOST;
}

// Makes gpu->blas, if need be.
Status blas_open(Gpu *gpu);
Status blas_use_stream(Gpu *gpu, DeviceStream *stream);

Status blas_multiply_half(Device *device, const Matmul *matmul, LibraryCall *call);

void matmul_close(Gpu *gpu);
void solver_close(Gpu *gpu);
