// The elementwise operations on complex scalars, as kernels/complex_math.cuh has them for arrays.
#include <complex.h>
#include <math.h>

#include "fuse/scalar_math.h"

typedef double complex Complex;

static Complex scaled(Complex z, double factor) {
  return __builtin_complex(creal(z) * factor, cimag(z) * factor);
}

static Complex power(Complex base, Complex exponent) {
  double count = fabs(creal(exponent));
  if (exponent == 0) return 1;
  if (base == 0) return creal(exponent) > 0 ? 0 : scaled(base, NAN);
  if (cimag(exponent) != 0 || count >= 100 || count != rint(count)) return cpow(base, exponent);
  Complex product = 1;
  for (int rest = (int)count; rest; rest /= 2) {
    if (rest % 2) product *= base;
    base *= base;
  }
  return creal(exponent) < 0 ? 1 / product : product;
}

static Complex exp_minus_one(Complex z) {
  double x = creal(z), y = cimag(z), half_sine = sin(y / 2);
  if (!(fabs(x) < 1)) return cexp(z) - 1;
  return __builtin_complex(expm1(x) * cos(y) - 2 * half_sine * half_sine, exp(x) * sin(y));
}

static Complex log_one_plus(Complex z) {
  double x = creal(z), y = cimag(z);
  if (!(cabs(z) < 0.5)) return clog(z + 1);
  return __builtin_complex(log1p(x * (2 + x) + y * y) / 2, carg(z + 1));
}

static Complex sign(Complex z) {
  double size = cabs(z);
  if (isinf(size)) return cexp(__builtin_complex(0.0, carg(z)));
  return size == 0 ? 0 : z / size;
}

static Complex (*const LIBRARY[OP_COUNT])(Complex) = {
    [OP_CONJ] = conj,    [OP_SIGN] = sign,          [OP_SQRT] = csqrt,          [OP_EXP] = cexp,
    [OP_LOG] = clog,     [OP_LOG1P] = log_one_plus, [OP_EXPM1] = exp_minus_one, [OP_SIN] = csin,
    [OP_COS] = ccos,     [OP_TAN] = ctan,           [OP_ASIN] = casin,          [OP_ACOS] = cacos,
    [OP_ATAN] = catan,   [OP_SINH] = csinh,         [OP_COSH] = ccosh,          [OP_TANH] = ctanh,
    [OP_ASINH] = casinh, [OP_ACOSH] = cacosh,       [OP_ATANH] = catanh,
};

static bool give(Scalar *result, Scalar value) {
  *result = value;
  return true;
}

static bool give_complex(Scalar *result, Complex z) {
  return give(result, scalar_complex(creal(z), cimag(z)));
}

bool op_apply_complex(Op op, Scalar a, Scalar b, Scalar *result) {
  Complex z = __builtin_complex(a.real, a.imaginary), w = __builtin_complex(b.real, b.imaginary);
  switch (op) {
  case OP_ADD: return give_complex(result, z + w);
  case OP_SUBTRACT: return give_complex(result, z - w);
  case OP_MULTIPLY: return give_complex(result, z * w);
  case OP_DIVIDE: return give_complex(result, z / w);
  case OP_POWER: return give_complex(result, power(z, w));
  case OP_NEGATE: return give_complex(result, -z);
  case OP_POSITIVE: return give(result, a);
  case OP_SQUARE: return give_complex(result, z * z);
  case OP_RECIPROCAL: return give_complex(result, 1 / z);
  case OP_RSQRT: return give_complex(result, 1 / csqrt(z));
  case OP_LOG2: return give_complex(result, scaled(clog(z), M_LOG2E));
  case OP_LOG10: return give_complex(result, scaled(clog(z), M_LOG10E));
  case OP_ROUND: return give(result, scalar_complex(rint(a.real), rint(a.imaginary)));
  case OP_ABS: return give(result, scalar_float(cabs(z)));
  case OP_REAL: return give(result, scalar_float(a.real));
  case OP_IMAG: return give(result, scalar_float(a.imaginary));
  case OP_EQ: return give(result, scalar_boolean(z == w));
  case OP_NE: return give(result, scalar_boolean(z != w));
  case OP_ISNAN: return give(result, scalar_boolean(isnan(a.real) || isnan(a.imaginary)));
  case OP_ISINF: return give(result, scalar_boolean(isinf(a.real) || isinf(a.imaginary)));
  case OP_ISFINITE: return give(result, scalar_boolean(isfinite(a.real) && isfinite(a.imaginary)));
  default: return LIBRARY[op] && give_complex(result, LIBRARY[op](z));
  }
}
