// Solves many small systems.
#pragma once

#include "linalg/team.cuh"

namespace gpulua {

// One team's share: a matrix, and some of its right-hand sides.
template <class T> struct System {
  Team team;
  int width = team.size > 1 ? LINALG_TEAM_COLUMNS : 1;
  int64 parts, index;
  int first, end;
  Matrix<T> a, b;

  System(const Matrices &p)
      : parts((int64(p.k) + width - 1) / width), index(team.task / parts),
        first(int(team.task % parts) * width), end(p.k - first < width ? p.k : first + width),
        a(p.a, index, p.n, p.n), b(p.b, index, p.n, p.k) {}

  void substitute(bool upper, bool unit) const {
    for (int step = 0, n = a.rows; step < n; step++) {
      int k = upper ? n - 1 - step : step;
      if (!unit) team.each(first, end, [&](int j) { b(k, j) = b(k, j) / a(k, k); });
      team.each(upper ? 0 : k + 1, upper ? k : n, first, end,
                [&](int i, int j) { b(i, j) = b(i, j) - a(i, k) * b(k, j); });
    }
  }
};

template <class T> __global__ void solve_triangular(Matrices p) {
  await_last_kernel();
  System<T> system(p);
  if (system.index < p.batch) system.substitute(p.upper, p.unit);
}

template <class T> __global__ void solve_lu(Matrices p) {
  await_last_kernel();
  System<T> system(p);
  if (system.index >= p.batch) return;
  const int *pivots = p.pivots + system.index * p.n;
  system.team.each(system.first, system.end, [&](int j) {
    for (int k = 0; k < p.n; k++) exchange(system.b(k, j), system.b(pivots[k] - 1, j));
  });
  system.substitute(false, true);
  system.substitute(true, false);
}

// A matrix's factors in one thread's registers, which only constants can index. So a better pivot
// is swapped up as soon as it is seen.
template <class T, int N> struct SmallFactors {
  T a[N][N];
  int order[N];

  __forceinline__ bool factor() {
    bool singular = false;
#pragma unroll
    for (int k = 0; k < N; k++) {
#pragma unroll
      for (int i = k + 1; i < N; i++) {
        if (!is_better_pivot(a[i][k], a[k][k])) continue;
        exchange(order[i], order[k]);
#pragma unroll
        for (int j = 0; j < N; j++) exchange(a[i][j], a[k][j]);
      }
      singular |= a[k][k] == T(0);
#pragma unroll
      for (int i = k + 1; i < N; i++) {
        a[i][k] = a[i][k] / a[k][k];
#pragma unroll
        for (int j = k + 1; j < N; j++) a[i][j] = a[i][j] - a[i][k] * a[k][j];
      }
    }
    return singular;
  }

  __forceinline__ void solve(const T *b, int64 b_stride, T *out, int64 out_stride) const {
    T x[N];
#pragma unroll
    for (int i = 0; i < N; i++) {
      x[i] = b[order[i] * b_stride];
#pragma unroll
      for (int j = 0; j < i; j++) x[i] = x[i] - a[i][j] * x[j];
    }
#pragma unroll
    for (int i = N - 1; i >= 0; i--) {
#pragma unroll
      for (int j = i + 1; j < N; j++) x[i] = x[i] - a[i][j] * x[j];
      out[i * out_stride] = x[i] = x[i] / a[i][i];
    }
  }
};

template <class T, int N>
__global__ void __launch_bounds__(LINALG_THREADS) solve_small(SmallSystems p) {
  await_last_kernel();
  int64 index = int64(blockIdx.x) * LINALG_THREADS + threadIdx.x, first = 0;
  if (p.columns > LINALG_SMALL_COLUMNS) {
    int64 parts = (p.columns + LINALG_SMALL_COLUMNS - 1) / LINALG_SMALL_COLUMNS;
    first = index % parts * LINALG_SMALL_COLUMNS;
    index /= parts;
  }
  if (index >= p.batch) return;
  const T *a = static_cast<const T *>(p.a.data) + index * p.a.batch_stride;
  const T *b = static_cast<const T *>(p.b.data) + index * p.b.batch_stride;
  SmallFactors<T, N> factors;
#pragma unroll
  for (int i = 0; i < N; i++) {
    factors.order[i] = i;
#pragma unroll
    for (int j = 0; j < N; j++) factors.a[i][j] = a[i * p.a.row_stride + j * p.a.column_stride];
  }
  bool singular = factors.factor();
  if (first == 0) p.info[index] = singular;
  T *x = static_cast<T *>(p.x) + index * N * p.columns;
  for (int64 j = first; j < p.columns && j < first + LINALG_SMALL_COLUMNS; j++)
    factors.solve(b + j * p.b.column_stride, p.b.row_stride, x + j, p.columns);
}

} // namespace gpulua
