// Lua's rules for numbers, for the code that lua/gpulua/compiler writes.
#pragma once

#include "complex_math.cuh"

namespace gpulua::lua {

using gpulua::cast;
using gpulua::widen;

__forceinline__ bool unlikely(bool condition) { return __builtin_expect(condition, 0); }

// A vectorized function's failed check. Its kernel may have barriers, so the thread goes on.
template <class Result> Result report(const FaultLink &link, int site, int64 first, int64 second) {
  report_fault(link, FAULT_LUA, first, second, -1, site);
  return Result();
}

template <class Float> Float infinity() { return Traits<Float>::highest(); }
template <class Float> Float not_a_number() { return __uint_as_float(0x7fc00000); }

// ---- Integers, as int or long long

template <class Integer> auto bits(Integer x) { return wrapping(x); }

// A float's are Lua's own, which differ from NumPy's.
template <class T> T floor_divide(T a, T b) {
  if constexpr (Traits<T>::is_float)
    return op_floor(a / b);
  else
    return op_floor_divide(a, b);
}

template <class T> T modulo(T a, T b) {
  if constexpr (Traits<T>::is_float) {
    T rest = truncated_remainder(a, b);
    return (rest > 0 ? b < 0 : rest < 0 && b > 0) ? rest + b : rest;
  } else {
    return op_remainder(a, b);
  }
}

// A negative count shifts the other way, and both ways fill with zeros.
inline int64 shift_left(int64 x, int64 count) {
  if (count <= -64 || count >= 64) return 0;
  return count < 0 ? bits(x) >> -count : bits(x) << count;
}
inline int64 shift_right(int64 x, int64 count) { return shift_left(x, -bits(count)); }

// Whether a `for` loop that has not passed its limit has room for another step.
template <class Integer> bool has_next(Integer at, Integer limit, Integer step) {
  return step > 0 ? bits(limit) - bits(at) >= bits(step) : bits(at) - bits(limit) >= -bits(step);
}

// ---- Floats

template <class Float> bool fits_integer(Float x) {
  return x >= Float(-0x1p63) && x < Float(0x1p63);
}
template <class Float> bool is_whole(Float x) { return op_floor(x) == x && fits_integer(x); }

template <class Float> Float fraction(Float x) { return x == op_trunc(x) ? 0 : x - op_trunc(x); }

template <class Float> int64 loop_limit(Float limit, bool rises) {
  return cast<int64>(rises ? op_floor(limit) : op_ceil(limit));
}

// Has the sign of a - b, exactly, or is NaN.
inline double order(int64 a, double b) {
  if (!fits_integer(b)) return -b;
  int64 whole = int64(op_floor(b));
  return a < whole ? -1 : a > whole ? 1 : op_floor(b) - b;
}
inline double order(double a, int64 b) { return -order(b, a); }

template <class Float> Float square(Float x) { return x * x; }
template <class Float> Float cube(Float x) { return x * x * x; }
template <class Float> Float power_half(Float x) {
  return x == -infinity<Float>() ? -x : op_sqrt(x + 0);
}

// A GPU's pow may be two units out, and 2 ^ k is often an index.
template <class Float> Float power(Float base, Float exponent) {
  Float result = op_power(base, exponent);
  bool is_integer = exponent >= 0 && op_floor(exponent) == exponent && op_floor(base) == base;
  return is_integer ? op_round(result) : result;
}

template <class Float> Float logarithm(Float x, Float base) {
  return base == 2 ? op_log2(x) : base == 10 ? op_log10(x) : op_log(x) / op_log(base);
}

// What Lua puts after "%.14g", so that a float never looks like an integer.
inline const char *float_suffix(double x) {
  if (!(op_abs(x) < 99999999999999.5)) return "";
  double whole = op_round(x), unit = 0.5e-14;
  for (double size = 1; size <= op_abs(x); size *= 10) unit *= 10;
  return (whole == 0 ? x == 0 : op_abs(x - whole) < unit) ? ".0" : "";
}

// ---- Memory

template <class T> T field(const char *row, int offset) { return *(const T *)(row + offset); }

// Reads an element, and with it those of a strided loop's next three turns. `position` tells
// whether a turn was skipped, and `following` is how many elements come after it.
template <class T, class Count> struct Batch {
  T next[3];
  Count expected = 0;
  int left = 0;

  __forceinline__ void restart() { left = 0; }

  __forceinline__ T read(const T *element, Count position, Count stride, Count following) {
    T value;
    if (left > 0 && position == expected) {
      value = next[0], next[0] = next[1], next[1] = next[2];
      left--;
    } else {
      value = *element;
      for (unsigned i = 1; i <= 3; i++)
        if (i * bits(stride) <= bits(following)) next[i - 1] = element[i * bits(stride)];
      left = 3;
    }
    expected = position + stride;
    return value;
  }
};

template <class T> void fill(T *elements, int count, T value) {
  for (int i = 0; i < count; i++) elements[i] = value;
}

} // namespace gpulua::lua
