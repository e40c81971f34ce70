// A fused kernel's first parameter, and the ways of reading its inputs. The generated text before
// this file declares Index, Offset, the constants and Part<n>.
#pragma once

namespace gpulua {

// One for each group of inputs and outputs with equal strides.
struct Offsets {
  Offset of[GROUPS];
};

struct Operands {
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
  void *addresses[ADDRESSES]; // the inputs', then the outputs'
  uint64 words[WORDS];

  // Adds the offsets of flat index `i` within a part. Divisions that no group needs fall away.
  template <int PART> GPULUA_INLINE Offsets locate(Index i, Offsets at) const {
    typedef Part<PART> P;
    GPULUA_UNROLL
    for (int group = 0; group < GROUPS; group++)
      if (P::flat >> group & 1 && P::first < P::end) at.of[group] += Offset(i);
    if constexpr ((P::flat | P::still) + 1 != 1u << GROUPS) {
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

  // A group's offset for one lane of the vector at `at`.
  template <int GROUP> GPULUA_INLINE Offset offset(const Offsets &at, int lane) const {
    if constexpr (REPEATED >> GROUP & 1)
      return at.of[GROUP];
    else
      return at.of[GROUP] + lane * (UNIT >> GROUP & 1 ? 1 : Offset(axes[ALONG].strides[GROUP]));
  }
};

template <int N, class T> GPULUA_INLINE Vector<T, N> read(const T *first) {
#ifdef GPULUA_CPU // whose compiler vectorises neither loads of bool nor copies of one-byte structs
  if constexpr (N == 1 && is_same<T, bool>) return {{*(const unsigned char *)first != 0}};
  if constexpr (N == 1) return {{*first}};
#endif
  return *reinterpret_cast<const Vector<T, N> *>(first);
}

// The elements of a short axis, which are read W at a time.
template <class T, int LENGTH, int W> struct Run {
  Vector<T, W> vectors[LENGTH / W];

  GPULUA_INLINE void read_from(const T *first) {
    GPULUA_UNROLL
    for (int k = 0; k < LENGTH / W; k++) vectors[k] = read<W>(first + k * W);
  }
  GPULUA_INLINE T operator[](int k) const { return vectors[k / W].lanes[k % W]; }
};

template <int N, class T> GPULUA_INLINE Vector<T, N> repeat(T value) {
  Vector<T, N> vector;
  if constexpr (GPULUA_PACKS && N == WIDTH) {
    for (unsigned &word : vector.words) word = pack(value).bits;
  } else {
    GPULUA_UNROLL
    for (int lane = 0; lane < N; lane++) vector.lanes[lane] = value;
  }
  return vector;
}

} // namespace gpulua
