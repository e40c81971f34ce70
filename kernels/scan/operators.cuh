// What a scan accumulates.
#pragma once

#include "element.cuh"

namespace gpulua {

// Integers of either sign accumulate unsigned, where overflow wraps.
template <class T, bool = Traits<T>::is_float> struct Accumulation {
  typedef typename Traits<T>::Wide Total;
  typedef T Stored;
};
template <class T> struct Accumulation<T, false> {
  typedef uint64 Total;
  typedef uint64 Stored;
};

typedef Accumulation<Source::Value>::Total Total;
typedef Accumulation<Source::Value>::Stored Stored;

// A warp shuffle of any total, given one of numbers.
template <class T, class Shuffle> T shuffle_total(T total, Shuffle shuffle) {
  if constexpr (is_complex<T>)
    return {shuffle(total.re), shuffle(total.im)};
  else
    return shuffle(total);
}
inline Total shuffle_up(Total total, unsigned distance) {
  return shuffle_total(total, [=](auto part) { return __shfl_up_sync(~0u, part, distance); });
}
inline Total shuffle_across(Total total, int distance) {
  return shuffle_total(total, [=](auto part) { return __shfl_xor_sync(~0u, part, distance); });
}

// An operator lifts each element to a total, joins totals in order, and lowers a total to a result.
struct Unmarked {
  static Total lift(Total element) { return element; }
  static Total lower(Total total) { return total; }
};

struct RunningSum : Unmarked {
  static Total identity() { return -Total(0); } // adding +0 would turn -0 into +0
  static Total join(Total a, Total b) { return a + b; }
};

template <class T, bool = Traits<T>::is_float && !is_complex<T>> struct Multiplying : Unmarked {
  static T identity() { return 1; }
  static T join(T a, T b) { return a * b; }
};

inline unsigned bits_of(float x) { return bit_cast<unsigned>(x); }
inline uint64 bits_of(double x) { return bit_cast<uint64>(x); }

// A loop's product stays zero until it meets an infinite or NaN element, but a later group of
// finite elements can overflow by itself. To tell the two apart, a group that holds such an element
// is marked: its total is one of three NaNs that arithmetic never makes.
template <class T> struct Multiplying<T, true> {
  enum { POSITIVE_INFINITY, NEGATIVE_INFINITY, NOT_A_NUMBER, MARKS };
  typedef decltype(bits_of(T())) Bits;

  static T identity() { return 1; }
  static Bits mark_of(T total) { return ~bits_of(total); }

  static T lift(T element) {
    if (element - element == 0) return element;
    Bits mark = element > 0 ? POSITIVE_INFINITY : element < 0 ? NEGATIVE_INFINITY : NOT_A_NUMBER;
    return bit_cast<T>(Bits(~mark));
  }

  static T lower(T total) {
    if (mark_of(total) == POSITIVE_INFINITY) return Traits<T>::highest();
    return mark_of(total) == NEGATIVE_INFINITY ? Traits<T>::lowest() : total;
  }

  static __attribute__((noinline)) T join_exceptional(T a, T b) {
    if (mark_of(a) < MARKS || mark_of(b) < MARKS) return lift(lower(a) * lower(b));
    return a != 0 ? a * b : b < 0 ? -a : a;
  }

  static T join(T a, T b) {
    T product = a * b;
    return product == product ? product : join_exceptional(a, b);
  }
};

typedef Multiplying<Total> RunningProduct;

// For scanning totals, which have been lifted already.
template <class Operator> struct OfTotals : Operator {
  static Total lift(Total total) { return total; }
};

} // namespace gpulua
