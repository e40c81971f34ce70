#include "fuse/scalar_math.h"

#include <math.h>

static Scalar as_dtype(Scalar x, DType dtype) {
  if (dtype == BOOL) return scalar_boolean(scalar_real(x) != 0 || x.imaginary != 0);
  if (dtype_is_complex(dtype)) return scalar_complex(scalar_real(x), x.imaginary);
  return dtype_is_float(dtype) ? scalar_float(scalar_real(x)) : scalar_integer(x.integer);
}

// From here on, operands that meet are of one kind.
static bool less(Scalar a, Scalar b) {
  return a.kind == SCALAR_FLOAT ? a.real < b.real : a.integer < b.integer;
}

static bool equal(Scalar a, Scalar b) {
  return a.kind == SCALAR_FLOAT ? a.real == b.real : a.integer == b.integer;
}

static Scalar minimum(Scalar a, Scalar b) { return less(a, b) || !equal(a, a) ? a : b; }
static Scalar maximum(Scalar a, Scalar b) { return less(b, a) || !equal(a, a) ? a : b; }

static Scalar absolute(Scalar x) {
  if (x.kind == SCALAR_FLOAT) return scalar_float(fabs(x.real));
  return x.integer < 0 ? scalar_integer((int64_t)(0 - (uint64_t)x.integer)) : x;
}

static Scalar sign(Scalar x) {
  int unit = (scalar_real(x) > 0) - (scalar_real(x) < 0);
  if (x.kind != SCALAR_FLOAT) return scalar_integer(unit);
  return isnan(x.real) ? x : scalar_float(unit);
}

static Scalar square(Scalar x) {
  if (x.kind == SCALAR_FLOAT) return scalar_float(x.real * x.real);
  return scalar_integer((int64_t)((uint64_t)x.integer * (uint64_t)x.integer));
}

// The plain lgamma writes a global.
static double log_gamma(double x) { return lgamma_r(x, &(int){0}); }

static double log_add_exp(double a, double b) {
  return a == b ? a + M_LN2 : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

// Clears `known` for an operation that has no case here.
static Scalar compute(Op op, Scalar a, Scalar b, Scalar c, bool *known) {
  switch (op) {
  case OP_LT: return scalar_boolean(less(a, b));
  case OP_LE: return scalar_boolean(less(a, b) || equal(a, b));
  case OP_GT: return scalar_boolean(less(b, a));
  case OP_GE: return scalar_boolean(less(b, a) || equal(a, b));
  case OP_EQ: return scalar_boolean(equal(a, b));
  case OP_NE: return scalar_boolean(!equal(a, b));
  case OP_ISNAN: return scalar_boolean(isnan(scalar_real(a)));
  case OP_ISINF: return scalar_boolean(isinf(scalar_real(a)));
  case OP_ISFINITE: return scalar_boolean(isfinite(scalar_real(a)));
  case OP_MINIMUM: return minimum(a, b);
  case OP_MAXIMUM: return maximum(a, b);
  case OP_CLIP: return minimum(maximum(a, b), c);
  case OP_WHERE: return a.integer ? b : c;
  case OP_ABS: return absolute(a);
  case OP_SIGN: return sign(a);
  case OP_RSQRT: return scalar_float(1 / sqrt(a.real));
  case OP_ATAN2: return scalar_float(atan2(a.real, b.real));
  case OP_HYPOT: return scalar_float(hypot(a.real, b.real));
  case OP_LOGICAL_AND: return scalar_boolean(a.integer && b.integer);
  case OP_LOGICAL_OR: return scalar_boolean(a.integer || b.integer);
  case OP_LOGICAL_XOR: return scalar_boolean(a.integer != b.integer);
  case OP_LOGICAL_NOT: return scalar_boolean(!a.integer);
  case OP_SIGNBIT: return scalar_boolean(signbit(scalar_real(a)));
  case OP_POSITIVE:
  case OP_CONJ:
  case OP_REAL: return a;
  case OP_IMAG: return (Scalar){.kind = a.kind};
  case OP_COMPLEX: return scalar_complex(a.real, b.real);
  case OP_SQUARE: return square(a);
  case OP_RECIPROCAL: return scalar_float(1 / a.real);
  case OP_LGAMMA: return scalar_float(log_gamma(a.real));
  case OP_SIGMOID: return scalar_float(1 / (1 + exp(-a.real)));
  case OP_LOGADDEXP: return scalar_float(log_add_exp(a.real, b.real));
  case OP_COPYSIGN: return scalar_float(copysign(a.real, b.real));
  case OP_NEXTAFTER: return scalar_float(nextafter(a.real, b.real));
  default: break;
  }
  *known = op_info(op)->unary != NULL;
  // Only the rounding functions still have an integer here.
  return *known && a.kind == SCALAR_FLOAT ? scalar_float(op_info(op)->unary(a.real)) : a;
}

Status op_apply(Op op, const Operand operands[], Scalar *result) {
  Resolved resolved;
  TRY(op_resolve(op, operands, &resolved));
  Scalar values[MAX_OPERANDS] = {0};
  for (int i = 0; i < op_info(op)->arity; i++)
    values[i] = as_dtype(operands[i].scalar, resolved.operands[i]);
  bool known = true;
  if (values[0].kind == SCALAR_COMPLEX)
    known = op_apply_complex(resolved.op, values[0], values[1], result);
  else
    *result = compute(op, values[0], values[1], values[2], &known);
  if (known) return OK;
  return fail("'%s' needs an array among its operands; make one with gpu.array", op_info(op)->name);
}
