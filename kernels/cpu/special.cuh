// CUDA's functions that the C library lacks, and the Bessel functions. Computed in double.
#pragma once

extern "C" {
double j0(double) noexcept, j1(double) noexcept, jn(int, double) noexcept;
double y0(double) noexcept, y1(double) noexcept, yn(int, double) noexcept;
float j0f(float) noexcept, j1f(float) noexcept, jnf(int, float) noexcept;
float y0f(float) noexcept, y1f(float) noexcept, ynf(int, float) noexcept;
}

namespace __gpulua {
constexpr double pi = 3.14159265358979323846, root_pi = 1.77245385090551602730;
constexpr double root_two = 1.41421356237309504880;

// Reducing before multiplying by pi keeps whole and half turns exact.
inline double sin_half_turns(double x, int extra_quarters) {
  double turn = fmod(x, 2.0), quarters = rint(2 * turn), angle = pi * (turn - quarters / 2);
  if (turn != turn) return turn;
  int quadrant = ((int)quarters + extra_quarters) & 3;
  double value = quadrant % 2 ? cos(angle) : sin(angle);
  if (value == 0) return extra_quarters ? 0.0 : copysign(0.0, x);
  return quadrant >= 2 ? -value : value;
}

// The modified Bessel function's power series, whose terms all have one sign.
inline double bessel_i(int order, double x) {
  double term = order ? x / 2 : 1, sum = term;
  for (int k = 1; fabs(term) > fabs(sum) * 1e-17; k++) {
    term *= x * x / (4.0 * k * (k + order));
    sum += term;
  }
  return x != x ? x : sum;
}
} // namespace __gpulua

inline double sinpi(double x) { return __gpulua::sin_half_turns(x, 0); }
inline double cospi(double x) { return __gpulua::sin_half_turns(x, 1); }
inline double rcbrt(double x) { return 1 / cbrt(x); }
inline double cyl_bessel_i0(double x) { return __gpulua::bessel_i(0, x); }
inline double cyl_bessel_i1(double x) { return __gpulua::bessel_i(1, x); }
inline double normcdf(double x) { return erfc(-x / __gpulua::root_two) / 2; }

inline double erfcx(double x) {
  if (x < -27) return __builtin_inf();
  if (x < 25) return exp(x * x) * (1 + fma(x, x, -x * x)) * erfc(x);
  double term = 1, sum = 1;
  for (int k = 1; k < 8; k++) sum += term *= (0.5 - k) / (x * x);
  return sum / (x * __gpulua::root_pi);
}

// Newton's method on log erfc, which is concave, so that it converges from any start.
inline double erfcinv(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? __builtin_inf() : y == 2 ? -__builtin_inf() : nan("");
  double tail = y > 1 ? 2 - y : y, x = sqrt(-log(tail));
  for (int step = 0; step < 8; step++) {
    double scaled = erfcx(x);
    x += (log(scaled) - x * x - log(tail)) * scaled * __gpulua::root_pi / 2;
  }
  // Near 1 the logarithm has lost digits, which erf still has.
  if (tail > 0.5) x -= (erf(x) - (1 - tail)) * exp(x * x) * __gpulua::root_pi / 2;
  return y > 1 ? -x : x;
}

inline double erfinv(double y) {
  if (fabs(y) < 1e-9) return y * __gpulua::root_pi / 2;
  double x = erfcinv(1 - fabs(y));
  if (fabs(y) < 0.5) x -= (erf(x) - fabs(y)) * exp(x * x) * __gpulua::root_pi / 2;
  return copysign(x, y);
}

inline double normcdfinv(double p) { return -__gpulua::root_two * erfcinv(2 * p); }

#define GPULUA_FLOAT_FORMS(name)                                                                   \
  inline float name##f(float x) { return (float)name((double)x); }                                 \
  inline float name(float x) { return name##f(x); }
GPULUA_FLOAT_FORMS(sinpi)
GPULUA_FLOAT_FORMS(cospi)
GPULUA_FLOAT_FORMS(rcbrt)
GPULUA_FLOAT_FORMS(cyl_bessel_i0)
GPULUA_FLOAT_FORMS(cyl_bessel_i1)
GPULUA_FLOAT_FORMS(normcdf)
GPULUA_FLOAT_FORMS(normcdfinv)
GPULUA_FLOAT_FORMS(erfcx)
GPULUA_FLOAT_FORMS(erfcinv)
GPULUA_FLOAT_FORMS(erfinv)
#undef GPULUA_FLOAT_FORMS

#define GPULUA_NORMS(T, f)                                                                         \
  inline void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi(x), *cosine = cospi(x); }       \
  inline T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                                         \
  inline T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }                              \
  inline T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }               \
  inline T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                            \
  inline T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }                    \
  inline T norm##f(int count, const T *values) {                                                   \
    double length = 0;                                                                             \
    for (int i = 0; i < count; i++) length = hypot(length, (double)values[i]);                     \
    return (T)length;                                                                              \
  }                                                                                                \
  inline T rnorm##f(int count, const T *values) { return 1 / norm##f(count, values); }
GPULUA_NORMS(double, )
GPULUA_NORMS(float, f)
#undef GPULUA_NORMS
inline void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
