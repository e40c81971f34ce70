// The elementwise functions on plain Lua values. They run on the host, so that a formula can serve
// numbers and arrays alike without a launch and a wait for each constant, and inside a capture.
#include <math.h>

#include "fuse/operation.h"

static Scalar boolean(bool value) { return (Scalar){.kind = SCALAR_BOOL, .integer = value}; }

static double real(Scalar x) { return x.kind == SCALAR_FLOAT ? x.real : (double)x.integer; }

static Scalar as_dtype(Scalar x, DType dtype) {
  if (dtype == BOOL) return boolean(real(x) != 0);
  return dtype_is_float(dtype) ? scalar_float(real(x)) : scalar_integer(x.integer);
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
  int unit = (real(x) > 0) - (real(x) < 0);
  if (x.kind != SCALAR_FLOAT) return scalar_integer(unit);
  return isnan(x.real) ? x : scalar_float(unit);
}

static Scalar compute(Op op, Scalar a, Scalar b, Scalar c) {
  switch (op) {
  case OP_LT: return boolean(less(a, b));
  case OP_LE: return boolean(less(a, b) || equal(a, b));
  case OP_GT: return boolean(less(b, a));
  case OP_GE: return boolean(less(b, a) || equal(a, b));
  case OP_EQ: return boolean(equal(a, b));
  case OP_NE: return boolean(!equal(a, b));
  case OP_ISNAN: return boolean(isnan(real(a)));
  case OP_ISINF: return boolean(isinf(real(a)));
  case OP_ISFINITE: return boolean(isfinite(real(a)));
  case OP_MINIMUM: return minimum(a, b);
  case OP_MAXIMUM: return maximum(a, b);
  case OP_CLIP: return minimum(maximum(a, b), c);
  case OP_WHERE: return a.integer ? b : c;
  case OP_ABS: return absolute(a);
  case OP_SIGN: return sign(a);
  case OP_RSQRT: return scalar_float(1 / sqrt(a.real));
  case OP_ATAN2: return scalar_float(atan2(a.real, b.real));
  case OP_HYPOT: return scalar_float(hypot(a.real, b.real));
  // Only the rounding functions still have an integer here.
  default: return a.kind == SCALAR_FLOAT ? scalar_float(op_info(op)->unary(a.real)) : a;
  }
}

Status op_apply(Op op, const Operand operands[], Scalar *result) {
  Resolved resolved;
  TRY(op_resolve(op, operands, &resolved));
  Scalar values[MAX_OPERANDS] = {0};
  for (int i = 0; i < op_info(op)->arity; i++)
    values[i] = as_dtype(operands[i].scalar, resolved.operands[i]);
  *result = compute(op, values[0], values[1], values[2]);
  return OK;
}
