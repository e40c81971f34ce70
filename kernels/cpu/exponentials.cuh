// exp and the logarithms of doubles, as straight code that GCC vectorises. libmvec's are up to
// three units out and miss powers of ten; these stay within one, and are exact at the powers of the
// base.
#pragma once

#include "element.cuh"

namespace gpulua::series {

constexpr double INFINITE = __builtin_inf(), UNDEFINED = __builtin_nan("");
// Adding it rounds a double to a whole number, which the low bits of the sum then hold.
constexpr double ROUNDER = 0x1.8p52;

// A number as the sum of two, of which the second is far the smaller.
struct Sum {
  double high, low;
};

constexpr Sum LN_2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
constexpr Sum LOG2_E = {0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56};
constexpr Sum LOG10_E = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};

inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
constexpr double exp_term(int n) { return n < 2 ? 1 : exp_term(n - 1) / n; }
constexpr double atanh_term(int n) { return 2.0 / (2 * n + 1); }

// The sum of term(n) x^(n - FIRST), for COUNT terms. Its two parts can be computed side by side.
template <double term(int), int FIRST, int COUNT, class Double> double polynomial(Double x) {
  if constexpr (COUNT == 1) {
    constexpr double TERM = term(FIRST);
    return TERM;
  } else {
    constexpr int LOW = COUNT > 8 ? 8 : COUNT > 4 ? 4 : COUNT > 2 ? 2 : 1;
    double x2 = x * x, x4 = x2 * x2, shift = LOW == 1 ? x : LOW == 2 ? x2 : LOW == 4 ? x4 : x4 * x4;
    return fma(polynomial<term, FIRST + LOW, COUNT - LOW>(x), shift,
               polynomial<term, FIRST, LOW>(x));
  }
}

inline double two_to(double rounded) {
  return bit_cast<double>((bit_cast<uint64>(rounded) + 1023) << 52);
}

// NaN stays NaN.
inline double within(double x, double limit) {
  double capped = limit < x ? limit : x;
  return -limit > capped ? -limit : capped;
}

// A positive, normal x as 2^k (1 + f), with f near 0. log(1 + f) is 2 atanh(s).
struct Parts {
  double k, f, s;

  explicit Parts(double x) {
    constexpr double ROOT_HALF = 0x1.6a09e667f3bcdp-1;
    uint64 bits = bit_cast<uint64>(x);
    uint64 biased = (bits + (bit_cast<uint64>(1.0) - bit_cast<uint64>(ROOT_HALF))) >> 52;
    k = bit_cast<double>(bit_cast<uint64>(ROUNDER) + biased) - (ROUNDER + 1023);
    f = bit_cast<double>(bits - ((biased - 1023) << 52)) - 1;
    s = f / (2 + f);
  }
};

// These are templates so that only the kernels that call them pay for compiling them.
template <class Double> double exp(Double unbounded) {
  double x = within(unbounded, 750), twos = fma(x, LOG2_E.high, ROUNDER) - ROUNDER;
  Double rest = fma(twos, -LN_2.high, x), lost = twos * -LN_2.low, near = rest + lost;
  double power = 1 + (rest + fma(near * near, polynomial<exp_term, 2, 12>(near), lost));
  // In two steps, since neither 2^1024 nor a subnormal power can be made from an exponent alone.
  double half = fma(twos, 0.5, ROUNDER);
  return power * two_to(half) * two_to(twos - (half - ROUNDER) + ROUNDER);
}

// Of a positive, finite x.
template <class Double> Sum log(Double x) {
  bool is_subnormal = x < 0x1p-1022;
  auto [scaled_k, f, s] = Parts(x * (is_subnormal ? 0x1p54 : 1));
  double k = scaled_k - (is_subnormal ? 54 : 0), half_square = 0.5 * f * f;
  double tail = fma(s * s, polynomial<atanh_term, 1, 10>(Double(s * s)), half_square);
  double high = fma(k, LN_2.high, f), lost = fma(k, LN_2.high, -high) + f;
  return {high, lost + fma(k, LN_2.low, fma(s, tail, -half_square))};
}

inline double or_special_log(double x, double ordinary) {
  double unbounded = x < INFINITE ? ordinary : x, at_zero = x == 0 ? -INFINITE : unbounded;
  return x < 0 ? UNDEFINED : at_zero;
}

template <class Double> double log_times(Double x, Sum factor) {
  auto [high, low] = log(x);
  double sum = high + low, lost = (high - sum) + low;
  return or_special_log(x, fma(sum, factor.high, fma(lost, factor.high, sum * factor.low)));
}

} // namespace gpulua::series

namespace gpulua {

template <class Double> Double op_exp(Double x) { return series::exp(x); }
template <class Double> Double op_log2(Double x) { return series::log_times(x, series::LOG2_E); }
template <class Double> Double op_log10(Double x) { return series::log_times(x, series::LOG10_E); }

template <class Double> Double op_log(Double x) {
  auto [high, low] = series::log(x);
  return series::or_special_log(x, high + low);
}

} // namespace gpulua
