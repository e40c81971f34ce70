// The operators of <functional>.
#pragma once

namespace std {
#define GPULUA_OPERATOR(name, Result, op)                                                          \
  template <class T = void> struct name {                                                          \
    __device__ constexpr Result operator()(const T &a, const T &b) const { return a op b; }        \
  };                                                                                               \
  template <> struct name<void> {                                                                  \
    template <class A, class B>                                                                    \
    __device__ constexpr auto operator()(const A &a, const B &b) const {                           \
      return a op b;                                                                               \
    }                                                                                              \
  };
GPULUA_OPERATOR(plus, T, +)
GPULUA_OPERATOR(minus, T, -)
GPULUA_OPERATOR(multiplies, T, *)
GPULUA_OPERATOR(divides, T, /)
GPULUA_OPERATOR(modulus, T, %)
GPULUA_OPERATOR(bit_and, T, &)
GPULUA_OPERATOR(bit_or, T, |)
GPULUA_OPERATOR(bit_xor, T, ^)
GPULUA_OPERATOR(equal_to, bool, ==)
GPULUA_OPERATOR(not_equal_to, bool, !=)
GPULUA_OPERATOR(less, bool, <)
GPULUA_OPERATOR(less_equal, bool, <=)
GPULUA_OPERATOR(greater, bool, >)
GPULUA_OPERATOR(greater_equal, bool, >=)
GPULUA_OPERATOR(logical_and, bool, &&)
GPULUA_OPERATOR(logical_or, bool, ||)
#undef GPULUA_OPERATOR
} // namespace std
