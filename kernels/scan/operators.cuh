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

struct RunningSum {
  static Total identity() { return -Total(0); } // adding +0 would turn -0 into +0
  static Total join(Total a, Total b) { return a + b; }
};

struct RunningProduct {
  static Total identity() { return 1; }
  static Total join(Total a, Total b) { return a * b; }
};

} // namespace gpulua
