// A matrix times a vector, in one launch that reads the matrix once, W elements at a time.
#pragma once

#include "matmul.cuh"
#include "pack.cuh"

namespace gpulua {

// A thread has this many loads in flight, since small matrices wait on latency, not bandwidth.
constexpr int LOADS = 8;

// A thread whose `line` is not negative writes that result.
template <class T, int W> struct Matvec {
  const T *matrix, *vector;
  T *out = nullptr;
  Finisher<T> finisher;

  __forceinline__ Matvec(const MatvecParameters &p, int64 line)
      : matrix(static_cast<const T *>(p.matrix) + blockIdx.y * p.matrix_batch_stride),
        vector(static_cast<const T *>(p.vector) + blockIdx.y * p.vector_batch_stride) {
    if (line < 0 || line >= p.lines) return;
    out = static_cast<T *>(p.out) + blockIdx.y * p.lines + line;
    finisher.load(p.epilogue, blockIdx.y * p.lines + line);
  }

  static Pack<T, W> load(const T *from) { return *reinterpret_cast<const Pack<T, W> *>(from); }
};

// Each result is the sum along a dense line. The threads of a line lie along x.
template <class T, int W>
__global__ void __launch_bounds__(MATVEC_DOT_THREADS) matvec_dots(MatvecParameters p) {
  await_last_kernel();
  __shared__ Sum<T> of_warps[MATVEC_DOT_THREADS / 32];
  int64 line = int64(blockIdx.x) * blockDim.y + threadIdx.y;
  Matvec<T, W> job(p, threadIdx.x == 0 ? line : -1);
  const T *row = job.matrix + line * p.leading;
  int lanes = blockDim.x, depth = line < p.lines ? p.depth : 0;
  Sum<T> sum = 0;
  for (int first = threadIdx.x * W; first < depth; first += LOADS * lanes * W) {
    Pack<T, W> packs[LOADS], factors[LOADS];
#pragma unroll
    for (int i = 0; i < LOADS; i++)
      if (int k = first + i * lanes * W; k < depth) {
        packs[i] = job.load(row + k);
        factors[i] = job.load(job.vector + (W > 1 ? k : k * p.vector_stride));
      }
#pragma unroll
    for (int i = 0; i < LOADS; i++)
#pragma unroll
      for (int j = 0; j < W; j++)
        if (first + i * lanes * W < depth)
          sum = add_product<T>(sum, term(packs[i].items[j]), term(factors[i].items[j]));
  }
  for (int apart = (lanes < 32 ? lanes : 32) / 2; apart; apart /= 2)
    sum += __shfl_xor_sync(~0u, sum, apart);
  if (lanes > 32) {
    int warp = (threadIdx.y * lanes + threadIdx.x) / 32;
    if (threadIdx.x % 32 == 0) of_warps[warp] = sum;
    __syncthreads();
    for (int i = 1; i < lanes / 32 && threadIdx.x == 0; i++) sum += of_warps[warp + i];
  }
  if (job.out) *job.out = job.finisher.apply(p.epilogue, cast<T>(sum));
}

// Neighbouring results have neighbouring terms. A block takes a narrow strip of them, along x, and
// shares out its depth along y. It has a thread at least for each of them.
template <class T, int W>
__global__ void __launch_bounds__(MATVEC_STRIP_THREADS) matvec_strips(MatvecParameters p) {
  await_last_kernel();
  __shared__ Sum<T> of_warps[MATVEC_STRIP_THREADS / 32][32 * W];
  int lanes = blockDim.x, step = blockDim.y, thread = threadIdx.y * lanes + threadIdx.x;
  int64 strip = int64(blockIdx.x) * lanes * W, line = strip + threadIdx.x * W;
  Matvec<T, W> job(p, thread < lanes * W ? strip + thread : -1);
  int depth = line < p.lines ? p.depth : 0;
  Sum<T> sums[W] = {};
  for (int first = threadIdx.y; first < depth; first += LOADS * step) {
    Pack<T, W> packs[LOADS];
    T factors[LOADS];
#pragma unroll
    for (int i = 0; i < LOADS; i++)
      if (int k = first + i * step; k < depth) {
        packs[i] = job.load(job.matrix + k * p.leading + line);
        factors[i] = job.vector[k * p.vector_stride];
      }
#pragma unroll
    for (int i = 0; i < LOADS; i++)
#pragma unroll
      for (int j = 0; j < W; j++)
        if (first + i * step < depth)
          sums[j] = add_product<T>(sums[j], term(packs[i].items[j]), term(factors[i]));
  }
#pragma unroll
  for (int j = 0; j < W; j++) {
    for (int apart = 16; apart >= lanes; apart /= 2)
      sums[j] += __shfl_xor_sync(~0u, sums[j], apart);
    if (thread % 32 < lanes) of_warps[thread / 32][threadIdx.x * W + j] = sums[j];
  }
  __syncthreads();
  if (!job.out) return;
  Sum<T> sum = 0;
#pragma unroll 8
  for (int warp = 0; warp < lanes * step / 32; warp++) sum += of_warps[warp][thread];
  *job.out = job.finisher.apply(p.epilogue, cast<T>(sum));
}

} // namespace gpulua
