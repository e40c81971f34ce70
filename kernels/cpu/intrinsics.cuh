// Bit tricks, loads with cache hints, casts, and arithmetic with a named rounding.
#pragma once

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
  x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
  x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
  return __builtin_bswap64((x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4);
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline int __mulhi(int x, int y) { return (long long)x * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned __int128)x * y >> 64;
}
inline int __mul24(int x, int y) { return (x * 256 >> 8) * (y * 256 >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
inline int __hadd(int x, int y) { return ((long long)x + y) >> 1; }
inline int __rhadd(int x, int y) { return ((long long)x + y + 1) >> 1; }
inline unsigned __uhadd(unsigned x, unsigned y) { return ((long long)x + y) >> 1; }
inline unsigned __urhadd(unsigned x, unsigned y) { return ((long long)x + y + 1) >> 1; }
inline unsigned __sad(int x, int y, unsigned sum) { return sum + (x > y ? x - y : y - x); }
inline unsigned __usad(unsigned x, unsigned y, unsigned sum) {
  return sum + (x > y ? x - y : y - x);
}
inline int __dp4a(int x, int y, int sum) {
  for (int at = 0; at < 32; at += 8) sum += (signed char)(x >> at) * (signed char)(y >> at);
  return sum;
}
inline unsigned __dp4a(unsigned x, unsigned y, unsigned sum) {
  for (int at = 0; at < 32; at += 8) sum += (x >> at & 255) * (y >> at & 255);
  return sum;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; i++) result |= (bytes >> (selectors >> 4 * i & 7) * 8 & 255) << 8 * i;
  return result;
}

template <class T> inline T __ldg(const T *address) { return *address; }
// Loads that bypass a cache are used to poll, so they must not be hoisted out of a loop.
template <class T> inline T __ldcv(const T *address) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return *address;
}
template <class T> inline void __stwb(T *address, __gpulua::same<T> value) { *address = value; }
#define __ldca __ldg
#define __ldcs __ldg
#define __ldlu __ldg
#define __ldcg __ldcv
#define __stcg __stwb
#define __stcs __stwb
#define __stwt __stwb

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return (int)__double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low);
}
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

namespace __gpulua {
// To nearest, towards zero, up and down, as the suffixes have it.
enum Rounding { rn, rz, ru, rd };

// Saturates. NaN gives what a GPU gives: 0, or the top bit alone where either type has 64.
template <class Integer, class Real> inline Integer to_integer(Real value, Rounding rounding) {
  constexpr Integer top_bit = Integer(1ULL << (8 * sizeof(Integer) - 1));
  if (value != value) return sizeof(Integer) == 8 || sizeof(Real) == 8 ? top_bit : 0;
  double x = value;
  constexpr bool is_signed = Integer(-1) < 0;
  constexpr Integer lowest = is_signed ? top_bit : 0;
  constexpr Integer highest = ~lowest;
  x = rounding == rn   ? __builtin_rint(x)
      : rounding == ru ? __builtin_ceil(x)
      : rounding == rd ? __builtin_floor(x)
                       : x;
  return x <= (double)lowest ? lowest : x >= (double)highest ? highest : (Integer)x;
}

// Moves the nearest value by one step, if `error`, the exact result less it, calls for that.
template <class Real> inline Real redirect(Real nearest, long double error, Rounding rounding) {
  bool up = error > 0 && (rounding == ru || (rounding == rz && nearest < 0));
  bool down = error < 0 && (rounding == rd || (rounding == rz && nearest > 0));
  if (!up && !down) return nearest;
  Real limit = up ? __builtin_inff() : -__builtin_inff();
  return sizeof(Real) == 4 ? __builtin_nextafterf(nearest, limit)
                           : __builtin_nextafter(nearest, limit);
}

template <class Real, class From> inline Real to_real(From x, Rounding rounding) {
  Real nearest = (Real)x;
  return rounding == rn ? nearest : redirect(nearest, (long double)x - nearest, rounding);
}
} // namespace __gpulua

#define GPULUA_CAST_AS(name, convert, To, From, rounding)                                          \
  inline To name##_##rounding(From x) { return __gpulua::convert<To>(x, __gpulua::rounding); }
#define GPULUA_CAST(name, convert, To, From)                                                       \
  GPULUA_CAST_AS(name, convert, To, From, rn)                                                      \
  GPULUA_CAST_AS(name, convert, To, From, rz)                                                      \
  GPULUA_CAST_AS(name, convert, To, From, ru)                                                      \
  GPULUA_CAST_AS(name, convert, To, From, rd)
#define GPULUA_CASTS(name, Integer)                                                                \
  GPULUA_CAST(__float2##name, to_integer, Integer, float)                                          \
  GPULUA_CAST(__double2##name, to_integer, Integer, double)                                        \
  GPULUA_CAST(__##name##2float, to_real, float, Integer)                                           \
  GPULUA_CAST(__##name##2double, to_real, double, Integer)
GPULUA_CASTS(int, int)
GPULUA_CASTS(uint, unsigned)
GPULUA_CASTS(ll, long long)
GPULUA_CASTS(ull, unsigned long long)
GPULUA_CAST(__double2float, to_real, float, double)
#undef GPULUA_CASTS
#undef GPULUA_CAST
#undef GPULUA_CAST_AS

#define GPULUA_ARITHMETIC(T, letter, f)                                                            \
  inline T __##letter##add_rn(T x, T y) { return x + y; }                                          \
  inline T __##letter##sub_rn(T x, T y) { return x - y; }                                          \
  inline T __##letter##mul_rn(T x, T y) { return x * y; }                                          \
  inline T __##letter##div_rn(T x, T y) { return x / y; }                                          \
  inline T __##letter##rcp_rn(T x) { return 1 / x; }                                               \
  inline T __##letter##sqrt_rn(T x) { return __builtin_sqrt##f(x); }                               \
  inline T __fma##f##_rn(T x, T y, T z) { return __builtin_fma##f(x, y, z); }
GPULUA_ARITHMETIC(float, f, f)
GPULUA_ARITHMETIC(double, d, )
#undef GPULUA_ARITHMETIC
inline float __frsqrt_rn(float x) { return (float)(1 / __builtin_sqrt(x)); }
