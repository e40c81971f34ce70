// What every user's kernel can use without including anything. See docs/kernels.md.
#pragma once

#include "philox.cuh"
#include "user/overloads.cuh"
#include "user/span.cuh"

// Older CUDA code uses this, and the C++17 that these headers need has dropped it.
#define register

namespace gpulua {

__device__ __forceinline__ long long thread_count(int axis) {
  if (axis == 0) return (long long)gridDim.x * blockDim.x;
  return axis == 1 ? (long long)gridDim.y * blockDim.y : (long long)gridDim.z * blockDim.z;
}

// Its own iterator.
struct Stride {
  long long at, limit, step;

  __device__ __forceinline__ Stride begin() const { return *this; }
  __device__ __forceinline__ Stride end() const { return *this; }
  __device__ __forceinline__ long long operator*() const { return at; }
  __device__ __forceinline__ void operator++() { at += step; }
  __device__ __forceinline__ bool operator!=(const Stride &) const { return at < limit; }
};

} // namespace gpulua

namespace gpu {

// This thread's place in the whole grid, along x, y or z.
__device__ __forceinline__ long long index(int axis = 0) {
  if (axis == 0) return (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (axis == 1) return (long long)blockIdx.y * blockDim.y + threadIdx.y;
  return (long long)blockIdx.z * blockDim.z + threadIdx.z;
}

// for (auto i : gpu::grid_stride(n)) shares 0 to n - 1 among the grid's threads.
__device__ __forceinline__ gpulua::Stride grid_stride(long long count, int axis = 0) {
  return {index(axis), count, gpulua::thread_count(axis)};
}

// Every thread of the block must call it, and every one gets the sum. Adds as `+` does, so a bool
// gives a count.
template <class T> __device__ auto block_sum(T addend) -> decltype(addend + addend) {
  using Sum = decltype(addend + addend);
  __shared__ Sum warp_sums[32];
  unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned lane = thread % 32, lanes = threads - (thread - lane);
  unsigned mask = lanes >= 32 ? ~0u : (1u << lanes) - 1;
  Sum sum = addend;
  for (unsigned distance = 16; distance; distance /= 2) {
    Sum other = __shfl_down_sync(mask, sum, distance);
    if (lane + distance < lanes) sum = sum + other;
  }
  if (lane == 0) warp_sums[thread / 32] = sum;
  __syncthreads();
  sum = warp_sums[0];
  for (unsigned warp = 1; warp * 32 < threads; warp++) sum = sum + warp_sums[warp];
  __syncthreads(); // the next call writes warp_sums again
  return sum;
}

// Each seed and stream gives its own sequence; a thread's index makes a good stream.
class rng {
public:
  __device__ rng(unsigned long long with_seed, unsigned long long on_stream)
      : seed(with_seed), stream(on_stream) {}

  // 32 random bits.
  __device__ unsigned bits() {
    if (drawn % 4 == 0) words = gpulua::philox(seed, drawn / 4, stream);
    drawn++;
    unsigned word = words.x;
    words = uint4{words.y, words.z, words.w, 0};
    return word;
  }

  // In [0, 1).
  __device__ float uniform() { return float(bits() >> 8) * 0x1p-24f; }

  // By the Box-Muller transform.
  __device__ float normal() {
    float radius = sqrtf(-2.0f * logf((float(bits()) + 0.5f) * 0x1p-32f));
    return radius * cosf(6.2831853f * uniform());
  }

private:
  unsigned long long seed, stream, drawn = 0;
  uint4 words = {};
};

} // namespace gpu
