// Arithmetic on two halves at once. A float has over twice a half's bits, so these give the same as
// computing in floats and rounding again.
#pragma once

#include "fused/packed.cuh"
#include "math.cuh"

namespace gpulua {

template <class To> Packed<To> cast(Packed<To> x) { return x; }

template <class T> GPULUA_INLINE float widen_half(Packed<T> x, int which) {
  return widen(T{(unsigned short)(x.bits >> 16 * which)});
}

// For an operation that has no packed form.
template <class Operation, class T, class... Rest>
GPULUA_INLINE Packed<T> on_both(Operation operation, Packed<T> x, Rest... rest) {
  return {round_pair<T>(operation(widen_half(x, 0), widen_half(rest, 0)...),
                        operation(widen_half(x, 1), widen_half(rest, 1)...))};
}

#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 900
#define GPULUA_ON_PAIRS(name, instruction)                                                         \
  GPULUA_PACKED(T, name) {                                                                         \
    unsigned bits;                                                                                 \
    if constexpr (is_same<T, float16>)                                                             \
      asm(instruction ".f16x2 %0, %1, %2;" : "=r"(bits) : "r"(a.bits), "r"(b.bits));               \
    else                                                                                           \
      asm(instruction ".bf16x2 %0, %1, %2;" : "=r"(bits) : "r"(a.bits), "r"(b.bits));              \
    return {bits};                                                                                 \
  }
GPULUA_ON_PAIRS(op_add, "add.rn")
GPULUA_ON_PAIRS(op_subtract, "sub.rn")
GPULUA_ON_PAIRS(op_multiply, "mul.rn")
GPULUA_ON_PAIRS(lesser, "min.NaN")
GPULUA_ON_PAIRS(greater, "max.NaN")
GPULUA_ON_PAIRS(where_equal, "set.eq.u32")

// Of 0 and -0 the second wins, which is not the GPU's own rule.
template <class T> Packed<T> break_ties(Packed<T> chosen, Packed<T> a, Packed<T> b) {
  unsigned ties = where_equal(a, b).bits;
  return {(b.bits & ties) | (chosen.bits & ~ties)};
}
GPULUA_PACKED(T, op_minimum) { return break_ties(lesser(a, b), a, b); }
GPULUA_PACKED(T, op_maximum) { return break_ties(greater(a, b), a, b); }
#else
#define GPULUA_ON_PAIRS(name)                                                                      \
  GPULUA_PACKED(T, name) {                                                                         \
    return on_both([](float x, float y) { return name(x, y); }, a, b);                             \
  }
GPULUA_ON_PAIRS(op_add)
GPULUA_ON_PAIRS(op_subtract)
GPULUA_ON_PAIRS(op_multiply)
GPULUA_ON_PAIRS(op_minimum)
GPULUA_ON_PAIRS(op_maximum)
#endif

} // namespace gpulua
