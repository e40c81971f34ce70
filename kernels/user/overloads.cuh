// Calls that are ambiguous among NVRTC's own overloads, although people write them all the time.
// They are templates, so that a user's function of the same name always comes first.
#pragma once

namespace gpulua {
template <bool> struct OnlyIf {};
template <> struct OnlyIf<true> { using type = void; };
} // namespace gpulua

// As in <cmath>, integers and mixed arguments count as doubles: sqrt(2), pow(x, 0.5), fmax(x, 0).
#define GPULUA_PROMOTE(name)                                                                       \
  template <class... T, class = typename gpulua::OnlyIf<(!__is_class(T) && ...)>::type>            \
  __device__ inline auto name(T... x)->decltype(::name(double(x)...)) {                            \
    return ::name(double(x)...);                                                                   \
  }
#define GPULUA_PROMOTE_4(a, b, c, d)                                                               \
  GPULUA_PROMOTE(a) GPULUA_PROMOTE(b) GPULUA_PROMOTE(c) GPULUA_PROMOTE(d)
GPULUA_PROMOTE_4(sin, cos, tan, atan2)
GPULUA_PROMOTE_4(asin, acos, atan, hypot)
GPULUA_PROMOTE_4(sinh, cosh, tanh, fma)
GPULUA_PROMOTE_4(asinh, acosh, atanh, pow)
GPULUA_PROMOTE_4(exp, exp2, exp10, expm1)
GPULUA_PROMOTE_4(log, log2, log10, log1p)
GPULUA_PROMOTE_4(sqrt, rsqrt, cbrt, fabs)
GPULUA_PROMOTE_4(erf, erfc, lgamma, tgamma)
GPULUA_PROMOTE_4(floor, ceil, trunc, round)
GPULUA_PROMOTE_4(rint, nearbyint, logb, ilogb)
GPULUA_PROMOTE_4(lrint, lround, llrint, llround)
GPULUA_PROMOTE_4(fmin, fmax, fdim, copysign)
GPULUA_PROMOTE(fmod)
GPULUA_PROMOTE(remainder)
GPULUA_PROMOTE(nextafter)
#undef GPULUA_PROMOTE_4
#undef GPULUA_PROMOTE

namespace gpulua {
// What min and max give for a size or index of ours, which is a long long, and another integer.
template <class... T> struct Extreme {};
template <class T> struct Extreme<long long, T> : Extreme<T, long long> {};
template <> struct Extreme<long long, long long> {};
template <> struct Extreme<int, long long> { using type = long long; };
template <> struct Extreme<unsigned, long long> { using type = long long; };
template <> struct Extreme<long, long long> { using type = long long; };
template <> struct Extreme<unsigned long, long long> { using type = unsigned long long; };
} // namespace gpulua

template <class... T, class Result = typename gpulua::Extreme<T...>::type>
__device__ inline Result min(T... x) {
  return min(Result(x)...);
}
template <class... T, class Result = typename gpulua::Extreme<T...>::type>
__device__ inline Result max(T... x) {
  return max(Result(x)...);
}
