// The elementwise operations on complex numbers. Branch cuts follow the sign of zero, and
// infinities and NaN give what C's Annex G asks for. Nothing overflows on the way to a result that
// fits. The formulas for sqrt, tanh and the inverse functions are from W. Kahan, "Branch Cuts for
// Complex Elementary Functions" (1987).
#pragma once

#include "math.cuh"

namespace gpulua {

constexpr double PI = 3.141592653589793, LN2 = 0.6931471805599453, LN10 = 2.302585092994046;

template <class T> Complex<T> op_complex(T re, T im) { return {re, im}; }
template <class T> T op_real(Complex<T> z) { return z.re; }
template <class T> T op_imag(Complex<T> z) { return z.im; }
template <class T> Complex<T> op_conj(Complex<T> z) { return {z.re, -z.im}; }
template <class T> T op_abs(Complex<T> z) { return op_hypot(z.re, z.im); }
template <class T> Complex<T> op_round(Complex<T> z) { return {op_round(z.re), op_round(z.im)}; }
template <class T> bool op_isinf(Complex<T> z) { return op_isinf(z.re) || op_isinf(z.im); }
template <class T> bool op_isfinite(Complex<T> z) { return op_isfinite(z.re) && op_isfinite(z.im); }

template <class T> Complex<T> scaled(Complex<T> z, T factor) {
  return {z.re * factor, z.im * factor};
}
template <class T> Complex<T> swapped(Complex<T> z) { return {z.im, z.re}; }

// Ignores a NaN beside a number.
template <class T> T larger_part(Complex<T> z) { return library_max(op_abs(z.re), op_abs(z.im)); }

// Sums of squares are safe between these, and one over the other is a square.
constexpr float SMALL_PART = 0x1p-60f, LARGE_PART = 0x1p60f;

// The power of four that takes a number clear of overflow and of the subnormals.
template <class T> T safe_scale(Complex<T> z) {
  T size = larger_part(z);
  return size > LARGE_PART ? SMALL_PART : size < SMALL_PART ? LARGE_PART : 1;
}

template <class T> Complex<T> op_sign(Complex<T> z) {
  if (op_isinf(z.re) != op_isinf(z.im))
    return op_isinf(z.re) ? Complex<T>(op_sign(z.re), 0) : Complex<T>(0, op_sign(z.im));
  z = scaled(z, safe_scale(z));
  T size = op_abs(z);
  return size == 0 ? Complex<T>(0) : Complex<T>(z.re / size, z.im / size);
}

template <class T> Complex<T> op_sqrt(Complex<T> z) {
  if (op_isinf(z.im)) return {op_abs(z.im), z.im};
  if (z == 0) return {0, z.im};
  T scale = safe_scale(z);
  Complex<T> safe = scaled(z, scale);
  T root = op_sqrt((op_abs(safe.re) + op_abs(safe)) / 2) / op_sqrt(scale);
  T other = op_abs(z.im) / (2 * root);
  if (op_isinf(z.re)) root = op_abs(z.re);
  if (z.re < 0) return {other, op_copysign(root, z.im)};
  return {root, op_copysign(other, z.im)};
}

template <class T> Complex<T> op_rsqrt(Complex<T> z) { return 1 / op_sqrt(z); }

// ---- Exponentials and logarithms

template <class T> Complex<T> on_unit_circle(T angle) {
  Complex<T> z;
  library_sincos(angle, &z.im, &z.re);
  return z;
}

// Past this, e^-x is nothing beside e^x.
constexpr float LARGE_EXPONENT = 22;

// z e^x times a factor, where e^x alone may overflow.
template <class T> Complex<T> times_exp(Complex<T> z, T x, T factor = 1) {
  if (!(x > 80)) return scaled(z, op_exp(x) * factor);
  T root = op_exp(x / 4);
  return scaled(scaled(scaled(scaled(z, root * factor), root), root), root);
}

template <class T> Complex<T> op_exp(Complex<T> z) {
  if (z.im == 0) return {op_exp(z.re), z.im};
  if (op_isinf(z.re) && !op_isfinite(z.im))
    return z.re < 0 ? Complex<T>(0, op_copysign(T(0), z.im)) : Complex<T>(z.re, z.im - z.im);
  return times_exp(on_unit_circle(z.im), z.re);
}

template <class T> Complex<T> op_expm1(Complex<T> z) {
  if (!(op_abs(z.re) < 1)) return op_exp(z) - 1;
  Complex<T> turn = on_unit_circle(z.im);
  T half_sine = op_sin(z.im / 2);
  return {op_expm1(z.re) * turn.re - 2 * half_sine * half_sine, op_exp(z.re) * turn.im};
}

template <class T> T log_abs(Complex<T> z) {
  T large = larger_part(z), small = op_minimum(op_abs(z.re), op_abs(z.im));
  if (large > T(0.5) && large < 2) return op_log1p((large - 1) * (large + 1) + small * small) / 2;
  T scale = safe_scale(z);
  return op_log(op_abs(scaled(z, scale))) - (scale > 1 ? 60 : scale < 1 ? -60 : 0) * T(LN2);
}

template <class T> Complex<T> op_log(Complex<T> z) { return {log_abs(z), op_atan2(z.im, z.re)}; }
template <class T> Complex<T> op_log2(Complex<T> z) { return scaled(op_log(z), T(1 / LN2)); }
template <class T> Complex<T> op_log10(Complex<T> z) { return scaled(op_log(z), T(1 / LN10)); }

template <class T> Complex<T> op_log1p(Complex<T> z) {
  Complex<T> log = op_log(Complex<T>(1 + z.re, z.im));
  if (larger_part(z) < T(0.5)) log.re = op_log1p(z.re * (2 + z.re) + z.im * z.im) / 2;
  return log;
}

// Small whole powers are products, as in NumPy, so that i^2 is exactly -1.
template <class T> Complex<T> op_power(Complex<T> base, Complex<T> exponent) {
  if (exponent == 0) return 1;
  if (base == 0) return exponent.re > 0 ? Complex<T>(0) : base / base;
  if (exponent.im != 0 || !(op_abs(exponent.re) < 100) || exponent.re != op_round(exponent.re))
    return op_exp(exponent * op_log(base));
  int rest = int(op_abs(exponent.re));
  for (; rest % 2 == 0; rest /= 2) base = base * base;
  Complex<T> power = base;
  while (rest /= 2) {
    base = base * base;
    if (rest % 2) power = power * base;
  }
  return exponent.re < 0 ? 1 / power : power;
}

// ---- Hyperbolic and circular functions

// {cosh x cos y, sinh x sin y}, or with the two hyperbolic factors exchanged.
template <bool IS_SINH, class T> Complex<T> hyperbolic(Complex<T> z) {
  T x = z.re, y = z.im, sign = op_copysign(T(1), x);
  Complex<T> turn = on_unit_circle(y), result;
  Complex<T> factors =
      op_abs(x) > LARGE_EXPONENT ? Complex<T>(1, sign) : Complex<T>(op_cosh(x), op_sinh(x));
  if (IS_SINH) factors = swapped(factors);
  result = {factors.re * turn.re, factors.im * turn.im};
  if (op_abs(x) > LARGE_EXPONENT) result = times_exp(result, op_abs(x), T(0.5));
  // A factor that is exactly zero wins over an infinite or undefined one.
  if (y == 0) result.im = IS_SINH ? y : sign * y;
  if (x == 0 && !op_isfinite(y)) (IS_SINH ? result.re : result.im) = 0;
  if (op_isinf(x) && !op_isfinite(y)) result.re = op_abs(x);
  return result;
}

template <class T> Complex<T> op_sinh(Complex<T> z) { return hyperbolic<true>(z); }
template <class T> Complex<T> op_cosh(Complex<T> z) { return hyperbolic<false>(z); }

template <class T> Complex<T> op_tanh(Complex<T> z) {
  T x = z.re, y = z.im;
  if (y == 0) return {op_tanh(x), y};
  if (op_abs(x) > LARGE_EXPONENT && (op_isfinite(y) || op_isinf(x))) {
    Complex<T> turn = on_unit_circle(op_isfinite(y) ? y : op_copysign(T(0), y));
    return {op_copysign(T(1), x), 4 * turn.re * turn.im * op_exp(-2 * op_abs(x))};
  }
  T t = op_tan(y), beta = 1 + t * t, s = op_sinh(x), divisor = 1 + beta * s * s;
  return {x == 0 ? x : beta * op_sqrt(1 + s * s) * s / divisor, t / divisor};
}

template <class T> Complex<T> op_sin(Complex<T> z) { return swapped(op_sinh(swapped(z))); }
template <class T> Complex<T> op_cos(Complex<T> z) { return op_cosh(Complex<T>(-z.im, z.re)); }
template <class T> Complex<T> op_tan(Complex<T> z) { return swapped(op_tanh(swapped(z))); }

// ---- Their inverses

// Past this, 1 is nothing beside z squared.
constexpr float FAR_FROM_ONE = 0x1p30f;

template <class T> Complex<T> op_asin(Complex<T> z) {
  if (larger_part(z) > FAR_FROM_ONE)
    return {op_atan2(z.re, op_abs(z.im)), op_copysign(log_abs(z) + T(LN2), z.im)};
  Complex<T> a = op_sqrt(Complex<T>(1 - z.re, -z.im)), b = op_sqrt(Complex<T>(1 + z.re, z.im));
  return {z.re == 0 ? z.re : op_atan2(z.re, a.re * b.re - a.im * b.im),
          op_asinh(a.re * b.im - a.im * b.re)};
}

template <class T> Complex<T> op_acos(Complex<T> z) {
  if (larger_part(z) > FAR_FROM_ONE)
    return {op_atan2(op_abs(z.im), z.re), -op_copysign(log_abs(z) + T(LN2), z.im)};
  Complex<T> a = op_sqrt(Complex<T>(1 - z.re, -z.im)), b = op_sqrt(Complex<T>(1 + z.re, z.im));
  return {z.re == 0 ? T(PI / 2) : 2 * op_atan2(a.re, b.re), op_asinh(b.re * a.im - b.im * a.re)};
}

template <class T> Complex<T> op_acosh(Complex<T> z) {
  Complex<T> angle = op_acos(z);
  return {op_abs(angle.im), op_copysign(angle.re, z.im)};
}

template <class T> Complex<T> op_atanh(Complex<T> z) {
  T x = op_abs(z.re), y = op_abs(z.im), re, im;
  if (larger_part(z) > FAR_FROM_ONE) {
    T size = op_hypot(x / 2, y / 2);
    re = op_isinf(z) ? 0 : x / 4 / size / size;
    im = y == y && (x == x || op_isinf(y)) ? T(PI / 2) : x + y;
  } else if (x == 1) {
    re = op_log(4 + y * y) / 4 - op_log(y) / 2;
    im = y == 0 ? 0 : op_atan2(T(2), -y) / 2;
  } else {
    re = x == 0 ? 0 : op_log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    im = op_atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
  }
  return {op_copysign(re, z.re), op_copysign(im, z.im)};
}

template <class T> Complex<T> op_asinh(Complex<T> z) { return swapped(op_asin(swapped(z))); }
template <class T> Complex<T> op_atan(Complex<T> z) { return swapped(op_atanh(swapped(z))); }

} // namespace gpulua
