// A program of one output, for built-in kernels that walk its elements in row-major order (see
// src/fuse/fused.h).
#pragma once

namespace gpulua {

struct Source {
  typedef Result Value;
  typedef gpulua::Index Index;

  Operands operands;

  template <int N> GPULUA_INLINE Value compute(const Loaded<N> &loaded, int lane) const {
#define GPULUA_RETURN(id, ...) return __VA_ARGS__;
    GPULUA_RESULTS(GPULUA_RETURN, loaded, lane)
  }

  GPULUA_INLINE Value at(Index i) const {
    Loaded<1> loaded;
    GPULUA_LOAD(1, loaded, {}, 0, i);
    return compute(loaded, 0);
  }

  // N is a power of two, `i` is a multiple of it, and all N elements exist.
  template <int N> GPULUA_INLINE void load(Index i, Value *values) const {
    constexpr int STEP = N < WIDTH ? N : WIDTH;
    Loaded<STEP> loaded[N / STEP];
    GPULUA_UNROLL
    for (int k = 0; k < N / STEP; k++) GPULUA_LOAD(STEP, loaded[k], {}, 0, i + k * STEP);
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) values[k] = compute(loaded[k / STEP], k % STEP);
  }
};

} // namespace gpulua
