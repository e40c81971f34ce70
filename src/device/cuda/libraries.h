// NVIDIA's numerical libraries, as the GPU's tables. Functions that take a Gpu run in its context.
#pragma once

#include "device/cuda/gpu.h"

extern const FftLibrary CUDA_FFT;
extern const SolverLibrary CUDA_SOLVER;

// After a library's failure: none of them says when the cause is an earlier kernel's fault.
// The private stream is capturing, and may not be asked.
static inline bool gpu_is_lost(const Gpu *gpu, DeviceStream *stream) {
  return (CUstream)stream != gpu->private_stream &&
         driver_check(driver.StreamQuery((CUstream)stream), "call a library") == DEVICE_LOST;
}

// Makes gpu->blas, if need be.
Status blas_open(Gpu *gpu);
// Points gpu->blas at the stream, and at the call's workspace if it has one.
Status blas_begin(Gpu *gpu, DeviceStream *stream, const LibraryCall *call);

void solver_close(Gpu *gpu);
