// A fused kernel's first parameter, and the ways of reading its inputs. The generated text before
// this file declares Index, Offset and the constants; that after it defines:
//   GPULUA_LOCATE_n           what GPULUA_MOVE does for part n
//   Loaded<N>, GPULUA_FETCH   N neighbouring elements of each input that can be read ahead
// Steps are macros here and in the files that follow, and take `operands` from the scope that they
// are in: as functions, they would add a tenth to the time that a kernel takes to compile.
#pragma once

// A plain program has only types and conversions that C++ gets right by itself.
#if GPULUA_PLAIN
#define GPULUA_CAST static_cast
#else
#include "element.cuh"
#define GPULUA_CAST cast
#endif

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
  } axes[AXES];
  void *addresses[ADDRESSES]; // the inputs', then the outputs'
  union {
    uint64 words[WORDS];
    double doubles[WORDS];
  };
};

// Of an index held in both, leaves `i` the position along the axis and `rest` what remains. The
// multiplier's top bit is left out, hence the addition.
#define GPULUA_PEEL(i, rest, axis)                                                                 \
  rest =                                                                                           \
      sizeof i == 8 ? Index(i / axis.length) : (__umulhi(i, axis.multiplier) + i) >> axis.shift;   \
  i -= rest * Index(axis.length);

// Adds to `at` the offsets of a flat index within a part.
#define GPULUA_MOVE(at, PART, index)                                                               \
  {                                                                                                \
    Index rest = index;                                                                            \
    GPULUA_LOCATE_##PART(at, rest)                                                                 \
  }

// Fills a Loaded<N> from that index of a part, counted from the offsets `base`.
#define GPULUA_LOAD(N, loaded, base, PART, index)                                                  \
  {                                                                                                \
    Offsets moved = base;                                                                          \
    GPULUA_MOVE(moved, PART, index)                                                                \
    loaded.at = moved;                                                                             \
    GPULUA_FETCH(N, loaded, 0)                                                                     \
  }

#ifdef GPULUA_CPU // whose compiler vectorises neither loads of bool nor copies of one-byte structs
template <class T, int N> Vector<T, N> read(const T *first) {
  if constexpr (N == 1 && is_same<T, bool>) return {{*(const unsigned char *)first != 0}};
  if constexpr (N == 1) return {{*first}};
  return *reinterpret_cast<const Vector<T, N> *>(first);
}
#define GPULUA_READ(T, N, first) read<T, N>(first)
#elif GPULUA_PLAIN
#define GPULUA_READ(T, N, first) (*reinterpret_cast<const Vector<T, N> *>(first))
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
