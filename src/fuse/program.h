// An expression graph laid out flat, as one kernel will compute it. Its structure is the kernel's
// key; its constants, sizes and addresses are the kernel's arguments.
#pragma once

#include "array/node.h"

// An expression that would pass these caps has its largest operand stored.
enum { MOST_STEPS = 96, MOST_INPUTS = 16 };

// Room for three operands at the caps. Storing an inner node later trades steps for an input.
enum {
  STEP_ROOM = NODE_OPERANDS * MOST_STEPS,
  INPUT_ROOM = NODE_OPERANDS * (MOST_STEPS + MOST_INPUTS),
};

// Where a value comes from: one of these, plus an index.
enum { FROM_INPUT = 0x1000, FROM_CONSTANT = 0x2000, FROM_STEP = 0x3000, FROM_INDEX = 0x0fff };

typedef struct {
  int8_t op;
  uint8_t dtype, arity, types[NODE_OPERANDS];
  uint16_t from[NODE_OPERANDS];
} Step;

typedef struct {
  Context *context;
  uint64_t walk;
  int step_count, input_count, constant_count;
  uint16_t result;
  DType dtype;
  bool can_fault;
  uint8_t computed; // the most of any node
  uint64_t born;    // the earliest of any node
  Step steps[STEP_ROOM];
  Node *nodes[STEP_ROOM];
  const Array *inputs[INPUT_ROOM];
  const char *addresses[INPUT_ROOM]; // after program_gate
  // As the kernel takes them: a word each, or two for 16 bytes. constant_count counts words.
  uint64_t constants[2 * NODE_OPERANDS * STEP_ROOM];
} Program;

void program_start(Program *program, Context *context);

// Each adds what the program does not have yet, and makes it the result.
void program_add_node(Program *program, Node *node);
void program_add_input(Program *program, const Array *stored);
void program_add_constant(Program *program, DType dtype, Element value);

// The bytes that it reads, counting a broadcast input once.
uint64_t program_input_bytes(const Program *program);

// Whether everything pending that depends on the array's elements does so through the last step.
bool program_alone_reads(const Program *program, const Array *stored);

// Passes the gate for each input and notes its address.
Status program_gate(Program *program);

// Tells its nodes that a kernel has computed them; see fuse/expression.c.
enum { COMPUTED_CHEAPLY = 1, COMPUTED = 2 };
void program_mark(const Program *program, int amount);
