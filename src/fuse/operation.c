// NumPy 2's type rules. An array's dtype is strong. A Lua value is weak: it takes the arrays' dtype
// unless it is of a higher kind (boolean, then integer, float, complex).
#include "fuse/operation.h"

#include <inttypes.h>
#include <math.h>

// What an operation does with its operands' common dtype.
typedef enum {
  RULE_ANY,             // keeps it
  RULE_NUMBER,          // refuses bool
  RULE_BOOL_AS_INT8,    // has no meaning of its own for bool
  RULE_BOOL_AS_FLOAT16, // likewise
  RULE_BITS,            // refuses floats
  RULE_SHIFT,           // refuses floats, and takes bool as int8
  RULE_DIVIDE,          // takes all but floats as float64
  RULE_FLOAT,           // takes the narrowest float that holds each operand
  RULE_POWER,
  RULE_TEST,    // gives bool
  RULE_COMPARE, // gives bool, and is exact for any two integers
  RULE_WHERE,   // leaves the first operand out, and takes it as bool
  RULE_LOGICAL, // takes every operand as bool
  RULE_COMPLEX, // takes the parts of the narrowest complex dtype that holds each operand
} Rule;

// What it makes of complex operands.
typedef enum { REAL_ONLY, GIVES_COMPLEX, GIVES_REAL } Domain;

#define OPERATOR(text, event) .symbol = (text), .metamethod = (event)
#define FUNCTION .is_function = true
#define UNARY(function) .is_function = true, .unary = (function)
#define INTERNAL .is_function = false

static const struct {
  Rule rule;
  Domain domain;
  OpInfo info;
} OPERATIONS[OP_COUNT] = {
#define OPERATION(id, name, arity, rule, domain, access) {rule, domain, {#name, arity, access}},
#include "fuse/operations.def"
#undef OPERATION
};

const OpInfo *op_info(Op op) { return &OPERATIONS[op].info; }

static bool is_signed(DType dtype) { return dtype >= INT8 && dtype <= INT64; }

// The narrowest float that holds its values; for the 64-bit integers, the nearest thing.
static DType float_for(DType dtype) {
  if (dtype_is_float(dtype)) return dtype;
  return dtype_size(dtype) == 1 ? FLOAT16 : dtype_size(dtype) == 2 ? FLOAT32 : FLOAT64;
}

static DType with_scalar(DType dtype, Scalar scalar) {
  if (scalar.kind == SCALAR_COMPLEX)
    return dtype_is_inexact(dtype) ? dtype_promote(dtype, COMPLEX64) : COMPLEX128;
  if (scalar.kind == SCALAR_FLOAT) return dtype_is_inexact(dtype) ? dtype : FLOAT64;
  return scalar.kind == SCALAR_INTEGER && dtype == BOOL ? INT64 : dtype;
}

static DType common_dtype(const Operand operands[], int count) {
  DType common = BOOL;
  // Floats go first: int8 and uint8 each fit float16, but the int16 in which they meet does not.
  for (int i = 0; i < count; i++) {
    const Array *array = operands[i].array;
    if (array && array->dtype > common) common = array->dtype;
  }
  for (int i = 0; i < count; i++) {
    const Array *array = operands[i].array;
    if (array && array->dtype != common) common = dtype_promote(common, array->dtype);
  }
  for (int i = 0; i < count; i++)
    if (!operands[i].array) common = with_scalar(common, operands[i].scalar);
  return common;
}

static DType common_float(const Operand operands[], int count, DType common) {
  if (count == 2 && operands[0].array && operands[1].array && dtype_is_integer(common))
    return dtype_promote(float_for(operands[0].array->dtype), float_for(operands[1].array->dtype));
  return float_for(common);
}

static Status refuse_bool(Op op) {
  if (op_info(op)->is_function)
    return fail("'%s' takes numbers, not bool; convert with :astype first", op_info(op)->name);
  return fail("'-' takes numbers, not bool; use %s, or convert with :astype",
              op == OP_NEGATE ? "~a for logical not" : "a ~ b for exclusive or");
}

static Status refuse_float(Op op, const Operand operands[], DType common) {
  const OpInfo *info = op_info(op);
  for (int i = 0; i < info->arity; i++) {
    const Operand *operand = &operands[i];
    if (operand->array && dtype_is_float(operand->array->dtype))
      return fail("'%s' takes integers and bools, not %s; convert with :astype first", info->symbol,
                  dtype_name(operand->array->dtype));
    if (!operand->array && operand->scalar.kind == SCALAR_FLOAT)
      return fail("'%s' takes integers and bools, not a Lua float; convert with math.tointeger",
                  info->symbol);
  }
  return fail("'%s' takes integers, but uint64 and a signed type meet in %s; convert one of them "
              "with :astype",
              info->symbol, dtype_name(common));
}

bool dtype_holds(DType integer, int64_t value) {
  int bits = 8 * dtype_size(integer);
  if (!is_signed(integer)) return value >= 0 && (bits == 64 || value >> bits == 0);
  return value >> (bits - 1) == 0 || value >> (bits - 1) == -1;
}

// Where the common dtype would lose an integer operand, compares in 64 bits, each by its own sign.
static void compare_exactly(const Operand operands[], Resolved *resolved) {
  DType common = resolved->operands[0];
  bool lossy = common == FLOAT64;
  if (!lossy && !dtype_is_integer(common)) return;
  for (int i = 0; i < 2; i++) {
    const Array *array = operands[i].array;
    if (array ? dtype_is_float(array->dtype) : operands[i].scalar.kind == SCALAR_FLOAT) return;
    if (!array && !dtype_holds(common, operands[i].scalar.integer)) lossy = true;
  }
  for (int i = 0; lossy && i < 2; i++)
    resolved->operands[i] =
        operands[i].array && operands[i].array->dtype == UINT64 ? UINT64 : INT64;
}

static Status resolve_power(const Operand *exponent, Resolved *resolved) {
  bool is_float = dtype_is_inexact(resolved->result);
  if (exponent->array) {
    resolved->can_fault = !is_float && is_signed(exponent->array->dtype);
    return OK;
  }
  Scalar scalar = exponent->scalar;
  if (!is_float && scalar.integer < 0)
    return fail("an integer cannot be raised to a negative power (%" PRId64 "); make the exponent "
                "a float, or convert with :astype",
                scalar.integer);
  if (scalar.imaginary != 0) return OK;
  double value = scalar_real(scalar);
  if (value == 2) resolved->op = OP_SQUARE;
  if (value == 0.5) resolved->op = OP_SQRT;
  if (value == -1) resolved->op = OP_RECIPROCAL;
  if (!dtype_is_float(resolved->result)) return OK;
  if (value == 3) resolved->op = OP_CUBE;
  if (value == 1.5) resolved->op = OP_ROOT_CUBED;
  if (value == -0.5) resolved->op = OP_INVERSE_ROOT;
  if (value == -1.5) resolved->op = OP_INVERSE_ROOT_CUBED;
  return OK;
}

// Turns the operands' common dtype into the one that the operation computes in.
static Status apply_rule(Op op, const Operand operands[], DType *dtype) {
  Rule rule = OPERATIONS[op].rule;
  if (dtype_is_complex(*dtype)) {
    const OpInfo *info = op_info(op);
    if (OPERATIONS[op].domain != REAL_ONLY) return OK;
    return dtype_require_real(*dtype, info->symbol ? info->symbol : info->name);
  }
  if (rule == RULE_COMPLEX) *dtype = dtype_real(dtype_promote(*dtype, COMPLEX64));
  if (dtype_is_float(*dtype))
    return rule == RULE_BITS || rule == RULE_SHIFT ? refuse_float(op, operands, *dtype) : OK;
  if (rule == RULE_DIVIDE) *dtype = FLOAT64;
  if (rule == RULE_FLOAT) *dtype = common_float(operands, op_info(op)->arity, *dtype);
  if (*dtype != BOOL) return OK;
  if (rule == RULE_BOOL_AS_INT8 || rule == RULE_SHIFT || rule == RULE_POWER) *dtype = INT8;
  if (rule == RULE_BOOL_AS_FLOAT16) *dtype = FLOAT16;
  return rule == RULE_NUMBER ? refuse_bool(op) : OK;
}

static __attribute__((noinline)) Status resolve_by_rule(Op op, const Operand operands[],
                                                        Resolved *resolved) {
  Rule rule = OPERATIONS[op].rule;
  DType dtype = rule == RULE_WHERE ? common_dtype(operands + 1, 2)
                                   : common_dtype(operands, op_info(op)->arity);
  TRY(apply_rule(op, operands, &dtype));
  if (rule == RULE_LOGICAL) dtype = BOOL;
  if (op == OP_NEXTAFTER && dtype_is_half(dtype))
    op = dtype == FLOAT16 ? OP_NEXT_FLOAT16 : OP_NEXT_BFLOAT16;
  *resolved = (Resolved){.op = op, .operands = {dtype, dtype, dtype}, .result = dtype};
  if (rule == RULE_POWER) return resolve_power(&operands[1], resolved);
  if (OPERATIONS[op].domain == GIVES_REAL) resolved->result = dtype_real(dtype);
  if (rule == RULE_COMPLEX) resolved->result = dtype_promote(dtype, COMPLEX64);
  if (rule == RULE_WHERE) resolved->operands[0] = BOOL;
  if (rule == RULE_TEST || rule == RULE_COMPARE) resolved->result = BOOL;
  if (rule == RULE_COMPARE) compare_exactly(operands, resolved);
  return OK;
}

static bool keeps(DType dtype, const Operand *operand) {
  return operand->array ? operand->array->dtype == dtype : operand->scalar.kind != SCALAR_COMPLEX;
}

// Most operations are arithmetic in one float dtype, which no rule changes.
Status op_resolve(Op op, const Operand operands[], Resolved *resolved) {
  bool is_arithmetic = op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY || op == OP_DIVIDE;
  const Array *array = is_arithmetic ? operands[!operands->array].array : NULL;
  DType dtype = array ? array->dtype : BOOL;
  if (!dtype_is_float(dtype) || !keeps(dtype, &operands[0]) || !keeps(dtype, &operands[1]))
    return resolve_by_rule(op, operands, resolved);
  *resolved = (Resolved){.op = op, .operands = {dtype, dtype, dtype}, .result = dtype};
  return OK;
}
