// The built-in kernels' maths functions from glibc's libmvec, which GCC calls with eight floats or
// four doubles from each loop that it vectorises. It rounds otherwise than libm does, so a single
// value goes through it too: an element's result must not depend on where it lies, or on what was
// fused with it.
#pragma once

// This is the host's assembly, not the PTX that unsupported.cuh refuses.
#pragma push_macro("__asm__")
#undef __asm__

// Each function gets the three entry points that GCC may call, by the x86-64 vector ABI's names.
// Spare lanes hold 0.5, since a copy of a special value would take the slow path once for each.
__asm__(R"(
.macro gpulua_entries name, f, v, narrow, wide, spare, blend
  .hidden gpulua_\name\f, _ZGVbN\narrow\v\()_gpulua_\name\f, _ZGVdN\wide\v\()_gpulua_\name\f
gpulua_\name\f:
  vmovups \spare(%rip), %xmm2
  \blend $1, %xmm0, %xmm2, %xmm0
  \blend $1, %xmm1, %xmm2, %xmm1
_ZGVbN\narrow\v\()_gpulua_\name\f:
  vinsertf128 $1, \spare(%rip), %ymm0, %ymm0
  vinsertf128 $1, \spare(%rip), %ymm1, %ymm1
  push %rax
  call *_ZGVdN\wide\v\()_\name\f@GOTPCREL(%rip)
  pop %rax
  vzeroupper
  ret
_ZGVdN\wide\v\()_gpulua_\name\f:
  jmp *_ZGVdN\wide\v\()_\name\f@GOTPCREL(%rip)
.endm
.pushsection .rodata
gpulua_spare_floats: .float 0.5, 0.5, 0.5, 0.5
gpulua_spare_doubles: .double 0.5, 0.5
.text
.macro gpulua_functions v, names:vararg
.irp name, \names
  gpulua_entries \name, f, \v, 4, 8, gpulua_spare_floats, vblendps
  gpulua_entries \name, , \v, 2, 4, gpulua_spare_doubles, vblendpd
.endr
.endm
gpulua_functions vv, atan2
gpulua_functions v, exp, expm1, log, log1p, log2, log10, erf, erfc
gpulua_functions v, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh
.popsection
)");

#pragma pop_macro("__asm__")

#define GPULUA_ENTRY extern "C" __attribute__((simd("notinbranch"), const, visibility("hidden")))

#define GPULUA_SIMD(Real, name, entry)                                                             \
  GPULUA_ENTRY Real entry(Real) noexcept;                                                          \
  inline Real name(Real x) { return entry(x); }

#define GPULUA_VECTORISED(name, function)                                                          \
  GPULUA_SIMD(float, name, gpulua_##function##f)                                                   \
  GPULUA_SIMD(double, name, gpulua_##function)

// For exp and the logarithms, whose forms on doubles are in exponentials.cuh.
#define GPULUA_VECTORISED_FLOAT(name, function) GPULUA_SIMD(float, name, gpulua_##function##f)

GPULUA_ENTRY float gpulua_atan2f(float, float) noexcept;
GPULUA_ENTRY double gpulua_atan2(double, double) noexcept;

namespace gpulua {

inline float op_atan2(float y, float x) { return gpulua_atan2f(y, x); }
inline double op_atan2(double y, double x) { return gpulua_atan2(y, x); }

inline double library_hypot(double a, double b) { return ::hypot(a, b); }
inline float library_hypot(float a, float b) {
  float root = float(::sqrt(double(a) * a + double(b) * b)), infinity = __builtin_inff();
  return (::fabsf(a) == infinity) | (::fabsf(b) == infinity) ? infinity : root;
}

} // namespace gpulua

#include "cpu/exponentials.cuh"
