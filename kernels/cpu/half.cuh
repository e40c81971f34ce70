// A 16-bit float type and its pair, under the names that the including header gives. Each operation
// computes in a wider type and rounds once. Read once for each type, so it has no guard.
#include "cpu/half_bits.cuh"

#define __H GPULUA_HALF
#define __H2 GPULUA_PAIR

struct alignas(2) GPULUA_RAW {
  unsigned short x;
};

struct alignas(2) __H {
  __H() = default;
  constexpr __H(GPULUA_RAW __raw) : __x(__raw.x) {}
  __H(double __a, __gpulua::Rounding __rounding = __gpulua::rn)
      : __x(__gpulua_to_half<GPULUA_FRACTION_BITS>(__a, __rounding)) {}
  __H(float __a) : __H((double)__a) {}
  template <class __Integer, class = decltype(__Integer() >> 1)>
  __H(__Integer __a) : __H(__gpulua_sticky_double(__a)) {}

  operator float() const { return __gpulua_from_half<GPULUA_FRACTION_BITS>(__x); }
  operator GPULUA_RAW() const { return {__x}; }

protected:
  unsigned short __x;
};

struct alignas(4) __H2 {
  __H x, y;
  __H2() = default;
  constexpr __H2(__H __a, __H __b) : x(__a), y(__b) {}
};

inline unsigned short GPULUA_NAME(__, _as_ushort)(__H __a) {
  return __builtin_bit_cast(short, __a);
}
inline short GPULUA_NAME(__, _as_short)(__H __a) { return __builtin_bit_cast(short, __a); }
inline __H GPULUA_NAME(__ushort_as_, )(unsigned short __a) { return GPULUA_RAW{__a}; }
inline __H GPULUA_NAME(__short_as_, )(short __a) { return GPULUA_RAW{(unsigned short)__a}; }
inline float GPULUA_NAME(__, 2float)(__H __a) { return __a; }
inline __H GPULUA_NAME(__float2, )(float __a) { return __a; }
inline __H GPULUA_NAME(__double2, )(double __a) { return __a; }

#define GPULUA_INTEGER_CASTS(name, Integer, rounding)                                              \
  inline Integer GPULUA_NAME(__, 2##name##_##rounding)(__H __a) {                                  \
    return __gpulua::to_integer<Integer>((float)__a, __gpulua::rounding);                          \
  }                                                                                                \
  inline __H GPULUA_NAME(__##name##2, _##rounding)(Integer __a) {                                  \
    return {__gpulua_sticky_double(__a), __gpulua::rounding};                                      \
  }
#define GPULUA_CASTS(rounding)                                                                     \
  inline __H GPULUA_NAME(__float2, _##rounding)(float __a) { return {__a, __gpulua::rounding}; }   \
  GPULUA_INTEGER_CASTS(short, short, rounding)                                                     \
  GPULUA_INTEGER_CASTS(ushort, unsigned short, rounding)                                           \
  GPULUA_INTEGER_CASTS(int, int, rounding)                                                         \
  GPULUA_INTEGER_CASTS(uint, unsigned, rounding)                                                   \
  GPULUA_INTEGER_CASTS(ll, long long, rounding)                                                    \
  GPULUA_INTEGER_CASTS(ull, unsigned long long, rounding)
GPULUA_CASTS(rn)
GPULUA_CASTS(rz)
GPULUA_CASTS(ru)
GPULUA_CASTS(rd)

inline __H2 GPULUA_PAIR_NAME(make_, )(__H __a, __H __b) { return {__a, __b}; }
inline __H2 GPULUA_PAIR_NAME(__halves2, )(__H __a, __H __b) { return {__a, __b}; }
inline __H2 GPULUA_PAIR_NAME(__floats2, _rn)(float __a, float __b) { return {__a, __b}; }
inline __H2 GPULUA_PAIR_NAME(__float2, _rn)(float __a) { return {__a, __a}; }
inline __H2 GPULUA_PAIR_NAME(__float22, _rn)(float2 __a) { return {__a.x, __a.y}; }
inline float2 GPULUA_PAIR_NAME(__, 2float2)(__H2 __a) { return {__a.x, __a.y}; }
inline __H2 GPULUA_PAIR_NAME(__low2, )(__H2 __a) { return {__a.x, __a.x}; }
inline __H2 GPULUA_PAIR_NAME(__high2, )(__H2 __a) { return {__a.y, __a.y}; }
inline __H2 GPULUA_PAIR_NAME(__lows2, )(__H2 __a, __H2 __b) { return {__a.x, __b.x}; }
inline __H2 GPULUA_PAIR_NAME(__highs2, )(__H2 __a, __H2 __b) { return {__a.y, __b.y}; }
inline __H GPULUA_NAME(__low2, )(__H2 __a) { return __a.x; }
inline __H GPULUA_NAME(__high2, )(__H2 __a) { return __a.y; }
inline float __low2float(__H2 __a) { return __a.x; }
inline float __high2float(__H2 __a) { return __a.y; }
inline __H2 __lowhigh2highlow(__H2 __a) { return {__a.y, __a.x}; }

// clang-format off
// Each defines a function of halves, and its form for pairs.
#define GPULUA_UNARY(name, pair_name, result)                                                      \
  inline __H name(__H __a) { return result; }                                                      \
  inline __H2 pair_name(__H2 __a) { return {name(__a.x), name(__a.y)}; }
#define GPULUA_BINARY(name, pair_name, result)                                                     \
  inline __H name(__H __a, __H __b) { return result; }                                             \
  inline __H2 pair_name(__H2 __a, __H2 __b) { return {name(__a.x, __b.x), name(__a.y, __b.y)}; }
#define GPULUA_TERNARY(name, pair_name, result)                                                    \
  inline __H name(__H __a, __H __b, __H __c) { return result; }                                    \
  inline __H2 pair_name(__H2 __a, __H2 __b, __H2 __c) {                                            \
    return {name(__a.x, __b.x, __c.x), name(__a.y, __b.y, __c.y)};                                 \
  }

#define GPULUA_COMPARISON(name, op)                                                                \
  inline bool operator op(__H __a, __H __b) { return (float)__a op (float)__b; }                   \
  inline bool __h##name(__H __a, __H __b) { return __a op __b && !__gpulua_unordered(__a, __b); }  \
  inline bool __h##name##u(__H __a, __H __b) { return __a op __b || __gpulua_unordered(__a, __b); }\
  GPULUA_PAIR_COMPARISON(name)                                                                     \
  GPULUA_PAIR_COMPARISON(name##u)
#define GPULUA_PAIR_COMPARISON(name)                                                               \
  inline __H2 __h##name##2(__H2 __a, __H2 __b) {                                                   \
    return {(float)__h##name(__a.x, __b.x), (float)__h##name(__a.y, __b.y)};                       \
  }                                                                                                \
  inline bool __hb##name##2(__H2 __a, __H2 __b) {                                                  \
    return __h##name(__a.x, __b.x) && __h##name(__a.y, __b.y);                                     \
  }
inline bool __hisnan(__H __a) { return __builtin_isnan((float)__a); }
inline int __hisinf(__H __a) { return __builtin_isinf_sign((float)__a); }
inline __H2 __hisnan2(__H2 __a) { return {(float)__hisnan(__a.x), (float)__hisnan(__a.y)}; }
inline bool __gpulua_unordered(__H __a, __H __b) { return __hisnan(__a) || __hisnan(__b); }
GPULUA_COMPARISON(eq, ==)
GPULUA_COMPARISON(ne, !=)
GPULUA_COMPARISON(lt, <)
GPULUA_COMPARISON(le, <=)
GPULUA_COMPARISON(gt, >)
GPULUA_COMPARISON(ge, >=)
inline bool operator==(__H2 __a, __H2 __b) { return __hbeq2(__a, __b); }
inline bool operator!=(__H2 __a, __H2 __b) { return __hbneu2(__a, __b); }
inline bool operator<(__H2 __a, __H2 __b) { return __hblt2(__a, __b); }
inline bool operator<=(__H2 __a, __H2 __b) { return __hble2(__a, __b); }
inline bool operator>(__H2 __a, __H2 __b) { return __hbgt2(__a, __b); }
inline bool operator>=(__H2 __a, __H2 __b) { return __hbge2(__a, __b); }

#define GPULUA_OPERATOR(op)                                                                        \
  GPULUA_BINARY(operator op, operator op, (double)(float)__a op (float)__b)                        \
  inline __H &operator op##=(__H &__a, __H __b) { return __a = __a op __b; }                       \
  inline __H2 &operator op##=(__H2 &__a, __H2 __b) { return __a = __a op __b; }
#define GPULUA_ARITHMETIC(name, op)                                                                \
  GPULUA_OPERATOR(op)                                                                              \
  GPULUA_BINARY(name, name##2, __a op __b)                                                         \
  GPULUA_BINARY(name##_rn, name##2_rn, __a op __b)                                                 \
  GPULUA_BINARY(name##_sat, name##2_sat, __saturatef(__a op __b))
GPULUA_ARITHMETIC(__hadd, +)
GPULUA_ARITHMETIC(__hsub, -)
GPULUA_ARITHMETIC(__hmul, *)
GPULUA_OPERATOR(/)
GPULUA_BINARY(__hdiv, __h2div, __a / __b)
GPULUA_UNARY(operator+, operator+, __a)
GPULUA_UNARY(operator-, operator-, -(float)__a)
GPULUA_UNARY(__hneg, __hneg2, -__a)
GPULUA_UNARY(__habs, __habs2, fabsf(__a))
inline __H &operator++(__H &__a) { return __a += __H(1.0f); }
inline __H &operator--(__H &__a) { return __a -= __H(1.0f); }
inline __H operator++(__H &__a, int) {
  __H __old = __a;
  ++__a;
  return __old;
}
inline __H operator--(__H &__a, int) {
  __H __old = __a;
  --__a;
  return __old;
}

GPULUA_BINARY(__hmax, __hmax2, max((float)__a, (float)__b))
GPULUA_BINARY(__hmin, __hmin2, min((float)__a, (float)__b))
GPULUA_BINARY(__hmax_nan, __hmax2_nan, __gpulua_unordered(__a, __b) ? __a + __b : __hmax(__a, __b))
GPULUA_BINARY(__hmin_nan, __hmin2_nan, __gpulua_unordered(__a, __b) ? __a + __b : __hmin(__a, __b))
GPULUA_TERNARY(__hfma, __hfma2, (double)(float)__a * (float)__b + (float)__c)
GPULUA_TERNARY(__hfma_sat, __hfma2_sat, __saturatef(__hfma(__a, __b, __c)))
GPULUA_TERNARY(__hfma_relu, __hfma2_relu, __hmax_nan(__hfma(__a, __b, __c), __H(0.0f)))

#define GPULUA_FUNCTION(name) GPULUA_UNARY(h##name, h2##name, name##f(__a))
GPULUA_FUNCTION(ceil)
GPULUA_FUNCTION(cos)
GPULUA_FUNCTION(exp)
GPULUA_FUNCTION(exp10)
GPULUA_FUNCTION(exp2)
GPULUA_FUNCTION(floor)
GPULUA_FUNCTION(log)
GPULUA_FUNCTION(log10)
GPULUA_FUNCTION(log2)
GPULUA_FUNCTION(rint)
GPULUA_FUNCTION(rsqrt)
GPULUA_FUNCTION(sin)
GPULUA_FUNCTION(sqrt)
GPULUA_FUNCTION(tanh)
GPULUA_FUNCTION(trunc)
GPULUA_UNARY(hrcp, h2rcp, 1 / (float)__a)

inline __H atomicAdd(__H *__address, __H __a) {
  __H __old = __gpulua::atomic_load(__address);
  while (!__gpulua::replace(__address, __old, __old + __a)) continue;
  return __old;
}
inline __H2 atomicAdd(__H2 *__address, __H2 __a) {
  return {atomicAdd(&__address->x, __a.x), atomicAdd(&__address->y, __a.y)};
}

// clang-format on
#undef GPULUA_FUNCTION
#undef GPULUA_ARITHMETIC
#undef GPULUA_OPERATOR
#undef GPULUA_PAIR_COMPARISON
#undef GPULUA_COMPARISON
#undef GPULUA_TERNARY
#undef GPULUA_BINARY
#undef GPULUA_UNARY
#undef GPULUA_CASTS
#undef GPULUA_INTEGER_CASTS
#undef GPULUA_FRACTION_BITS
#undef GPULUA_PAIR_NAME
#undef GPULUA_NAME
#undef GPULUA_RAW
#undef GPULUA_PAIR
#undef GPULUA_HALF
#undef __H2
#undef __H
