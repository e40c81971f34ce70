// LU factors and solves of square matrices of a few hundred rows, where a library spends its time
// on launches. A thread keeps a piece of one row in registers, so a step costs one barrier.
#pragma once

#include "linalg/team.cuh"

namespace gpulua {

template <class T> T less_product(T x, T a, T b) {
  if constexpr (is_complex<T>)
    return {fma(a.im, b.im, fma(-a.re, b.re, x.re)), fma(-a.im, b.re, fma(-a.re, b.im, x.im))};
  else
    return fma(-a, b, x);
}

template <class T, int N> struct alignas(16) Piece { T items[N]; };

// Of equal pivots LAPACK takes the first. A NaN is the best, so that it spreads.
template <class T> struct Candidate {
  Real<T> size;
  int row;

  static Candidate of(T x, int row) {
    return {x != x ? Real<T>(__uint_as_float(0x7f800000)) : bulk(x), row};
  }
  bool beats(Candidate other) const {
    return size > other.size || (size == other.size && row < other.row);
  }
  Candidate best_in_warp() const {
    Candidate best = *this;
#pragma unroll
    for (int apart = 16; apart; apart /= 2) {
      Candidate other = {__shfl_xor_sync(~0u, best.size, apart),
                         __shfl_xor_sync(~0u, best.row, apart)};
      if (other.beats(best)) best = other;
    }
    return best;
  }
};

// Factors up to WIDTH columns, from row and column p.k on. Rows stay with their threads, and trade
// numbers instead. Only constants can index registers, so each step rotates the row by one.
template <class T, int WIDTH>
__global__ void __launch_bounds__(BLOCKED_LU_ROWS) factor_panel(Matrices p) {
  await_last_kernel();
  constexpr int WARPS = BLOCKED_LU_ROWS / 32;
  __shared__ Piece<T, WIDTH> offered[2][WARPS];
  __shared__ Candidate<T> candidates[2][WARPS];
  Matrix<T> a(p.a, blockIdx.x, p.n, p.n);
  int row = p.k + threadIdx.x, width = p.n - p.k < WIDTH ? p.n - p.k : WIDTH;
  bool singular = false;
  Piece<T, WIDTH> own;
#pragma unroll
  for (int j = 0; j < WIDTH; j++) own.items[j] = row < p.n && j < width ? a(row, p.k + j) : T(0);

#pragma unroll 1
  for (int step = 0; step < width; step++) {
    int k = p.k + step, side = step % 2;
    Candidate<T> best = {-1, row};
    if (row >= k && row < p.n) best = best.of(own.items[0], row);
    best = best.best_in_warp();
    if (best.row == row) {
      candidates[side][threadIdx.x / 32] = best;
      offered[side][threadIdx.x / 32] = own;
    }
    __syncthreads();
    int winner = 0;
    best = candidates[side][0];
#pragma unroll
    for (int warp = 1; warp < WARPS; warp++)
      if (warp < blockDim.x / 32 && candidates[side][warp].beats(best))
        best = candidates[side][winner = warp];
    if (threadIdx.x == 0) p.pivots[int64(blockIdx.x) * p.n + k] = best.row + 1;
    row = row == best.row ? k : row == k ? best.row : row;

    const Piece<T, WIDTH> &pivot = offered[side][winner];
    singular |= pivot.items[0] == T(0);
    bool eliminates = row > k && pivot.items[0] != T(0);
    T factor = eliminates ? own.items[0] / pivot.items[0] : own.items[0];
    int live = eliminates ? width - step : 0;
#pragma unroll
    for (int j = 1; j < WIDTH; j++) {
      T changed = less_product(own.items[j], factor, pivot.items[j]);
      own.items[j - 1] = j < live ? changed : own.items[j];
    }
    own.items[WIDTH - 1] = factor;
  }

#pragma unroll
  for (int j = 0; j < WIDTH; j++)
    if (row < p.n && j >= WIDTH - width) a(row, p.k + j - (WIDTH - width)) = own.items[j];
  if (threadIdx.x == 0 && (singular || p.k == 0)) p.info[blockIdx.x] = singular;
}

// A few columns of a matrix `b`, to which a block applies the steps recorded in the factors `a`.
template <class T> struct Strip {
  static constexpr int WIDTH = BLOCKED_LU_STRIP, AHEAD = 64 / sizeof(T);
  int strips, index, column, columns, row;
  Matrix<T> a, b;
  const int *pivots;
  Piece<T, WIDTH> own;

  __forceinline__ Strip(const Matrices &p, void *target, int columns, int first_row)
      : strips((columns + WIDTH - 1) / WIDTH), index(blockIdx.x / strips),
        column(blockIdx.x % strips * WIDTH), columns(columns), row(first_row + threadIdx.x),
        a(p.a, index, p.n, p.n), b(target, index, p.n, columns),
        pivots(p.pivots + int64(index) * p.n) {}

  // Takes the row that those steps' swaps bring here. The block has a thread for each step.
  __forceinline__ void load(int first, int end) {
    __shared__ int swaps[BLOCKED_LU_ROWS];
    if (row < end) swaps[row] = pivots[row] - 1;
    __syncthreads();
    int from = row;
#pragma unroll 8
    for (int k = end - 1; k >= first; k--) from = from == k ? swaps[k] : from == swaps[k] ? k : from;
#pragma unroll
    for (int j = 0; j < WIDTH; j++)
      own.items[j] = row < a.rows && column + j < columns ? b(from, column + j) : T(0);
  }

  // Through the lower factor from column `first` on, or the upper one from there back.
  template <bool UPPER> __forceinline__ void substitute(int first, int count) {
    __shared__ Piece<T, WIDTH> solved[2];
    constexpr int STEP = UPPER ? -1 : 1;
    T inverse = UPPER && row < a.rows ? T(1) / a(row, row) : T(1), now[AHEAD], next[AHEAD];
    for (int done = -AHEAD; done < count; done += AHEAD) {
#pragma unroll
      for (int i = 0; i < AHEAD; i++) {
        int step = done + AHEAD + i;
        now[i] = done < 0 ? T(0) : next[i];
        next[i] = step < count && row < a.rows ? a(row, first + STEP * step) : T(0);
      }
#pragma unroll
      for (int i = 0; i < AHEAD; i++) {
        if (done < 0 || done + i >= count) break;
        int below = STEP * (row - first) - (done + i);
        if (below == 0) {
          for (int j = 0; UPPER && j < WIDTH; j++) own.items[j] = own.items[j] * inverse;
          solved[i % 2] = own;
        }
        __syncthreads();
        for (int j = 0; below > 0 && j < WIDTH; j++)
          own.items[j] = less_product(own.items[j], now[i], solved[i % 2].items[j]);
      }
    }
  }

  __forceinline__ void store() {
    __syncthreads();
#pragma unroll
    for (int j = 0; j < WIDTH; j++)
      if (row < a.rows && column + j < columns) b(row, column + j) = own.items[j];
  }
};

// Brings the other columns up to date with the panel that begins at p.k.
template <class T, int WIDTH>
__global__ void __launch_bounds__(BLOCKED_LU_ROWS) apply_panel(Matrices p) {
  await_last_kernel();
  Strip<T> strip(p, p.a, p.n, p.k);
  int end = p.n - p.k < WIDTH ? p.n : p.k + WIDTH;
  if (strip.column >= p.k && strip.column < end) return;
  strip.load(p.k, end);
  if (strip.column >= end) strip.template substitute<false>(p.k, WIDTH);
  strip.store();
}

template <class T> __global__ void __launch_bounds__(BLOCKED_LU_ROWS) solve_strips(Matrices p) {
  await_last_kernel();
  Strip<T> strip(p, p.b, p.k, 0);
  strip.load(0, p.n);
  strip.template substitute<false>(0, p.n);
  strip.template substitute<true>(p.n - 1, p.n);
  strip.store();
}

} // namespace gpulua
