// The graph of a pending expression. Nodes are counted here in C, since Lua's collector cannot tell
// a dead temporary from a live one in time. ops/ builds and computes them.
#pragma once

#include "array/array.h"

enum { NODE_LOAD = -2, NODE_CAST = -1, NODE_OPERANDS = 3 };

typedef struct Node {
  int references;
  int op;           // an Op, NODE_CAST or NODE_LOAD
  uint32_t capture; // the capture that made it, else 0
  uint8_t computed; // how much work kernels have already spent on it; see fuse/expression.c
  bool can_fault;
  uint64_t born;  // how many launches came before it
  uint16_t slot;  // a walk's name for it,
  uint64_t visit; // valid while this is that walk's number
  union {
    struct {
      struct Node *operands[NODE_OPERANDS]; // NULL for a constant, or past the arity
      Element constants[NODE_OPERANDS];
      DType types[NODE_OPERANDS]; // what each operand is converted to
      int arity;
    };
    struct {
      struct Node *previous, *next; // a load, among its buffer's readers
    };
  };
  Array array; // its dtype and shape; for a load, all of what it reads
} Node;

// An operation with no operands yet. NULL when the host is out of memory.
Node *node_create(Context *context, int op, DType dtype, const Shape *shape);

// A reader of that stored array: a recent one if there is one, else a new one or NULL.
Node *node_load(const Array *array);

// Makes the node, whatever it was, a reader of that stored array.
void node_become_load(Node *node, const Array *array);

// Moves a load to a buffer that holds the same bytes, `shift` bytes earlier. NULL leaves it reading
// nothing, for a load that can never be computed.
void node_redirect(Node *node, Buffer *buffer, int64_t shift);

// Takes NULL.
void node_release(Context *context, Node *node);
