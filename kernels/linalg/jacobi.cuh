// Eigenvalues of many small Hermitian matrices, and singular values of square ones. Rotations from
// both sides clear one pair of elements at a time, so the vectors are unitary whatever the rank.
#pragma once

#include "linalg/team.cuh"

namespace gpulua {

// The unitary matrix {{c, s}, {-s', c'}}.
template <class T> struct Rotation {
  T c, s;

  // The least rotation that makes {{first, across}, {across', second}} diagonal.
  static Rotation clearing(Real<T> first, Real<T> second, T across) {
    if (bulk(across) == 0) return {T(1), T(0)};
    T direction = divided(across, bulk(across));
    Real<T> length = root(squared(direction));
    Real<T> slope = (second - first) / (2 * length * bulk(across));
    Real<T> tangent = (slope < 0 ? -1 : 1) / (bulk(slope) + root(1 + slope * slope));
    Real<T> cosine = 1 / root(1 + tangent * tangent);
    return {T(cosine), direction * T(tangent * cosine / length)};
  }

  // Multiplies a row {x, y} by it.
  void after(T &x, T &y) const {
    T old = x;
    x = c * old - conjugate(s) * y;
    y = s * old + conjugate(c) * y;
  }

  // Multiplies a column {x, y} by its inverse.
  void undo(T &x, T &y) const { Rotation{conjugate(c), conjugate(s)}.after(x, y); }
};

// Keeps u a v equal to the matrix given. For a Hermitian one v is u's inverse, and is not kept.
template <class T, bool HERMITIAN> struct Jacobi {
  Team team;
  Matrix<T> a, u, v;
  int n;
  bool vectors;

  Jacobi(const Matrices &p)
      : a(p.a, team.task, p.n, p.n), u(p.b, p.vectors ? team.task : 0, p.n, p.n),
        v(p.c, p.vectors && !HERMITIAN ? team.task : 0, p.n, p.n), n(p.n), vectors(p.vectors) {}

  // Returns what it divided the matrix by, so that no square overflows.
  Real<T> start() const {
    if (HERMITIAN)
      team.each(0, n, 0, n, [&](int i, int j) {
        if (i <= j) a(i, j) = i == j ? T(real_of(a(i, i))) : conjugate(a(j, i));
      });
    Real<T> scale = 0;
    for (int i = 0; i < n * n; i++)
      if (bulk(a.data[i]) > scale) scale = bulk(a.data[i]);
    team.meet();
    team.each(0, n, 0, n, [&](int i, int j) {
      if (scale > 0) a(i, j) = divided(a(i, j), scale);
      if (vectors) u(i, j) = T(i == j);
      if (vectors && !HERMITIAN) v(i, j) = T(i == j);
    });
    return scale;
  }

  // False if the pair is negligible already.
  bool clear(int p, int q) const {
    constexpr Real<T> NEGLIGIBLE = sizeof(Real<T>) == 4 ? 0x1p-25 : 0x1p-54;
    T pp = a(p, p), pq = a(p, q), qp = a(q, p), qq = a(q, q);
    if (bulk(pq) <= NEGLIGIBLE && bulk(qp) <= NEGLIGIBLE) return false;
    Rotation<T> left, right;
    if constexpr (HERMITIAN) {
      left = right = Rotation<T>::clearing(real_of(pp), real_of(qq), pq);
    } else {
      // One rotation makes the two columns orthogonal, and the other lays the longer on its axis.
      right = Rotation<T>::clearing(squared(pp) + squared(qp), squared(pq) + squared(qq),
                                    conjugate(pp) * pq + conjugate(qp) * qq);
      right.after(pp, pq), right.after(qp, qq);
      Real<T> first = root(squared(pp) + squared(qp)), second = root(squared(pq) + squared(qq));
      left = first >= second ? Rotation<T>{divided(pp, first), -conjugate(divided(qp, first))}
                             : Rotation<T>{conjugate(divided(qq, second)), divided(pq, second)};
    }
    team.meet();
    team.each(0, n, [&](int i) {
      right.after(a(i, p), a(i, q));
      if (vectors) left.after(u(i, p), u(i, q));
    });
    team.each(0, n, [&](int j) {
      left.undo(a(p, j), a(q, j));
      if (j == p || j == q) a(p + q - j, j) = T(0);
      if (vectors && !HERMITIAN) right.undo(v(p, j), v(q, j));
    });
    return true;
  }

  bool converge() const {
    constexpr int MOST_SWEEPS = 60;
    bool turned = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && turned; sweep++) {
      turned = false;
      for (int p = 0; p < n; p++)
        for (int q = p + 1; q < n; q++) turned |= clear(p, q);
    }
    team.meet();
    return !turned;
  }

  // Eigenvalues rise, and singular values fall.
  void sort(Real<T> *values) const {
    for (int k = 0; k < n; k++) {
      int next = k;
      for (int i = k + 1; i < n; i++)
        if (HERMITIAN ? values[i] < values[next] : values[i] > values[next]) next = i;
      if (next == k) continue;
      team.meet();
      team.each(0, n, [&](int i) {
        if (i == 0) exchange(values[k], values[next]);
        if (vectors) exchange(u(i, k), u(i, next));
        if (vectors && !HERMITIAN) exchange(v(k, i), v(next, i));
      });
    }
  }

  void run(const Matrices &p) const {
    if (team.task >= p.batch) return;
    Real<T> scale = start(), *values = static_cast<Real<T> *>(p.values) + team.task * n;
    bool converged = converge();
    if (team.rank == 0) p.info[team.task] = !converged;
    team.each(0, n, [&](int j) {
      values[j] = real_of(a(j, j)) * scale;
      if (HERMITIAN || bulk(a(j, j)) == 0) return;
      T direction = divided(a(j, j), bulk(a(j, j)));
      Real<T> length = root(squared(direction));
      values[j] = bulk(a(j, j)) * length * scale;
      for (int i = 0; vectors && i < n; i++) u(i, j) = u(i, j) * divided(direction, length);
    });
    sort(values);
    if (HERMITIAN && vectors) team.each(0, n, 0, n, [&](int i, int j) { a(i, j) = u(i, j); });
  }
};

template <class T> __global__ void eigh(Matrices p) {
  await_last_kernel();
  Jacobi<T, true>(p).run(p);
}
template <class T> __global__ void svd(Matrices p) {
  await_last_kernel();
  Jacobi<T, false>(p).run(p);
}

} // namespace gpulua
