#include "fuse/cost.h"

#include "fuse/program.h"

enum { SIMPLE = 1, DIVISION = 10, LIBRARY_FUNCTION = 25, POWER = 80 };

int operation_cost(Op op) {
  switch (op) {
  case OP_DIVIDE:
  case OP_RECIPROCAL:
  case OP_SQRT:
  case OP_RSQRT:
  case OP_ROOT_CUBED:
  case OP_INVERSE_ROOT:
  case OP_EXP: return DIVISION;
  case OP_FLOOR_DIVIDE:
  case OP_REMAINDER:
  case OP_SIGMOID:
  case OP_LOGADDEXP:
  case OP_ATAN2:
  case OP_INVERSE_ROOT_CUBED:
  case OP_HYPOT: return LIBRARY_FUNCTION;
  case OP_POWER:
  case OP_LGAMMA: return POWER;
  case OP_FLOOR:
  case OP_CEIL:
  case OP_TRUNC:
  case OP_ROUND: return SIMPLE;
  default: return op_info(op)->unary ? LIBRARY_FUNCTION : SIMPLE;
  }
}

double node_cost(const Node *node) {
  int size = dtype_size(node->array.dtype), width = size > 4 ? size / 4 : 1;
  if (size == 1 && node->op == NODE_PAD) return 0.25 * 2 * SIMPLE;
  switch (node->op) {
  case NODE_VIEW: return 0;
  case NODE_CAST: return SIMPLE;
  case NODE_PAD: return 2 * SIMPLE;
  case NODE_JOIN: return 2 * SIMPLE * node->arity;
  case NODE_GATHER: return LIBRARY_FUNCTION;
  case NODE_REDUCE: return (double)node_size(node->operands->node) / (double)node_size(node);
  case NODE_RANDOM: return (node->random.distribution & NORMAL ? 2 : 1) * LIBRARY_FUNCTION * width;
  case NODE_CALL: return POWER;
  case NODE_OPAQUE: return load_cost(node); // which it is to a program that it hosts
  default: return operation_cost((Op)node->op) * (size == 1 ? 0.5 : width);
  }
}

bool is_slow_to_compile(int op, DType dtype) {
  switch (op) {
  case OP_SIN:
  case OP_COS:
  case OP_TAN:
  case OP_LGAMMA:
  case OP_POWER:
  case OP_FLOOR_DIVIDE:
  case OP_REMAINDER: return dtype_is_inexact(dtype);
  default: return false;
  }
}
