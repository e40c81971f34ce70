// Maps elements to the unsigned keys that a radix sort takes, and its results back.
#pragma once

#include "element.cuh"
#include "sort/parameters.h"

namespace gpulua {

template <int BYTES> struct Unsigned;
template <> struct Unsigned<1> {
  typedef unsigned char Bits;
  typedef unsigned Key;
};
template <> struct Unsigned<2> {
  typedef unsigned short Bits;
  typedef unsigned Key;
};
template <> struct Unsigned<4> { typedef unsigned Bits, Key; };
template <> struct Unsigned<8> { typedef uint64 Bits, Key; };

// A key's low bits are in the order of its element. Both zeros share them, as do all NaNs, so a
// small element rides whole in the high half, which the sort ignores.
template <class T> struct Coding {
  typedef typename Unsigned<sizeof(T)>::Bits Bits;
  typedef typename Unsigned<sizeof(T)>::Key Key;
  static constexpr Bits SIGN = Bits(Traits<T>::is_signed) << (8 * sizeof(T) - 1);

  static Bits order(T x) {
    Bits bits = bit_cast<Bits>(x);
    if constexpr (Traits<T>::is_float) {
      if (widen(x) != widen(x)) return Bits(~Bits(0));
      if (bits == SIGN) return SIGN;
      if (bits & SIGN) return Bits(~bits);
    }
    return bits ^ SIGN;
  }

  static Key encode(T x) { return order(x) | (sizeof(T) <= 2 ? Key(bit_cast<Bits>(x)) << 16 : 0); }

  static T decode(Key key) {
    static_assert(sizeof(T) <= 2 || !Traits<T>::is_float, "wide floats are sorted as they are");
    return bit_cast<T>(Bits(sizeof(T) <= 2 ? key >> 16 : key ^ SIGN));
  }
};

// Calls use(i, element i) for this thread's share, with all of its loads in flight at once.
template <class From, class Use>
__forceinline__ void each_element(const RecodeParameters &p, Use use) {
  int64 first = int64(blockIdx.x) * RECODE_THREADS * RECODE_ITEMS + threadIdx.x;
  From items[RECODE_ITEMS] = {};
#pragma unroll
  for (int i = 0; i < RECODE_ITEMS; i++)
    if (first + i * RECODE_THREADS < p.count)
      items[i] = static_cast<const From *>(p.from)[first + i * RECODE_THREADS];
#pragma unroll
  for (int i = 0; i < RECODE_ITEMS; i++)
    if (first + i * RECODE_THREADS < p.count) use(first + i * RECODE_THREADS, items[i]);
}

template <class T> __global__ void encode_keys(RecodeParameters p) {
  await_last_kernel();
  each_element<T>(p, [&](int64 i, T x) {
    static_cast<typename Coding<T>::Key *>(p.to)[i] = Coding<T>::encode(x);
    if (p.indices) p.indices[i] = unsigned(i);
  });
}

template <class T> __global__ void decode_keys(RecodeParameters p) {
  await_last_kernel();
  typedef typename Coding<T>::Key Key;
  each_element<Key>(p,
                    [&](int64 i, Key key) { static_cast<T *>(p.to)[i] = Coding<T>::decode(key); });
}

template <class Index> __global__ void decode_positions(RecodeParameters p) {
  await_last_kernel();
  each_element<Index>(p,
                      [&](int64 i, Index index) { static_cast<int64 *>(p.to)[i] = index + 1ll; });
}

} // namespace gpulua
