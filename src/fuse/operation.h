// The elementwise operations and their types, by NumPy 2's rules.
#pragma once

#include "array/array.h"

enum { MAX_OPERANDS = 3 };

// An array, or where that is NULL a Lua value, whose type is weak.
typedef struct {
  const Array *array;
  Scalar scalar;
} Operand;

typedef enum {
#define OPERATION(id, ...) OP_##id,
#include "fuse/operations.def"
#undef OPERATION
  OP_COUNT
} Op;

typedef struct {
  const char *name; // kernels/math.cuh has gpulua::op_<name>, on widened elements
  int arity;
  bool is_function;        // gpu.<name>, and a method
  const char *symbol;      // of an operator, else NULL
  const char *metamethod;  // likewise
  double (*unary)(double); // the same on the host, where the C library has it
} OpInfo;

const OpInfo *op_info(Op op);

// An operation as it will run. It may be a simpler one than was asked for (x ^ 2 is a square),
// which then takes only the first operands.
typedef struct {
  Op op;
  DType operands[MAX_OPERANDS]; // each is converted to this first
  DType result;
  // The device function takes a FaultLink after its operands, so the operation runs at once.
  bool can_fault;
} Resolved;

Status op_resolve(Op op, const Operand operands[], Resolved *resolved);

bool dtype_holds(DType integer, int64_t value);
