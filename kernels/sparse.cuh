// Products of a matrix in compressed rows. Terms are added in a fixed order, with no atomics.
#pragma once

#include "matmul.cuh"
#include "sparse_parameters.h"

namespace gpulua {

// A thread for each element of the result.
template <class T> __global__ void sparse_rows(SparseParameters p) {
  await_last_kernel();
  int64 index = int64(blockIdx.x) * SPARSE_THREADS + threadIdx.x, row = index / p.width;
  if (row >= p.rows) return;
  const T *values = static_cast<const T *>(p.values);
  const T *dense = static_cast<const T *>(p.dense) + index % p.width;
  Sum<T> sum = 0;
#pragma unroll 4
  for (int entry = p.starts[row], end = p.starts[row + 1]; entry < end; entry++)
    sum = add_product<T>(sum, term(values[entry]), term(dense[p.columns[entry] * p.width]));
  static_cast<T *>(p.out)[index] = cast<T>(sum);
}

template <class S> S from_lane(S x, int apart) {
  if constexpr (is_complex<S>)
    return {from_lane(x.re, apart), from_lane(x.im, apart)};
  else
    return __shfl_xor_sync(~0u, x, apart);
}

// The matrix is read once, so it should not push the vector out of the cache.
template <class T> T read_once(const T *address) {
#ifndef GPULUA_CPU
  if constexpr (sizeof(T) == 4) return bit_cast<T>(__ldcs(reinterpret_cast<const int *>(address)));
  if constexpr (sizeof(T) == 8)
    return bit_cast<T>(__ldcs(reinterpret_cast<const int64 *>(address)));
#endif
  return *address;
}

// Times a vector. Every block has the same work however long the rows are, as in Merrill and
// Garland's merge-based product: it stages its tile's terms, and then sums them row by row.
template <class T>
__global__ void __launch_bounds__(SPARSE_THREADS) sparse_tiles(SparseParameters p) {
  await_last_kernel();
  constexpr int ITEMS = SPARSE_TILE / SPARSE_THREADS;
  __shared__ Sum<T> terms[SPARSE_TILE + SPARSE_TILE / 32]; // padded, for rows of even lengths
  int first_row = p.tile_rows[blockIdx.x], last_row = p.tile_rows[blockIdx.x + 1];
  int first = int(int64(blockIdx.x) * SPARSE_TILE - first_row);
  int count = at_most(p.entries - first, SPARSE_TILE - (last_row - first_row));
  int columns[ITEMS];
  T values[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    if (int k = threadIdx.x + i * SPARSE_THREADS; k < count) {
      columns[i] = read_once(p.columns + first + k);
      values[i] = read_once(static_cast<const T *>(p.values) + first + k);
    }
  T factors[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    if (int(threadIdx.x) + i * SPARSE_THREADS < count)
      factors[i] = static_cast<const T *>(p.dense)[columns[i]];
#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    if (int k = threadIdx.x + i * SPARSE_THREADS; k < count)
      terms[k + k / 32] = add_product<T>(0, term(values[i]), term(factors[i]));
  __syncthreads();

  int rows = last_row - first_row + 1, shift = 0; // 1 << shift threads share a row
  while (shift < 5 && rows << (shift + 1) <= SPARSE_THREADS) shift++;
  int lane = threadIdx.x & ((1 << shift) - 1);
  for (int base = 0; base < rows; base += SPARSE_THREADS >> shift) {
    int place = base + (threadIdx.x >> shift);
    Sum<T> sum = 0;
    if (place < rows) {
      int k = place ? p.starts[first_row + place] - first : 0;
      int end = place < rows - 1 ? p.starts[first_row + place + 1] - first : count;
      for (k += lane; k < end; k += 1 << shift) sum = sum + terms[k + k / 32];
    }
    for (int apart = 1 << shift >> 1; apart; apart >>= 1) sum = sum + from_lane(sum, apart);
    if (lane == 0 && place < rows - 1) static_cast<T *>(p.out)[first_row + place] = cast<T>(sum);
    if (lane == 0 && place == rows - 1) static_cast<Sum<T> *>(p.carries)[blockIdx.x] = sum;
  }
}

// The first of the tiles that leave a row unfinished adds all their sums to it.
template <class T> __global__ void sparse_carries(SparseParameters p) {
  await_last_kernel();
  int tile = blockIdx.x * SPARSE_THREADS + threadIdx.x;
  if (tile >= p.tiles) return;
  int row = p.tile_rows[tile + 1];
  if (row == p.rows || (tile > 0 && p.tile_rows[tile] == row)) return;
  Sum<T> sum = term(static_cast<T *>(p.out)[row]);
  for (; p.tile_rows[tile + 1] == row; tile++) sum = sum + static_cast<Sum<T> *>(p.carries)[tile];
  static_cast<T *>(p.out)[row] = cast<T>(sum);
}

} // namespace gpulua
