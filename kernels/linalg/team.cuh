// The threads that share one matrix of a batch: a block, or for the smallest matrices one thread.
#pragma once

#include "linalg/numbers.cuh"
#include "linalg/parameters.h"

namespace gpulua {

template <class T> struct Matrix {
  T *data;
  int rows;

  Matrix(void *batch, int64 index, int rows, int columns)
      : data(static_cast<T *>(batch) + index * rows * columns), rows(rows) {}
  T &operator()(int row, int column) const { return data[row + column * rows]; }
};

// A team lies along x, and the teams of a block along y. Only a team of one shares its block.
struct Team {
  int rank = threadIdx.x, size = blockDim.x;
  int64 task = int64(blockIdx.x) * blockDim.y + threadIdx.y;

  void meet() const {
    if (size > 1) __syncthreads();
  }

  // Each of these shares out its range, and returns when all of it is done.
  template <class Work> void each(int first, int end, Work work) const {
    for (int i = first + rank; i < end; i += size) work(i);
    meet();
  }

  template <class Work>
  void each(int first_row, int rows, int first_column, int columns, Work work) const {
    int shift = size > 1 ? 4 : 0; // 16 threads down a column
    for (int j = first_column + (rank >> shift); j < columns; j += size >> shift)
      for (int i = first_row + (rank & ((1 << shift) - 1)); i < rows; i += 1 << shift) work(i, j);
    meet();
  }
};

} // namespace gpulua
