// LU factors and solves of square matrices of a few hundred rows, where a library spends its time
// on launches. A thread keeps a piece of one row in registers, so a step costs one barrier.
#pragma once

#include "linalg/team.cuh"
#include "pack.cuh"

namespace gpulua {

template <class T> T less_product(T x, T a, T b) {
  if constexpr (is_complex<T>)
    return {fma(a.im, b.im, fma(-a.re, b.re, x.re)), fma(-a.im, b.re, fma(-a.re, b.im, x.im))};
  else
    return fma(-a, b, x);
}

inline unsigned most_in_warp(unsigned x) {
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0u, x);
#else
  for (int apart = 16; apart; apart /= 2)
    if (unsigned other = __shfl_xor_sync(~0u, x, apart); other > x) x = other;
  return x;
#endif
}

// Words that order pivots: the bits of the size, by which a NaN is the best and so spreads; then
// the row, since of equals LAPACK takes the first; then the warp. All zeros is no candidate.
template <class T> struct Candidate {
  static constexpr int LAST = sizeof(Real<T>) / 4;
  unsigned words[LAST + 1];

  static Candidate of(T x, int row) {
    unsigned place = (BLOCKED_LU_ROWS - row) * 32 + threadIdx.x / 32;
    if constexpr (LAST == 1) {
      return {{__float_as_uint(bulk(x)), place}};
    } else {
      uint64 bits = __double_as_longlong(bulk(x));
      return {{unsigned(bits >> 32), unsigned(bits), place}};
    }
  }
  int row() const { return BLOCKED_LU_ROWS - words[LAST] / 32; }
  int warp() const { return words[LAST] % 32; }

  __forceinline__ Candidate best_in_warp() const {
    Candidate best;
    bool leads = true;
#pragma unroll
    for (int i = 0; i <= LAST; i++) {
      best.words[i] = most_in_warp(leads ? words[i] : 0);
      leads &= words[i] == best.words[i];
    }
    return best;
  }
};

// Factors up to WIDTH columns, from row and column p.k on. Rows stay with their threads and trade
// numbers, until the end. Only constants can index registers, so each step shifts the row by one.
template <class T, int WIDTH>
__global__ void __launch_bounds__(BLOCKED_LU_ROWS) factor_panel(Matrices p) {
  await_last_kernel();
  __shared__ Pack<T, WIDTH> offered[2][BLOCKED_LU_ROWS / 32];
  __shared__ Candidate<T> candidates[2][32];
  Matrix<T> a(p.a, blockIdx.x, p.n, p.n);
  int home = p.k + threadIdx.x, row = home, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int width = p.n - p.k < WIDTH ? p.n - p.k : WIDTH;
  bool singular = false, is_inside = home < p.n;
  Pack<T, WIDTH> own;
#pragma unroll
  for (int j = 0; j < WIDTH; j++) own.items[j] = is_inside && j < width ? a(home, p.k + j) : T{};
  if (warp == 0 && lane >= blockDim.x / 32) candidates[0][lane] = candidates[1][lane] = {};

#pragma unroll 1
  for (int k = p.k; k < p.k + width; k++) {
    auto best = row >= k && is_inside ? Candidate<T>::of(own.items[0], row) : Candidate<T>{};
    best = best.best_in_warp();
    if (lane == 0) candidates[k & 1][warp] = best;
    if (best.row() == row) offered[k & 1][warp] = own;
    __syncthreads();
    best = candidates[k & 1][lane].best_in_warp();
    if (threadIdx.x == 0) p.pivots[int64(blockIdx.x) * p.n + k] = best.row() + 1;
    row = row == best.row() ? k : row == k ? best.row() : row;

    const Pack<T, WIDTH> &pivot = offered[k & 1][best.warp()];
    bool is_zero = bulk(pivot.items[0]) == 0, eliminates = row > k && !is_zero;
    singular |= is_zero;
    T factor = eliminates ? own.items[0] / pivot.items[0] : T{};
    if (is_inside) a(home, k) = eliminates ? factor : own.items[0];
#pragma unroll
    for (int j = 1; j < WIDTH; j++)
      own.items[j - 1] =
          eliminates ? less_product(own.items[j], factor, pivot.items[j]) : own.items[j];
  }

  // Backwards, or the compiler would keep the first loop's addresses, and run out of registers.
  int last = p.k + width - 1;
#pragma unroll
  for (int j = 0; j < WIDTH; j++) own.items[j] = row != home && j < width ? a(home, last - j) : T{};
  __syncthreads();
#pragma unroll
  for (int j = 0; j < WIDTH; j++)
    if (row != home && j < width) a(row, last - j) = own.items[j];
  if (threadIdx.x == 0 && (singular || p.k == 0)) p.info[blockIdx.x] = singular;
}

// A few columns of a matrix `b`, to which a block applies the steps recorded in the factors `a`.
template <class T> struct Strip {
  static constexpr int WIDTH = BLOCKED_LU_STRIP, AHEAD = 64 / sizeof(T);
  int strips, index, column, columns, row;
  Matrix<T> a, b;
  const int *pivots;
  Pack<T, WIDTH> own;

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
    for (int k = end - 1; k >= first; k--)
      from = from == k ? swaps[k] : from == swaps[k] ? k : from;
#pragma unroll
    for (int j = 0; j < WIDTH; j++)
      own.items[j] = row < a.rows && column + j < columns ? b(from, column + j) : T{};
  }

  // Through the lower factor from column `first` on, or the upper one from there back.
  template <bool UPPER> __forceinline__ void substitute(int first, int count) {
    __shared__ Pack<T, WIDTH> solved[2];
    constexpr int STEP = UPPER ? -1 : 1;
    T diagonal = UPPER && row < a.rows ? a(row, row) : T(1), now[AHEAD], next[AHEAD] = {};
    T inverse = T(1) / diagonal; // complex division is too slow for the chain of steps
    int turn = STEP * (row - first), steps = row >= a.rows ? 0 : turn < count ? turn : count;
    for (int done = -AHEAD; done < count; done += AHEAD) {
#pragma unroll
      for (int i = 0; i < AHEAD; i++) {
        int step = done + AHEAD + i;
        now[i] = next[i];
        next[i] = step < steps ? a(row, first + STEP * step) : T{};
      }
      if (done < 0) continue;
#pragma unroll
      for (int i = 0; i < AHEAD; i++) {
        if (turn == done + i) {
          for (int j = 0; UPPER && j < WIDTH; j++)
            own.items[j] = is_complex<T> ? own.items[j] * inverse : own.items[j] / diagonal;
          solved[i % 2] = own;
        }
        __syncthreads();
        const Pack<T, WIDTH> known = solved[i % 2];
#pragma unroll
        for (int j = 0; j < WIDTH; j++)
          if (done + i < steps) own.items[j] = less_product(own.items[j], now[i], known.items[j]);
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
