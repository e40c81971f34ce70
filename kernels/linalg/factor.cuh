// LU, Cholesky and QR factors of many small matrices, laid out as LAPACK leaves them. Every thread
// of a team works out each step's few scalars for itself, and meets the others before they change.
#pragma once

#include "linalg/team.cuh"

namespace gpulua {

template <class T> __global__ void lu(Matrices p) {
  await_last_kernel();
  Team team;
  if (team.task >= p.batch) return;
  Matrix<T> a(p.a, team.task, p.m, p.n);
  int steps = p.m < p.n ? p.m : p.n, singular = 0;
  for (int k = 0; k < steps; k++) {
    int best = k;
    T pivot = a(k, k);
    for (int i = k + 1; i < p.m; i++)
      if (T x = a(i, k); is_better_pivot(x, pivot)) best = i, pivot = x;
    if (team.rank == 0) p.pivots[team.task * steps + k] = best + 1;
    singular |= pivot == T(0);
    if (pivot == T(0)) continue;
    team.meet();
    if (best != k) team.each(0, p.n, [&](int j) { exchange(a(k, j), a(best, j)); });
    team.each(k + 1, p.m, [&](int i) { a(i, k) = a(i, k) / pivot; });
    team.each(k + 1, p.m, k + 1, p.n, [&](int i, int j) { a(i, j) = a(i, j) - a(i, k) * a(k, j); });
  }
  if (team.rank == 0) p.info[team.task] = singular;
}

// Row i of LU is row values[i] of the matrix, counting from 1.
template <class T> __global__ void order_rows(Matrices p) {
  await_last_kernel();
  Team team;
  if (team.task >= p.batch) return;
  int64 *order = static_cast<int64 *>(p.values) + team.task * p.m;
  team.each(0, p.m, [&](int i) { order[i] = i + 1; });
  int steps = p.m < p.n ? p.m : p.n;
  for (int k = 0; k < steps && team.rank == 0; k++)
    if (int row = p.pivots[team.task * steps + k] - 1; row > k && row < p.m)
      exchange(order[k], order[row]);
}

template <class T> __global__ void cholesky(Matrices p) {
  await_last_kernel();
  Team team;
  if (team.task >= p.batch) return;
  Matrix<T> a(p.a, team.task, p.n, p.n);
  int k = 0;
  for (; k < p.n && real_of(a(k, k)) > 0; k++) {
    Real<T> diagonal = root(real_of(a(k, k)));
    team.meet();
    team.each(k, p.n, [&](int i) { a(i, k) = i == k ? T(diagonal) : divided(a(i, k), diagonal); });
    team.each(k + 1, p.n, k + 1, p.n, [&](int i, int j) {
      if (i >= j) a(i, j) = a(i, j) - a(i, k) * conjugate(a(j, k));
    });
  }
  if (team.rank == 0) p.info[team.task] = k < p.n;
}

// Applies 1 - tau v v' to the columns after k. v is a 1, then column k below the diagonal.
template <class T> void reflect(const Team &team, Matrix<T> a, int k, int columns, T tau) {
  team.each(k + 1, columns, [&](int j) {
    T along = a(k, j);
    for (int i = k + 1; i < a.rows; i++) along = along + conjugate(a(i, k)) * a(i, j);
    along = along * tau;
    a(k, j) = a(k, j) - along;
    for (int i = k + 1; i < a.rows; i++) a(i, j) = a(i, j) - a(i, k) * along;
  });
}

template <class T> __global__ void qr(Matrices p) {
  await_last_kernel();
  Team team;
  if (team.task >= p.batch) return;
  Matrix<T> a(p.a, team.task, p.m, p.n);
  int steps = p.m < p.n ? p.m : p.n;
  for (int k = 0; k < steps; k++) {
    T head = a(k, k), tau = 0;
    Real<T> largest = bulk(imaginary_of(head)), sum = 0;
    for (int i = k + 1; i < p.m; i++)
      if (is_better_pivot(bulk(a(i, k)), largest)) largest = bulk(a(i, k));
    if (largest != 0) {
      if (bulk(head) > largest) largest = bulk(head);
      for (int i = k; i < p.m; i++) sum += squared(divided(a(i, k), largest));
      Real<T> length = real_of(head) < 0 ? largest * root(sum) : -largest * root(sum);
      tau = divided(T(length) - head, length);
      team.meet();
      team.each(k, p.m,
                [&](int i) { a(i, k) = i == k ? T(length) : a(i, k) / (head - T(length)); });
      reflect(team, a, k, p.n, conjugate(tau));
    }
    if (team.rank == 0) static_cast<T *>(p.values)[team.task * steps + k] = tau;
  }
}

template <class T> __global__ void form_q(Matrices p) {
  await_last_kernel();
  Team team;
  if (team.task >= p.batch) return;
  Matrix<T> a(p.a, team.task, p.m, p.n);
  team.each(0, p.m, p.k, p.n, [&](int i, int j) { a(i, j) = T(i == j); });
  for (int k = p.k - 1; k >= 0; k--) {
    T tau = static_cast<const T *>(p.values)[team.task * p.k + k];
    reflect(team, a, k, p.n, tau);
    team.each(0, p.m, [&](int i) {
      a(i, k) = i < k ? T(0) : i == k ? T(1) - tau : -tau * a(i, k);
    });
  }
}

} // namespace gpulua
