// A fused kernel's first parameter, and the ways of reading its inputs. The generated text before
// this file declares Index, Offset, the constants and GPULUA_ORIGIN, a zero for each group; that
// after it defines `locate` for each part.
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

  // Adds the offsets of flat index `i` within a part.
  template <int PART> GPULUA_INLINE Offsets locate(Index i, Offsets at) const;

  // Not a default argument, which NVRTC would put in device memory and load.
  template <int PART> GPULUA_INLINE Offsets locate(Index i) const {
    return locate<PART>(i, GPULUA_ORIGIN);
  }
};

#ifdef GPULUA_CPU // whose compiler vectorises neither loads of bool nor copies of one-byte structs
template <class T, int N> Vector<T, N> read(const T *first) {
  if constexpr (N == 1 && is_same<T, bool>) return {{*(const unsigned char *)first != 0}};
  if constexpr (N == 1) return {{*first}};
  return *reinterpret_cast<const Vector<T, N> *>(first);
}
#define GPULUA_READ(T, N, first) read<T, N>(first)
#else
#define GPULUA_READ(T, N, first) load_whole<T>(reinterpret_cast<const Vector<T, N> *>(first))
#endif

// The elements of a short axis, which are read W at a time.
template <class T, int LENGTH, int W> struct Run {
  Vector<T, W> vectors[LENGTH / W];

  GPULUA_INLINE void read_from(const T *first) {
    GPULUA_UNROLL
    for (int k = 0; k < LENGTH / W; k++) vectors[k] = GPULUA_READ(T, W, first + k * W);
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
