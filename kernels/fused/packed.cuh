// Four bytes or two halves in a word, so that one instruction serves them all. Taking them apart
// costs more than moving them. src/fuse/packing.c says which programs can be computed so.
#pragma once

#include "element.cuh"

namespace gpulua {

template <class T> struct Packed { unsigned bits; };

// A whole vector stays in words from its load to its store.
constexpr int PACKED_WORDS = 4;
template <class T> struct alignas(4 * PACKED_WORDS) Vector<T, WIDTH> {
  unsigned words[PACKED_WORDS];
};

template <class T> GPULUA_INLINE Packed<T> pack(const Vector<T, WIDTH> &vector, int word) {
  return {vector.words[word]};
}

template <class T> Packed<T> pack(T constant) {
  if constexpr (sizeof(T) == 1)
    return {(unsigned char)constant * 0x01010101u};
  else
    return {constant.bits * 0x00010001u};
}

#define GPULUA_PACKED(Result, name) template <class T> Packed<Result> name(Packed<T> a, Packed<T> b)

} // namespace gpulua
