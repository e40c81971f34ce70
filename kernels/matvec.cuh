// A matrix times a vector, in one launch that reads the matrix once, W elements at a time.
#pragma once

#include "matmul.cuh"
#include "overlap.cuh"
#include "pack.cuh"

namespace gpulua {

// A thread has this many loads in flight, since small matrices wait on latency, not bandwidth.
// With more, a processor would have the registers for only one block of strips.
constexpr int DOT_LOADS = 8, STRIP_LOADS = 6;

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

  // The cache drops a passing matrix first, and so keeps a program's small arrays. A whole line of
  // it comes at once, since the neighbouring strips want the rest.
  template <bool PASSING> static __forceinline__ Pack<T, W> load_matrix(const T *from) {
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 800
    if constexpr (PASSING && sizeof(Pack<T, W>) == sizeof(uint4)) {
      uint4 words;
      asm volatile("ld.global.cs.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                   : "l"(from));
      return bit_cast<Pack<T, W>>(words);
    }
#endif
    return load(from);
  }

  // This thread's share of a dense line.
  template <bool PASSING>
  __forceinline__ Sum<T> add_along(const MatvecParameters &p, int64 line) const {
    const T *row = matrix + line * p.leading;
    int lanes = blockDim.x, depth = line < p.lines ? p.depth : 0;
    Sum<T> sum = 0;
    for (int first = threadIdx.x * W; first < depth; first += DOT_LOADS * lanes * W) {
      Pack<T, W> packs[DOT_LOADS], factors[DOT_LOADS];
#pragma unroll
      for (int i = 0; i < DOT_LOADS; i++)
        if (int k = first + i * lanes * W; k < depth) {
          packs[i] = load_matrix<PASSING>(row + k);
          factors[i] = load(vector + (W > 1 ? k : k * p.vector_stride));
        }
#pragma unroll
      for (int i = 0; i < DOT_LOADS; i++)
#pragma unroll
        for (int j = 0; j < W; j++)
          if (first + i * lanes * W < depth)
            sum = add_product<T>(sum, term(packs[i].items[j]), term(factors[i].items[j]));
    }
    return sum;
  }

  // Its share of the W lines from that one on.
  template <bool PASSING>
  __forceinline__ void add_across(const MatvecParameters &p, int64 line, Sum<T> (&sums)[W]) const {
    int step = blockDim.y, left = line < p.lines ? p.depth - int(threadIdx.y) : 0;
    const T *terms = matrix + threadIdx.y * p.leading + line;
    const T *factor = vector + threadIdx.y * p.vector_stride;
    int64 next_terms = step * p.leading, next_factor = step * p.vector_stride;
    for (; left > 0; left -= STRIP_LOADS * step) {
      Pack<T, W> packs[STRIP_LOADS];
      T factors[STRIP_LOADS];
#pragma unroll
      for (int i = 0; i < STRIP_LOADS; i++, terms += next_terms, factor += next_factor)
        if (i * step < left) {
          factors[i] = *factor;
          packs[i] = load_matrix<PASSING>(terms);
        }
#pragma unroll
      for (int i = 0; i < STRIP_LOADS; i++)
#pragma unroll
        for (int j = 0; j < W; j++)
          if (i * step < left)
            sums[j] = add_product<T>(sums[j], term(packs[i].items[j]), term(factors[i]));
    }
  }
};

// Each result is the sum along a dense line. The threads of a line lie along x.
template <class T, int W, bool PASSING>
__global__ void __launch_bounds__(MATVEC_DOT_THREADS) matvec_dots(MatvecParameters p) {
  await_last_kernel();
  __shared__ Sum<T> of_warps[MATVEC_DOT_THREADS / 32];
  int64 line = int64(blockIdx.x) * blockDim.y + threadIdx.y;
  Matvec<T, W> job(p, threadIdx.x == 0 ? line : -1);
  int lanes = blockDim.x;
  Sum<T> sum = job.template add_along<PASSING>(p, line);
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
template <class T, int W, bool PASSING>
__global__ void __launch_bounds__(MATVEC_STRIP_THREADS) matvec_strips(MatvecParameters p) {
  await_last_kernel();
  __shared__ Sum<T> of_warps[MATVEC_STRIP_THREADS / 32][32 * W];
  int lanes = blockDim.x, step = blockDim.y, thread = threadIdx.y * lanes + threadIdx.x;
  int64 strip = int64(blockIdx.x) * lanes * W, line = strip + threadIdx.x * W;
  Matvec<T, W> job(p, thread < lanes * W ? strip + thread : -1);
  Sum<T> sums[W] = {};
  job.template add_across<PASSING>(p, line, sums);
  release_next_kernel();
  for (int apart = 16; apart >= lanes; apart /= 2)
#pragma unroll
    for (int j = 0; j < W; j++) sums[j] += __shfl_xor_sync(~0u, sums[j], apart);
  if (thread % 32 < lanes)
#pragma unroll
    for (int j = 0; j < W; j++) of_warps[thread / 32][threadIdx.x * W + j] = sums[j];
  __syncthreads();
  if (!job.out) return;
  Sum<T> sum = 0;
#pragma unroll 8
  for (int warp = 0; warp < lanes * step / 32; warp++) sum += of_warps[warp][thread];
  *job.out = job.finisher.apply(p.epilogue, cast<T>(sum));
}

} // namespace gpulua
