// Correlation over any number of axes, with weights of any size. A block copies a patch of the
// input, edges and all, to shared memory. Each thread then slides along it for several runs of
// results, so that one wide load serves sixteen products.
#pragma once

#include "correlate_parameters.h"
#include "products.cuh"

#ifdef GPULUA_CPU // where GCC passes over CUDA's pragma
#define GPULUA_UNROLL_FEW _Pragma("GCC unroll 8")
#else
#define GPULUA_UNROLL_FEW _Pragma("unroll")
#endif

namespace gpulua {

template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Run {
  T items[CORRELATE_RUN];
};

// The place within an axis that a place outside it stands for.
__noinline__ inline int64 fold_edge(int64 place, int64 length, int edge) {
  if (edge == EDGE_EDGE || length == 1) return place < 0 ? 0 : length - 1;
  int64 period = edge == EDGE_WRAP ? length : 2 * length - (edge == EDGE_REFLECT ? 2 : 0);
  if (place < 0) place += period;
  if (uint64(place) >= uint64(period)) place = (place % period + period) % period;
  return place < length ? place : period - place - (edge == EDGE_SYMMETRIC);
}

__forceinline__ int64 place_within(int64 place, int64 length, int edge) {
  if (uint64(place) < uint64(length)) return place;
  return edge == EDGE_CONSTANT ? -1 : fold_edge(place, length, edge);
}

template <class T, int THREADS> struct Correlation {
  typedef gpulua::Sum<T> Sum;
  static constexpr int RUNS = CORRELATE_TILE_BYTES / sizeof(Run<Sum>), OWN = RUNS / THREADS;
  static constexpr int UNROLLED = THREADS > 1 ? OWN : 1; // a lone thread owns a thousand runs
  static constexpr int BATCH = 8;

  const CorrelateParameters &p;
  const CorrelateAxis &down, &across;
  Run<Sum> *patch, *taps;
  int pitch; // of the patch, in runs

  __forceinline__ int own_row(int own) const { return (own * THREADS + threadIdx.x) >> p.run_bits; }
  __forceinline__ int own_run(int own) const {
    return (own * THREADS + threadIdx.x) & ((1 << p.run_bits) - 1);
  }

  // Stores read(row, column) all over the patch's first rows, with a batch of loads in flight.
  template <int COUNT, class Read> __forceinline__ void fill_patch(int rows, Read read) const {
    unsigned width = pitch * CORRELATE_RUN, size = rows * width;
#pragma unroll 1
    for (unsigned first = threadIdx.x; first < size; first += COUNT * THREADS) {
      T items[COUNT];
      GPULUA_UNROLL_FEW
      for (int i = 0; i < COUNT; i++) {
        unsigned slot = first + i * THREADS, row = __umulhi(slot, p.pitch_inverse);
        if (slot < size) items[i] = read(row, slot - row * width);
      }
      GPULUA_UNROLL_FEW
      for (int i = 0; i < COUNT; i++)
        if (first + i * THREADS < size) ((Sum *)patch)[first + i * THREADS] = term(items[i]);
    }
  }

  // `plane` is null where it lies wholly in the constant.
  __forceinline__ void load_patch(const T *plane, int64 top, int64 left, int rows) const {
    int width = pitch * CORRELATE_RUN;
    if (plane && top >= 0 && left >= 0 && top + rows <= down.length &&
        left + width <= across.length) {
      const T *corner = plane + top * down.stride + left * across.stride;
      fill_patch<BATCH>(rows, [&](unsigned row, unsigned column) {
        return corner[row * down.stride + column * across.stride];
      });
      return;
    }
    T constant;
    memcpy(&constant, &p.constant, sizeof constant);
    fill_patch<BATCH / 2>(rows, [&](unsigned row, unsigned column) {
      int64 y = place_within(top + row, down.length, p.edge);
      int64 x = place_within(left + column, across.length, p.edge);
      return plane && (x | y) >= 0 ? plane[y * down.stride + x * across.stride] : constant;
    });
  }

  __forceinline__ void load_taps(const T *corner, int rows, int columns) const {
#pragma unroll 1
    for (int slot = threadIdx.x; slot < rows * p.tap_columns; slot += THREADS) {
      int row = slot / p.tap_columns, column = slot % p.tap_columns;
      if (column < columns)
        ((Sum *)taps)[slot] = term(corner[row * down.tap_stride + column * across.tap_stride]);
    }
  }

  // Taps past the last are left out, not taken as zero: the input may hold NaN.
  template <bool WHOLE>
  __forceinline__ void slide(Run<Sum> *sums, Run<Sum> *held, const int *starts, int offset,
                             Run<Sum> weights, int count) const {
#pragma unroll UNROLLED
    for (int own = 0; own < OWN; own++) {
      Run<Sum> next = patch[starts[own] + offset];
      GPULUA_UNROLL_FEW
      for (int tap = 0; tap < CORRELATE_RUN; tap++) {
        if (!WHOLE && (tap >= count || tap == CORRELATE_RUN - 1)) break;
        GPULUA_UNROLL_FEW
        for (int i = 0; i < CORRELATE_RUN; i++) {
          Sum x = (i + tap < CORRELATE_RUN ? held[own] : next).items[(i + tap) % CORRELATE_RUN];
          sums[own].items[i] = add_product<Sum>(sums[own].items[i], x, weights.items[tap]);
        }
      }
      held[own] = next;
    }
  }

  __forceinline__ void add_piece(Run<Sum> *sums, int rows, int columns) const {
    int starts[OWN], whole = columns / CORRELATE_RUN;
#pragma unroll UNROLLED
    for (int own = 0; own < OWN; own++) starts[own] = own_row(own) * pitch + own_run(own);
#pragma unroll 1
    for (int row = 0; row < rows; row++) {
      const Run<Sum> *weights = taps + row * (p.tap_columns / CORRELATE_RUN);
      Run<Sum> held[OWN];
#pragma unroll UNROLLED
      for (int own = 0; own < OWN; own++) held[own] = patch[starts[own] + row * pitch];
#pragma unroll 1
      for (int run = 0; run < whole; run++)
        slide<true>(sums, held, starts, row * pitch + run + 1, weights[run], CORRELATE_RUN);
      if (columns % CORRELATE_RUN)
        slide<false>(sums, held, starts, row * pitch + whole + 1, weights[whole],
                     columns % CORRELATE_RUN);
    }
  }

  // Moves both pointers along the outer axes, for one plane of results and one of taps.
  __forceinline__ void find_planes(uint64 plane, uint64 tap, const T *&input,
                                   const T *&weights) const {
    bool is_inside = true;
#pragma unroll 1
    for (int axis = CORRELATE_AXES - 3; axis >= CORRELATE_AXES - p.ndim; axis--) {
      const CorrelateAxis &outer = p.axes[axis];
      int64 step = tap % outer.taps;
      int64 place = place_within(plane % outer.results + step - outer.before, outer.length, p.edge);
      is_inside &= place >= 0;
      if (is_inside) input += place * outer.stride;
      weights += step * outer.tap_stride;
      plane /= outer.results;
      tap /= outer.taps;
    }
    if (!is_inside) input = nullptr;
  }

  __forceinline__ void store(const Run<Sum> *sums, int64 plane, int64 top, int64 left) const {
#pragma unroll UNROLLED
    for (int own = 0; own < OWN; own++) {
      int64 y = top + own_row(own), x = left + own_run(own) * CORRELATE_RUN;
      if (y >= down.results || x >= across.results) continue;
      T *out = static_cast<T *>(p.out) + (plane * down.results + y) * across.results + x;
      Run<T> results;
      GPULUA_UNROLL_FEW
      for (int i = 0; i < CORRELATE_RUN; i++) results.items[i] = cast<T>(sums[own].items[i]);
      if (x + CORRELATE_RUN <= across.results && uint64(out) % alignof(Run<T>) == 0) {
        *(Run<T> *)out = results;
      } else {
        GPULUA_UNROLL_FEW
        for (int i = 0; i < CORRELATE_RUN; i++)
          if (x + i < across.results) out[i] = results.items[i];
      }
    }
  }

  __forceinline__ void run() const {
    unsigned band = blockIdx.x / p.tiles_across, plane = band / p.tiles_down;
    int height = RUNS >> p.run_bits;
    int64 top = int64(band % p.tiles_down) * height;
    int64 left = int64(blockIdx.x % p.tiles_across) * CORRELATE_RUN << p.run_bits;
    if (down.results - top < height) height = int(down.results - top);
    Run<Sum> sums[OWN] = {};
    for (int64 tap = 0; tap < p.outer_taps; tap++) {
      const T *input = static_cast<const T *>(p.input),
              *weights = static_cast<const T *>(p.weights);
      find_planes(plane, tap, input, weights);
      for (int64 row = 0; row < down.taps; row += p.tap_rows) {
        for (int64 column = 0; column < across.taps; column += p.tap_columns) {
          int rows = down.taps - row < p.tap_rows ? int(down.taps - row) : p.tap_rows;
          int columns =
              across.taps - column < p.tap_columns ? int(across.taps - column) : p.tap_columns;
          load_taps(weights + row * down.tap_stride + column * across.tap_stride, rows, columns);
          load_patch(input, top + row - down.before, left + column - across.before,
                     height + rows - 1);
          __syncthreads();
          add_piece(sums, rows, columns);
          __syncthreads();
        }
      }
    }
    store(sums, plane, top, left);
  }
};

template <class T, int THREADS>
__global__ void __launch_bounds__(THREADS, THREADS > 1 ? 4 : 1) correlate(CorrelateParameters p) {
  await_last_kernel();
  typedef Run<typename Correlation<T, THREADS>::Sum> Sums;
  __shared__ Sums patch[CORRELATE_PATCH_BYTES / sizeof(Sums)], taps[CORRELATE_TAPS / CORRELATE_RUN];
  int pitch = (1 << p.run_bits) + p.tap_columns / CORRELATE_RUN;
  Correlation<T, THREADS>{p,    p.axes[CORRELATE_AXES - 2], p.axes[CORRELATE_AXES - 1], patch, taps,
                          pitch}
      .run();
}

} // namespace gpulua
