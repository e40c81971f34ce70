// The operations of math.cuh that choose the lesser or the greater.
#pragma once

namespace gpulua {

// NaN wins.
#ifdef GPULUA_CPU // where branches would keep a loop from being vectorised
template <class T> T op_minimum(T a, T b) {
  T least = a < b ? a : b;
  return a != a ? a : least;
}
template <class T> T op_maximum(T a, T b) {
  T greatest = a > b ? a : b;
  return a != a ? a : greatest;
}
#else
template <class T> T op_minimum(T a, T b) { return a < b || a != a ? a : b; }
template <class T> T op_maximum(T a, T b) { return a > b || a != a ? a : b; }
#endif
template <class T> T op_clip(T x, T low, T high) { return op_minimum(op_maximum(x, low), high); }

} // namespace gpulua
