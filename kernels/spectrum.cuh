// Half a spectrum still says some things twice: its first plane, and for an even length its last,
// mirror themselves. NumPy ignores whatever breaks that symmetry, and cuFFT's result is undefined.
#pragma once

#include "element.cuh"
#include "spectrum_parameters.h"

namespace gpulua {

template <class T> __global__ void symmetrize(SpectrumParameters p) {
  await_last_kernel();
  int64 line = int64(blockIdx.x) * SPECTRUM_THREADS + threadIdx.x;
  if (line >= p.lines) return;
  int64 column = line % p.columns, row = line / p.columns % p.rows, stored = p.length / 2 + 1;
  int64 mirror =
      line + (row ? p.rows - 2 * row : 0) * p.columns + (column ? p.columns - 2 * column : 0);
  if (mirror < line) return;
  for (int plane = 0; plane < 2 - p.length % 2; plane++) {
    T *first = static_cast<T *>(p.data) + plane * (stored - 1);
    T a = first[line * stored], b = first[mirror * stored];
    T mean = mirror == line ? T(a.re) : T(a.re / 2 + b.re / 2, a.im / 2 - b.im / 2);
    first[line * stored] = mean;
    first[mirror * stored] = T(mean.re, -mean.im);
  }
}

} // namespace gpulua
