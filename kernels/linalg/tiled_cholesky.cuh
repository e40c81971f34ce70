// Cholesky factors of float32 matrices in one launch, with a block for each tile of the lower
// triangle. A block takes from its tile the products of those to the left as they are finished, and
// then factors it, or divides it by the one on the diagonal. The way down the diagonal sets the
// time.
//
// A block waits only for those with lower numbers, which start first; see scan/look_back.cuh.
#pragma once

#include "element.cuh"
#include "linalg/parameters.h"
#include "overlap.cuh"
#include "pack.cuh"

namespace gpulua::tiled {

constexpr int SIDE = CHOLESKY_TILE, THREADS = CHOLESKY_THREADS;
constexpr int PANEL = 16;                                   // columns that are eliminated together
constexpr int APART = THREADS / SIDE, SHARE = SIDE / APART; // of the columns that a thread copies

typedef Pack<float, 4> Four;

template <int COUNT> struct alignas(16) Columns {
  float cells[COUNT][SIDE];

  Four &four(int column, int row) { return *reinterpret_cast<Four *>(&cells[column][row]); }
};
typedef Columns<SIDE> Tile;

// __threadfence orders more than is needed here.
inline void order_accesses() {
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 700
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
  __threadfence();
#endif
}

struct Matrix {
  float *first;
  int n;
  volatile int *finished; // how many tiles, in each row of them

  // Places past the edge repeat it. What comes of those never reaches the others.
  float *at(int row, int column) const {
    return first + (column < n ? column : n - 1) * n + (row < n ? row : n - 1);
  }

  __forceinline__ void await(int down, int other, int across) const {
    if (threadIdx.x < 2) {
      while (finished[threadIdx.x ? other : down] <= across) pause_briefly();
      order_accesses();
    }
    __syncthreads();
  }

  // Of any tile but those of the last column.
  __forceinline__ Pack<float, SHARE> fetch(int down, int across) const {
    const float *from = at(down * SIDE + threadIdx.x % SIDE, across * SIDE + threadIdx.x / SIDE);
    Pack<float, SHARE> share;
#pragma unroll
    for (int i = 0; i < SHARE; i++) share.items[i] = __ldcg(from + i * APART * n);
    return share;
  }

  __forceinline__ void publish(int down, int across, const Tile &tile) const {
    int row = down * SIDE + threadIdx.x % SIDE;
#pragma unroll
    for (int i = 0; i < SHARE; i++) {
      int k = threadIdx.x / SIDE + i * APART, column = across * SIDE + k;
      if (row < n && column <= row) first[column * n + row] = tile.cells[k][threadIdx.x % SIDE];
    }
    __syncthreads();
    if (threadIdx.x > 0) return;
    order_accesses();
    finished[down] = across + 1;
  }
};

__forceinline__ void put(Tile &tile, const Pack<float, SHARE> &share) {
#pragma unroll
  for (int i = 0; i < SHARE; i++)
    tile.cells[threadIdx.x / SIDE + i * APART][threadIdx.x % SIDE] = share.items[i];
}

// A thread's four rows of four columns of what is left of its block's tile.
struct Rest {
  int row = threadIdx.x % (SIDE / 4) * 4, column = threadIdx.x / (SIDE / 4) * 4;
  Four columns[4];

  __forceinline__ void load(const Matrix &a, int down, int across) {
#pragma unroll
    for (int i = 0; i < 16; i++)
      columns[i / 4].items[i % 4] =
          *a.at(down * SIDE + row + i % 4, across * SIDE + column + i / 4);
  }

  // The products are added up apart, so that they are not each rounded to a large diagonal.
  __forceinline__ void subtract(Tile &left, Tile &right, int from, int count) {
    float sums[16] = {};
#pragma unroll 8
    for (int k = from; k < from + count; k++) {
      Four x = left.four(k, row), y = right.four(k, column);
#pragma unroll
      for (int i = 0; i < 16; i++) sums[i] = fmaf(x.items[i % 4], y.items[i / 4], sums[i]);
    }
#pragma unroll
    for (int i = 0; i < 16; i++) columns[i / 4].items[i % 4] -= sums[i];
  }
};

// Half of each warp repeats the work on the panel's own rows, so that no warp waits for another.
// False if one of the tile's first `pivots` is not positive.
__forceinline__ bool factor_panel(const Columns<PANEL> &panel, int first, int pivots, Tile &tile) {
  int lane = threadIdx.x % 32,
      row = lane % PANEL + (lane < PANEL ? first : threadIdx.x / 32 * PANEL);
  bool is_positive = true;
  float own[PANEL];
#pragma unroll
  for (int k = 0; k < PANEL; k++) own[k] = panel.cells[k][row];
#pragma unroll
  for (int k = 0; k < PANEL; k++) {
    float pivot = __shfl_sync(~0u, own[k], k), scale = rsqrtf(pivot), value = own[k] * scale;
    is_positive &= pivot > 0 || first + k >= pivots;
#pragma unroll
    for (int later = k + 1; later < PANEL; later++)
      own[later] = fmaf(-value * scale, __shfl_sync(~0u, own[k], later), own[later]);
    if (lane >= PANEL) tile.cells[first + k][row] = value;
  }
  return is_positive;
}

// A thread for each row. The factor's diagonal holds its reciprocals.
__forceinline__ void divide_panel(const Columns<PANEL> &panel, int first, const Tile &factor,
                                  Tile &tile) {
  float own[PANEL];
#pragma unroll
  for (int k = 0; k < PANEL; k++) own[k] = panel.cells[k][threadIdx.x];
#pragma unroll
  for (int k = 0; k < PANEL; k++) {
    own[k] *= factor.cells[first + k][first + k];
#pragma unroll
    for (int later = k + 1; later < PANEL; later++)
      own[later] = fmaf(-own[k], factor.cells[first + k][first + later], own[later]);
  }
#pragma unroll
  for (int k = 0; k < PANEL; k++) tile.cells[first + k][threadIdx.x] = own[k];
}

// `pivots` holds a zero for each row of tiles. The matrices of a batch advance together.
__global__ void __launch_bounds__(THREADS, 4) cholesky(Matrices p) {
  await_last_kernel();
  __shared__ Tile tile, other;
  __shared__ Columns<PANEL> panel;
  int tiles = (p.n + SIDE - 1) / SIDE, index = blockIdx.x % unsigned(p.batch);
  int down = blockIdx.x / unsigned(p.batch), across = 0;
  while (down >= tiles) down -= tiles - ++across;
  Matrix a = {static_cast<float *>(p.a) + int64(index) * p.n * p.n, p.n, p.pivots + index * tiles};
  bool on_diagonal = down == across;
  Tile &right = on_diagonal ? tile : other;

  Rest rest;
  rest.load(a, down, across);
  for (int done = 0; done < across; done++) {
    a.await(down, across, done);
    Pack<float, SHARE> share = a.fetch(down, done);
    if (!on_diagonal) put(other, a.fetch(across, done));
    put(tile, share);
    __syncthreads();
    rest.subtract(tile, right, 0, SIDE);
  }
  if (!on_diagonal) {
    a.await(across, across, across);
    put(other, a.fetch(across, across));
    __syncthreads();
    if (int k = threadIdx.x; k < SIDE) other.cells[k][k] = 1 / other.cells[k][k];
  }
#pragma unroll 1
  for (int first = 0; first < SIDE; first += PANEL) {
    if (rest.column / PANEL * PANEL == first)
#pragma unroll
      for (int i = 0; i < 4; i++) panel.four(rest.column - first + i, rest.row) = rest.columns[i];
    __syncthreads();
    if (on_diagonal && threadIdx.x < 2 * SIDE) {
      if (!factor_panel(panel, first, p.n - across * SIDE, tile) && threadIdx.x == 0)
        p.info[index] = 1;
    } else if (threadIdx.x < SIDE) {
      divide_panel(panel, first, other, tile);
    }
    __syncthreads();
    if (rest.column >= first + PANEL) rest.subtract(tile, right, first, PANEL);
  }
  a.publish(down, across, tile);
}

} // namespace gpulua::tiled
