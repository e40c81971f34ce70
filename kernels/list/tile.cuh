// One tile of a generated expression over lists. The text before this file declares Result, Output,
// WIDTH, Operands, GPULUA_INPUTS and expression(); see src/ops/list/launch.c.
#pragma once

#include "list/parameters.h"

namespace gpulua {

// A list comes as a table of its entries' addresses, and a one-element array as its address.
template <class T, bool IS_LIST> struct Input {
  const T *first;

  GPULUA_INLINE Input(const void *input, const ListTile &tile)
      : first(IS_LIST ? static_cast<const T *const *>(input)[tile.entry] + tile.first
                      : static_cast<const T *>(input)) {}

  GPULUA_INLINE bool is_aligned() const {
    return !IS_LIST || uint64(first) % (WIDTH * sizeof(T)) == 0;
  }

  template <int N> GPULUA_INLINE Vector<T, N> load(unsigned i) const {
    if constexpr (IS_LIST) return load_whole<T>(reinterpret_cast<const Vector<T, N> *>(first + i));
    Vector<T, N> repeated;
    GPULUA_UNROLL
    for (int lane = 0; lane < N; lane++) repeated.lanes[lane] = *first;
    return repeated;
  }
};

// Shares the tile among the block's threads, and calls visit(position, values) with WIDTH values at
// a time as far as every address allows, then with one.
template <class Visit>
GPULUA_INLINE void visit_tile(const Operands &operands, const ListTile &tile, bool aligned,
                              Visit &visit) {
#define GPULUA_LOCATE(id, Type, is_list)                                                           \
  Input<Type, is_list> input##id(operands.inputs[id], tile);                                       \
  aligned &= input##id.is_aligned();
#define GPULUA_LOAD(id, Type, is_list) auto x##id = input##id.load<WIDTH>(i);
#define GPULUA_LANE(id, Type, is_list) , x##id.lanes[lane]
#define GPULUA_ONE(id, Type, is_list) , input##id.load<1>(i).lanes[0]
  GPULUA_INPUTS(GPULUA_LOCATE)
  unsigned whole = aligned ? tile.count - tile.count % WIDTH : 0;
  for (unsigned i = threadIdx.x * WIDTH; i < whole; i += blockDim.x * WIDTH) {
    GPULUA_INPUTS(GPULUA_LOAD)
    Vector<Result, WIDTH> values;
    GPULUA_UNROLL
    for (int lane = 0; lane < WIDTH; lane++)
      values.lanes[lane] = expression(operands GPULUA_INPUTS(GPULUA_LANE));
    visit(i, values);
  }
  for (unsigned i = whole + threadIdx.x; i < tile.count; i += blockDim.x)
    visit(i, Vector<Result, 1>{{expression(operands GPULUA_INPUTS(GPULUA_ONE))}});
}

} // namespace gpulua
