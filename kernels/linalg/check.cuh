// Finds the matrices that a routine cannot take, and tells the host of the first that failed.
#pragma once

#include "fault.cuh"
#include "linalg/numbers.cuh"
#include "linalg/parameters.h"

namespace gpulua {

inline int64 first_item() { return int64(blockIdx.x) * blockDim.x + threadIdx.x; }
inline int64 item_step() { return int64(gridDim.x) * blockDim.x; }

// Such elements become zeros, since LAPACK may loop for ever on them, or end the process. With
// `upper`, those above the diagonal do no harm. With `unit`, it only flags.
template <class T> __global__ void flag_not_finite(Matrices p) {
  await_last_kernel();
  T *a = static_cast<T *>(p.a);
  int64 size = int64(p.m) * p.n;
  for (int64 i = first_item(); i < p.batch * size; i += item_step()) {
    if (a[i] - a[i] == T(0)) continue;
    if (!p.unit) a[i] = T(0);
    if (!p.upper || i % size % p.m >= i % size / p.m) atomicOr(&p.info[i / size], 1);
  }
}

// Fills the flagged matrices with NaN, and takes back any failure of theirs. The flags follow
// `info`.
template <class T> __global__ void spread_nan(Matrices p) {
  await_last_kernel();
  int64 size = int64(p.m) * p.n;
  for (int64 index = blockIdx.y; index < p.batch; index += gridDim.y) {
    if (!p.info[p.batch + index]) continue;
    if (first_item() == 0) p.info[index] = 0;
    for (int64 i = first_item(); i < size; i += item_step())
      static_cast<T *>(p.a)[index * size + i] = T(__uint_as_float(0x7fc00000));
  }
}

template <class T> __global__ void flag_zero_diagonal(Matrices p) {
  await_last_kernel();
  for (int64 i = first_item(); i < p.batch * p.n; i += item_step())
    if (static_cast<const T *>(p.a)[i * p.n + i % p.n] == T(0)) atomicOr(&p.info[i / p.n], 1);
}

// One ticket counts the threads that are done, and the other how far from the end a failure is.
__global__ void report_failure(ReportParameters p) {
  await_last_kernel();
  unsigned farthest = 0;
#pragma unroll 8
  for (int64 i = first_item(); i < p.batch; i += item_step())
    if (p.info[i] != 0 && p.batch - i > farthest) farthest = unsigned(p.batch - i);
  if (farthest) atomicMax(&p.tickets[1], farthest);
  __threadfence();
  if (atomicAdd(&p.tickets[0], 1u) != item_step() - 1) return;
  p.tickets[0] = 0;
  if ((farthest = atomicExch(&p.tickets[1], 0u)))
    report_fault(p.fault, p.kind, p.batch - farthest + 1, p.batch);
}

} // namespace gpulua
