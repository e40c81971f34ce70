// Up to ROWS float32 rows times a matrix that is read once. A block takes a narrow strip of its
// columns, four to a thread along x, and shares out the depth along y.
#pragma once

#include "matvec.cuh"

namespace gpulua {

template <int ROWS>
__global__ void __launch_bounds__(FEW_ROWS_THREADS) few_rows(MatmulParameters p) {
  await_last_kernel();
  constexpr int W = 4, WARPS = FEW_ROWS_THREADS / 32;
  __shared__ float of_warps[WARPS][ROWS][FEW_ROWS_LANES * W];
  int lanes = blockDim.x, step = blockDim.y, thread = threadIdx.y * lanes + threadIdx.x;
  int64 strip = int64(blockIdx.x) * lanes * W, column = strip + threadIdx.x * W;
  const float *a = static_cast<const float *>(p.a.data);
  const float *b = static_cast<const float *>(p.b.data) + column;
  int depth = column < p.n ? int(p.k) : 0;
  float sums[ROWS][W] = {};
  for (int first = threadIdx.y; first < depth; first += LOADS * step) {
    Pack<float, W> packs[LOADS];
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      int k = first + i * step < depth ? first + i * step : first;
      packs[i] = *reinterpret_cast<const Pack<float, W> *>(b + k * p.b.row_stride);
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      const float *factors = a + (row < p.m ? row : 0) * p.a.row_stride + first;
#pragma unroll
      for (int i = 0; i < LOADS; i++) {
        if (first + i * step >= depth) continue;
        float factor = factors[i * step];
#pragma unroll
        for (int j = 0; j < W; j++)
          sums[row][j] = add_product<float>(sums[row][j], packs[i].items[j], factor);
      }
    }
  }
  for (int apart = 16; apart >= lanes; apart /= 2)
#pragma unroll
    for (int i = 0; i < ROWS * W; i++)
      sums[i / W][i % W] += __shfl_xor_sync(~0u, sums[i / W][i % W], apart);
  if (thread % 32 < lanes)
#pragma unroll
    for (int i = 0; i < ROWS * W; i++)
      of_warps[thread / 32][i / W][threadIdx.x * W + i % W] = sums[i / W][i % W];
  __syncthreads();
  int row = thread / (lanes * W), along = thread % (lanes * W);
  if (row >= p.m || strip + along >= p.n) return;
  float sum = 0;
  for (int warp = 0; warp < WARPS; warp++) sum += of_warps[warp][row][along];
  static_cast<float *>(p.c)[row * p.n + strip + along] = sum;
}

} // namespace gpulua
