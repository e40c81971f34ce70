// CUB's radix sort, which NVRTC cannot compile: sort.cu is built with nvcc where there is one.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "device/libraries/sort.h"

// Queues the sort on a CUstream of the current context, which may be capturing. With no scratch it
// only sets *bytes. Returns a cudaError_t.
int cub_sort(const Sort *sort, void *scratch, size_t *bytes, void *custream);

#ifdef __cplusplus
}
#endif
