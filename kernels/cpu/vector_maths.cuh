// The built-in kernels' maths functions, in forms that the host's compiler can vectorise.
//
// Most are from glibc's libmvec, which takes eight floats or four doubles at a time. It rounds
// otherwise than libm does, so a single value goes through it too: an element's result must not
// depend on where it lies, or on what was fused with it.
#pragma once

// This is the host's assembly, not the PTX that unsupported.cuh refuses.
#pragma push_macro("__asm__")
#undef __asm__

// Each function gets the three entry points that GCC may call, by the x86-64 vector ABI's names.
// Spare lanes hold 0.5, since a copy of a special value would take the slow path once for each.
__asm__(R"(
.macro gpulua_entries name, f, narrow, wide, spare, blend
  .hidden gpulua_\name\f, _ZGVbN\narrow\()v_gpulua_\name\f, _ZGVdN\wide\()v_gpulua_\name\f
gpulua_\name\f:
  vmovups \spare(%rip), %xmm1
  \blend $1, %xmm0, %xmm1, %xmm0
_ZGVbN\narrow\()v_gpulua_\name\f:
  vinsertf128 $1, \spare(%rip), %ymm0, %ymm0
  push %rax
  call *_ZGVdN\wide\()v_\name\f@GOTPCREL(%rip)
  pop %rax
  vzeroupper
  ret
_ZGVdN\wide\()v_gpulua_\name\f:
  jmp *_ZGVdN\wide\()v_\name\f@GOTPCREL(%rip)
.endm
.pushsection .rodata
gpulua_spare_floats: .float 0.5, 0.5, 0.5, 0.5
gpulua_spare_doubles: .double 0.5, 0.5
.text
.macro gpulua_functions names:vararg
.irp name, \names
  gpulua_entries \name, f, 4, 8, gpulua_spare_floats, vblendps
  gpulua_entries \name, , 2, 4, gpulua_spare_doubles, vblendpd
.endr
.endm
gpulua_functions expm1, log1p, erf, erfc
gpulua_functions sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh
.popsection
)");

#pragma pop_macro("__asm__")

#define GPULUA_SIMD extern "C" __attribute__((simd("notinbranch"), const, visibility("hidden")))
#define GPULUA_VECTORISED(name, function)                                                          \
  GPULUA_SIMD float gpulua_##function##f(float) noexcept; \
  GPULUA_SIMD double gpulua_##function(double) noexcept; \
  inline float name(float x) { return gpulua_##function##f(x); } \
  inline double name(double x) { return gpulua_##function(x); }

// Exponentials and logarithms do not go there. libmvec's miss results that people check, such as
// log10(1000), and libm's are as fast for doubles. A float's are worked out in double, inline.
namespace gpulua {

// Adding it to a small double leaves the nearest whole number in the low bits.
constexpr double ROUNDER = 0x1.8p52;

__attribute__((always_inline)) inline float op_exp(float x) {
  double wide = x < -110 ? -110 : x > 90 ? 90 : x;
  double rounded = wide * (1 / LN2) + ROUNDER, rest = wide - (rounded - ROUNDER) * LN2;
  double square = rest * rest, high = 1.0 / 720 + rest * (1.0 / 5040);
  high += square * (1.0 / 40320 + rest * (1.0 / 362880));
  double low = 1.0 / 2 + rest * (1.0 / 6) + square * (1.0 / 24 + rest * (1.0 / 120));
  double series = 1 + rest + square * (low + square * square * high);
  return float(series * bit_cast<double>((bit_cast<uint64>(rounded) + 1023) << 52));
}

__attribute__((always_inline)) inline float scaled_log(float x, double factor) {
  constexpr uint64 ROOT_OF_HALF = 0x3fe6a09e667f3bcd, FRACTION = (1ull << 52) - 1;
  uint64 bits = bit_cast<uint64>(double(x)) - ROOT_OF_HALF + (1023ull << 52);
  double exponent = bit_cast<double>(bit_cast<uint64>(ROUNDER) + (bits >> 52)) - (ROUNDER + 1023);
  double near_one = bit_cast<double>((bits & FRACTION) + ROOT_OF_HALF);
  double ratio = (near_one - 1) / (near_one + 1), square = ratio * ratio, fourth = square * square;
  double high = 2.0 / 9 + square * (2.0 / 11) + fourth * (2.0 / 13);
  double series = 2 + square * (2.0 / 3) + fourth * (2.0 / 5 + square * (2.0 / 7) + fourth * high);
  float result = float((exponent * LN2 + ratio * series) * factor);
  float infinity = Traits<float>::highest();
  float special = x == 0 ? -infinity : x < 0 ? __builtin_nanf("") : x;
  return (x > 0) & (x < infinity) ? result : special;
}

inline float op_log(float x) { return scaled_log(x, 1); }
inline float op_log2(float x) { return scaled_log(x, 1 / LN2); }
inline float op_log10(float x) { return scaled_log(x, 1 / LN10); }

} // namespace gpulua
