// Reduces an expression over lists to one value. Blocks take the tiles in turn, and the last to
// finish merges their results, so the order of operations depends only on the shapes.
#pragma once

#include "list/tile.cuh"

namespace gpulua {

// Each reducer is its own state. T is the widened element.

template <class T> struct Sum {
  static auto zero() {
    if constexpr (is_complex<T>)
      return complex128(0);
    else if constexpr (Traits<Output>::is_float)
      return 0.0;
    else
      return uint64(0);
  }
  typedef decltype(zero()) Total;
  Total total;

  static Sum identity() { return {zero()}; }
  void add(T x) { total = total + Total(x); }
  void merge(Sum other) { total = total + other.total; }
  Output finish(double divisor) const {
    return cast<Output>(divisor == 1 ? total : Total(total / divisor));
  }
};

// The square of any narrower number fits a double. Doubles are summed in three ranges, each scaled
// so that its squares neither overflow nor vanish (J. L. Blue, 1978).
template <class T> struct Norm {
  static constexpr double EDGE = 0x1p480, SCALE = 0x1p600;
  double small, middle, large;

  static Norm identity() { return {0, 0, 0}; }
  void add_part(double x) {
    constexpr bool ranges = is_same<T, double> || is_same<T, complex128>;
    if (ranges && op_abs(x) > EDGE)
      large += op_square(x * (1 / SCALE));
    else if (ranges && op_abs(x) < 1 / EDGE)
      small += op_square(x * SCALE);
    else
      middle += x * x;
  }
  void add(T x) {
    add_part(op_real(x));
    if constexpr (is_complex<T>) add_part(x.im);
  }
  void merge(Norm other) { small += other.small, middle += other.middle, large += other.large; }
  Output finish(double) const {
    if (middle != middle) return cast<Output>(middle);
    double lower = op_hypot(op_sqrt(middle), op_sqrt(small) / SCALE);
    return cast<Output>(op_hypot(op_sqrt(large) * SCALE, lower));
  }
};

template <class T, bool GREATEST> struct Extreme {
  T best;

  static Extreme identity() { return {GREATEST ? Traits<T>::lowest() : Traits<T>::highest()}; }
  void add(T x) { best = GREATEST ? op_maximum(best, x) : op_minimum(best, x); }
  void merge(Extreme other) { add(other.best); }
  Output finish(double) const { return cast<Output>(best); }
};
template <class T> using Minimum = Extreme<T, false>;
template <class T> using Maximum = Extreme<T, true>;

template <class T, bool EVERY> struct Truth {
  bool holds;

  static Truth identity() { return {EVERY}; }
  void add(T x) { merge({x != 0}); }
  void merge(Truth other) { holds = EVERY ? holds & other.holds : holds | other.holds; }
  Output finish(double) const { return cast<Output>(holds); }
};
template <class T> using Any = Truth<T, false>;
template <class T> using All = Truth<T, true>;

template <class Reducer> struct Absorb {
  Reducer state;

  template <int N> GPULUA_INLINE void operator()(unsigned, Vector<Result, N> values) {
    GPULUA_UNROLL
    for (int lane = 0; lane < N; lane++) state.add(widen(values.lanes[lane]));
  }
};

// The block has a power of two threads, and its first gets the result.
template <class Reducer> Reducer merge_block(Reducer own, Reducer *states) {
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) states[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x < half) own.merge(states[threadIdx.x + half]);
  }
  return own;
}

// Another block's result, read past any stale cache.
template <class Reducer> Reducer read_partial(const Reducer *partial) {
  uint64 words[(sizeof(Reducer) + 7) / 8];
  for (unsigned i = 0; i < sizeof words / 8; i++)
    words[i] = reinterpret_cast<const volatile uint64 *>(partial)[i];
  Reducer state;
  memcpy(&state, words, sizeof state);
  return state;
}

template <class Reducer>
__global__ void __launch_bounds__(LIST_THREADS) list_reduce(ListParameters p, Operands operands) {
  await_last_kernel();
  struct alignas(LIST_STATE_BYTES) Slot {
    Reducer state;
  } *slots = static_cast<Slot *>(p.partials);
  static_assert(sizeof(Slot) == LIST_STATE_BYTES);
  __shared__ Reducer states[LIST_THREADS];
  __shared__ bool is_last;

  Reducer own = Reducer::identity();
  for (uint64 index = blockIdx.x; index < p.tile_count; index += gridDim.x) {
    Absorb<Reducer> absorb = {Reducer::identity()};
    visit_tile(operands, ListTile(p.tiles[index]), true, absorb);
    own.merge(absorb.state);
  }
  own = merge_block(own, states);
  if (threadIdx.x == 0) {
    slots[blockIdx.x].state = own;
    __threadfence();
    is_last = atomicInc(p.ticket, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;

  own = Reducer::identity();
  for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x)
    own.merge(read_partial(&slots[block].state));
  own = merge_block(own, states);
  if (threadIdx.x == 0) *static_cast<Output *>(p.result) = own.finish(p.divisor);
}

typedef Traits<Result>::Wide Value;

} // namespace gpulua
