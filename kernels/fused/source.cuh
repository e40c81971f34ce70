// A generated expression and its operands, as a kernel's first parameter. The generated text before
// this file declares the types, the constants, Part<n>, GPULUA_INPUTS and expression().
#pragma once

namespace gpulua {

// One for each group of operands with equal strides; group 0 is the output's.
struct Offsets {
  Offset of[GROUPS];
};

// N neighbouring elements of every input.
template <int N> struct Loaded {
#define GPULUA_DECLARE(id, Type, group) Vector<Type, N> x##id;
  GPULUA_INPUTS(GPULUA_DECLARE)
#undef GPULUA_DECLARE
};

struct Source {
  typedef Result Value;
  typedef gpulua::Index Index;

  struct Axis {
    uint64 length;
    unsigned multiplier, shift;
    int64 strides[GROUPS];

    GPULUA_INLINE Index divide(Index i) const {
      if constexpr (sizeof(Index) == 8)
        return i / length;
      else
        return (__umulhi(i, multiplier) + i) >> shift;
    }
  } axes[AXES];
  Operands operands;

  // Adds the offsets of flat index `i` within a part. Divisions that no group needs fall away.
  template <int PART> GPULUA_INLINE Offsets locate(Index i, Offsets at) const {
    typedef Part<PART> P;
    GPULUA_UNROLL
    for (int group = 0; group < GROUPS; group++)
      if (P::flat >> group & 1 && P::first < P::end) at.of[group] += Offset(i);
    GPULUA_UNROLL
    for (int axis = P::end - 1; axis >= P::first; axis--) {
      Index outer = axis == P::first ? 0 : axes[axis].divide(i);
      Offset position = Offset(i - outer * Index(axes[axis].length));
      GPULUA_UNROLL
      for (int group = 0; group < GROUPS; group++)
        if (!((P::flat | P::still) >> group & 1))
          at.of[group] += position * Offset(axes[axis].strides[group]);
      i = outer;
    }
    return at;
  }

  // Not a default argument, which NVRTC would put in device memory and load.
  template <int PART> GPULUA_INLINE Offsets locate(Index i) const {
    Offsets origin;
    GPULUA_UNROLL
    for (int group = 0; group < GROUPS; group++) origin.of[group] = 0;
    return locate<PART>(i, origin);
  }

  template <class T, int N, int GROUP>
  GPULUA_INLINE Vector<T, N> read(int input, const Offsets &at) const {
    const T *first = static_cast<const T *>(operands.inputs[input]) + at.of[GROUP];
    if constexpr (REPEATED >> GROUP & 1) {
      Vector<T, N> vector;
      GPULUA_UNROLL
      for (int lane = 0; lane < N; lane++) vector.lanes[lane] = *first;
      return vector;
    } else {
      return *reinterpret_cast<const Vector<T, N> *>(first);
    }
  }

  // N is WIDTH or divides it.
  template <int N> GPULUA_INLINE Loaded<N> fetch(const Offsets &at) const {
    Loaded<N> loaded;
#define GPULUA_READ(id, Type, group) loaded.x##id = read<Type, N, group>(id, at);
    GPULUA_INPUTS(GPULUA_READ)
#undef GPULUA_READ
    return loaded;
  }

  template <int N> GPULUA_INLINE Value compute(const Loaded<N> &loaded, int lane) const {
#define GPULUA_PASS(id, Type, group) , loaded.x##id.lanes[lane]
    return expression(operands GPULUA_INPUTS(GPULUA_PASS));
#undef GPULUA_PASS
  }

  // For kernels that walk the elements in row-major order (see src/fuse/fused.h).
  GPULUA_INLINE Value at(Index i) const { return compute(fetch<1>(locate<0>(i)), 0); }

  // N is a power of two, `i` is a multiple of it, and all N elements exist.
  template <int N> GPULUA_INLINE void load(Index i, Value *values) const {
    constexpr int STEP = N < WIDTH ? N : WIDTH;
    Loaded<STEP> loaded[N / STEP];
    GPULUA_UNROLL
    for (int k = 0; k < N / STEP; k++) loaded[k] = fetch<STEP>(locate<0>(i + k * STEP));
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) values[k] = compute(loaded[k / STEP], k % STEP);
  }
};

} // namespace gpulua
