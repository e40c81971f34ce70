// How a device with few threads goes through elements: along the last axis, in a loop that the
// host's compiler can vectorise.
#pragma once

#include "min_max.cuh"

namespace gpulua {

// Calls visit(a Loaded<1>, number from 0) for `count` elements of the part that holds the axis
// ALONG.
template <int PART, class Visit>
void walk(const Operands &operands, const Offsets &base, Index first, Offset count, Visit visit) {
  constexpr bool HAS_ONE_AXIS = FIRST_ALONG == ALONG;
  Index length = Index(operands.axes[ALONG].length);
  for (Offset done = 0, run; done < count; done += run) {
    Index i = first + Index(done);
    Offsets start = base;
    if (PART == 0) GPULUA_MOVE(start, 0, i);
    if (PART == 1) GPULUA_MOVE(start, 1, i);
    run = count - done;
    if (!HAS_ONE_AXIS) run = op_minimum(run, Offset(length - i % length));
#pragma GCC ivdep // an output overlaps an input only position for position
    for (Offset k = 0; k < run; k++) {
      Loaded<1> loaded;
#pragma GCC unroll 32
      for (int group = 0; group < GROUPS; group++) {
        Offset stride = Offset(operands.axes[ALONG].strides[group]);
        loaded.at.of[group] = start.of[group] + (UNIT >> group & 1       ? k
                                                 : REPEATED >> group & 1 ? 0
                                                                         : k * stride);
      }
      GPULUA_FETCH(1, loaded, 0);
      visit(loaded, done + k);
    }
  }
}

} // namespace gpulua
