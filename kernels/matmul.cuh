// Matrix products of any dtype and strides, for where cuBLAS does not serve.
#pragma once

#include "matmul_parameters.h"
#include "products.cuh"

namespace gpulua {

// One element's epilogue, whose loads can be started before the element is known. It rounds after
// each step, as the same operations do on their own.
template <class T> struct Finisher {
  T addends[EPILOGUE_ADDENDS] = {};

  __forceinline__ void load(const Epilogue &epilogue, int64 index) {
#pragma unroll
    for (int i = 0; i < EPILOGUE_ADDENDS; i++)
      if (Addend addend = epilogue.addends[i]; addend.data)
        addends[i] = static_cast<const T *>(
            addend.data)[index < addend.period ? index : index % addend.period];
  }

  __forceinline__ T apply(const Epilogue &epilogue, T x) const {
    if (epilogue.scale != 1) x = cast<T>(widen(x) * Sum<T>(epilogue.scale));
#pragma unroll
    for (int i = 0; i < EPILOGUE_ADDENDS; i++)
      if (epilogue.addends[i].data) x = cast<T>(widen(x) + widen(addends[i]));
    return epilogue.rectifies && widen(x) <= 0 ? T() : x;
  }
};

template <class T> __global__ void finish_product(FinishParameters p) {
  await_last_kernel();
  T *c = static_cast<T *>(p.c);
  int64 index = int64(blockIdx.x) * FINISH_THREADS + threadIdx.x;
  if (index >= p.size) return;
  Finisher<T> finisher;
  finisher.load(p.epilogue, index);
  c[index] = finisher.apply(p.epilogue, c[index]);
}

// The rows of a, or the columns of b, that meet in one tile.
template <class T> struct Panel {
  const T *data;
  int64 line_stride, depth_stride;
  int lines;

  Sum<T> at(int line, int64 depth) const {
    return term(data[line * line_stride + depth * depth_stride]);
  }
};

inline int at_most(int64 count, int limit) { return count < limit ? int(count) : limit; }

template <class T> struct Tile {
  Panel<T> a, b;
  T *c;

  Tile(const MatmulParameters &p, int64 index) {
    int64 across = (p.n + MATMUL_TILE - 1) / MATMUL_TILE;
    int64 down = (p.m + MATMUL_TILE - 1) / MATMUL_TILE;
    int64 column = index % across * MATMUL_TILE, row = index / across % down * MATMUL_TILE;
    int64 batch = index / across / down;
    a = {(const T *)p.a.data + row * p.a.row_stride, p.a.row_stride, p.a.column_stride,
         at_most(p.m - row, MATMUL_TILE)};
    b = {(const T *)p.b.data + column * p.b.column_stride, p.b.column_stride, p.b.row_stride,
         at_most(p.n - column, MATMUL_TILE)};
    c = (T *)p.c + (batch * p.m + row) * p.n + column;
    for (int axis = MATMUL_BATCH_AXES - 1; axis >= 0; axis--) {
      if (axis >= p.batch_axes) continue;
      a.data += batch % p.batch_lengths[axis] * p.a.batch_strides[axis];
      b.data += batch % p.batch_lengths[axis] * p.b.batch_strides[axis];
      batch /= p.batch_lengths[axis];
    }
  }
};

// ---- For wide devices: a block stages both panels in shared memory, a slice at a time.

constexpr int SLICE_DEPTH = 16, PER_THREAD = MATMUL_TILE / MATMUL_SIDE;

// Padded, so that writes down a column fall in different banks.
template <class T> using Slice = Sum<T>[SLICE_DEPTH][MATMUL_TILE + 1];

// A thread's share of the next slice, which it loads while the block works on the last.
// Neighbouring threads read along whichever axis is dense.
template <class T> struct Share {
  static constexpr int THREADS = MATMUL_SIDE * MATMUL_SIDE;
  static constexpr int COUNT = SLICE_DEPTH * MATMUL_TILE / THREADS;
  const Panel<T> &panel;
  Sum<T> items[COUNT];

  template <class Work> __forceinline__ void each(Work work) {
    bool dense_in_depth = panel.depth_stride == 1;
#pragma unroll
    for (int item = 0; item < COUNT; item++) {
      int i = item * THREADS + threadIdx.y * MATMUL_SIDE + threadIdx.x;
      work(items[item], dense_in_depth ? i / SLICE_DEPTH : i % MATMUL_TILE,
           dense_in_depth ? i % SLICE_DEPTH : i / MATMUL_TILE);
    }
  }
  __forceinline__ void load(int64 start, int64 k) {
    each([&](Sum<T> &item, int line, int depth) {
      item = line < panel.lines && start + depth < k ? panel.at(line, start + depth) : 0;
    });
  }
  __forceinline__ void stage(Slice<T> &slice) {
    each([&](Sum<T> &item, int line, int depth) { slice[depth][line] = item; });
  }
};

template <class T>
__global__ void __launch_bounds__(MATMUL_SIDE *MATMUL_SIDE) matmul_wide(MatmulParameters p) {
  await_last_kernel();
  __shared__ Slice<T> a, b;
  for (int64 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
    Tile<T> tile(p, index);
    Sum<T> sums[PER_THREAD][PER_THREAD] = {};
    Share<T> of_a = {tile.a}, of_b = {tile.b};
    of_a.load(0, p.k);
    of_b.load(0, p.k);
    for (int64 next = SLICE_DEPTH; next - SLICE_DEPTH < p.k; next += SLICE_DEPTH) {
      of_a.stage(a);
      of_b.stage(b);
      __syncthreads();
      of_a.load(next, p.k);
      of_b.load(next, p.k);
      for (int depth = 0; depth < SLICE_DEPTH; depth++)
        for (int i = 0; i < PER_THREAD; i++)
          for (int j = 0; j < PER_THREAD; j++)
            sums[i][j] = add_product<T>(sums[i][j], a[depth][threadIdx.y + i * MATMUL_SIDE],
                                        b[depth][threadIdx.x + j * MATMUL_SIDE]);
      __syncthreads();
    }
    for (int i = 0; i < PER_THREAD; i++)
      for (int j = 0; j < PER_THREAD; j++) {
        int row = threadIdx.y + i * MATMUL_SIDE, column = threadIdx.x + j * MATMUL_SIDE;
        if (row < tile.a.lines && column < tile.b.lines)
          tile.c[row * p.n + column] = cast<T>(sums[i][j]);
      }
  }
}

// ---- For the others: one thread runs through a tile, in strips that fit its vector registers.

constexpr int STRIP_WIDTH = 32, STRIP_DEPTH = 64;

template <class T> void multiply_strip(const Tile<T> &tile, int first, int64 n, int64 k) {
  int width = at_most(tile.b.lines - first, STRIP_WIDTH);
  Sum<T> sums[MATMUL_TILE][STRIP_WIDTH] = {}, b[STRIP_DEPTH][STRIP_WIDTH];
  for (int64 start = 0; start < k; start += STRIP_DEPTH) {
    int depths = at_most(k - start, STRIP_DEPTH);
    for (int depth = 0; depth < depths; depth++)
      for (int j = 0; j < STRIP_WIDTH; j++)
        b[depth][j] = j < width ? tile.b.at(first + j, start + depth) : 0;
    for (int row = 0; row < tile.a.lines; row++) {
      Sum<T> partial[STRIP_WIDTH] = {};
      for (int depth = 0; depth < depths; depth++) {
        Sum<T> x = tile.a.at(row, start + depth);
        for (int j = 0; j < STRIP_WIDTH; j++)
          partial[j] = add_product<T>(partial[j], x, b[depth][j]);
      }
      for (int j = 0; j < STRIP_WIDTH; j++)
        sums[row][j] = add_product<T>(sums[row][j], partial[j], 1);
    }
  }
  for (int row = 0; row < tile.a.lines; row++)
    for (int j = 0; j < width; j++) tile.c[row * n + first + j] = cast<T>(sums[row][j]);
}

template <class T> __global__ void matmul_narrow(MatmulParameters p) {
  await_last_kernel();
  for (int64 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
    Tile<T> tile(p, index);
    for (int first = 0; first < tile.b.lines; first += STRIP_WIDTH)
      multiply_strip(tile, first, p.n, p.k);
  }
}

} // namespace gpulua
