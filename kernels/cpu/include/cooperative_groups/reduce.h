// cooperative_groups::reduce over a tile, and its operators.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {
#define GPULUA_OPERATOR(name, result)                                                              \
  template <class __T> struct name {                                                               \
    __T operator()(__T __left, __T __right) const { return result; }                               \
  };
GPULUA_OPERATOR(plus, __left + __right)
GPULUA_OPERATOR(less, __right < __left ? __right : __left)
GPULUA_OPERATOR(greater, __left < __right ? __right : __left)
GPULUA_OPERATOR(bit_and, __left &__right)
GPULUA_OPERATOR(bit_or, __left | __right)
GPULUA_OPERATOR(bit_xor, __left ^ __right)
#undef GPULUA_OPERATOR

template <class __Tile, class __T, class __Operator>
__T reduce(const __Tile &__tile, __T __value, __Operator __combine) {
  for (unsigned __flip = __tile.size() / 2; __flip; __flip /= 2)
    __value = __combine(__value, __tile.shfl_xor(__value, __flip));
  return __value;
}
} // namespace cooperative_groups
