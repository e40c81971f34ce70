#include "fuse/program.h"

#include "fuse/gate.h"

void program_start(Program *program, Context *context) {
  program->context = context;
  program->walk = ++context->runtime->walks;
  program->step_count = program->input_count = program->constant_count = 0;
  program->can_fault = false;
  program->computed = 0;
  program->born = context->runtime->stats.launches;
}

void program_add_input(Program *program, const Array *stored) {
  int index = 0;
  while (index < program->input_count && !array_same(program->inputs[index], stored)) index++;
  if (index == program->input_count) program->inputs[program->input_count++] = stored;
  program->result = (uint16_t)(FROM_INPUT | index);
  program->dtype = stored->dtype;
}

void program_add_constant(Program *program, DType dtype, Element value) {
  program->result = (uint16_t)(FROM_CONSTANT | program->constant_count);
  program->constants[program->constant_count++] = value.words[0];
  if (dtype_size(dtype) > 8) program->constants[program->constant_count++] = value.words[1];
  program->dtype = dtype;
}

static void add_step(Program *program, Node *node) {
  uint16_t from[NODE_OPERANDS];
  for (int i = 0; i < node->arity; i++) {
    if (node->operands[i])
      program_add_node(program, node->operands[i]);
    else
      program_add_constant(program, node->types[i], node->constants[i]);
    from[i] = program->result;
  }
  // Filled where it stays: copying a struct just written byte by byte stalls the processor.
  Step *step = &program->steps[program->step_count];
  *step = (Step){.op = (int8_t)node->op, .dtype = node->array.dtype, .arity = (uint8_t)node->arity};
  for (int i = 0; i < node->arity; i++) {
    step->types[i] = node->types[i];
    step->from[i] = from[i];
  }
  program->can_fault |= node->can_fault;
  if (node->computed > program->computed) program->computed = node->computed;
  if (node->born < program->born) program->born = node->born;
  program->result = (uint16_t)(FROM_STEP | program->step_count);
  program->nodes[program->step_count++] = node;
}

void program_add_node(Program *program, Node *node) {
  if (node->visit != program->walk) {
    if (node->op == NODE_LOAD)
      program_add_input(program, &node->array);
    else
      add_step(program, node);
    node->visit = program->walk;
    node->slot = program->result;
  }
  program->result = node->slot;
  program->dtype = node->array.dtype;
}

uint64_t program_input_bytes(const Program *program) {
  uint64_t total = 0;
  for (int i = 0; i < program->input_count; i++) {
    const Array *input = program->inputs[i];
    uint64_t bytes = (uint64_t)dtype_size(input->dtype);
    for (int axis = 0; axis < input->shape.ndim; axis++)
      if (input->strides[axis]) bytes *= (uint64_t)input->shape.lengths[axis];
    total += bytes;
  }
  return total;
}

static bool is_held_elsewhere(const Program *program, const Node *node) {
  int uses = 0;
  for (int i = 0; i < program->step_count; i++)
    for (int k = 0; k < program->nodes[i]->arity; k++)
      uses += program->nodes[i]->operands[k] == node;
  return node->references > uses;
}

bool program_alone_reads(const Program *program, const Array *stored) {
  // The readers from a finished capture are never computed.
  for (const Node *reader = stored->buffer->readers; reader; reader = reader->next)
    if (!reader->capture && array_may_overlap(&reader->array, stored) &&
        is_held_elsewhere(program, reader))
      return false;
  bool depends[STEP_ROOM] = {false};
  for (int i = 0; i < program->step_count - 1; i++) {
    for (int k = 0; k < program->steps[i].arity; k++) {
      int from = program->steps[i].from[k], index = from & FROM_INDEX;
      if (from - index == FROM_STEP) depends[i] |= depends[index];
      if (from - index == FROM_INPUT)
        depends[i] |= array_may_overlap(program->inputs[index], stored);
    }
    if (depends[i] && is_held_elsewhere(program, program->nodes[i])) return false;
  }
  return true;
}

Status program_gate(Program *program) {
  for (int i = 0; i < program->input_count; i++) {
    TRY(gate(program->inputs[i], READ));
    program->addresses[i] = array_data(program->inputs[i]);
  }
  return OK;
}

void program_mark(const Program *program, int amount) {
  for (int i = 0; i < program->step_count; i++)
    if (program->nodes[i]->computed < COMPUTED) program->nodes[i]->computed += amount;
}
