// Decides what fuses. Lua has no reference counts, so a dead temporary looks alive, and no rule
// here asks whether it is: the collector may save a copy, but it never chooses a kernel.
//
// Kernels mark the nodes that they compute, and an operand with a marked node anywhere inside it is
// stored before it is built upon. That keeps loops from growing a new expression on each turn.
// A reduction that read no more than its operand's own size leaves half a mark, so a softmax
// computes its exponentials twice rather than write them out and read them back.
#include "fuse/expression.h"

#include "fuse/gate.h"

// The node behind an array that can fuse into work of that many elements; NULL for a stored array,
// a view, a broadcast to something larger, and an expression from outside the current capture.
static Node *fusable_node(const Array *array, int64_t size) {
  const Buffer *buffer = array->buffer;
  Node *node = buffer->pending;
  bool fuses = node && buffer->capture == buffer->context->runtime->capture &&
               array->dtype == node->array.dtype && array->offset == 0 &&
               shape_equal(&array->shape, &node->array.shape) && array_size(array) == size &&
               array_is_contiguous(array);
  return fuses ? node : NULL;
}

static void add_array(Program *program, const Array *array) {
  if (array->buffer->pending)
    program_add_node(program, array->buffer->pending);
  else
    program_add_input(program, array);
}

static uint64_t most_held_bytes(const Context *context) {
  uint64_t limit = context->runtime->settings.memory_limit;
  return (limit ? limit : context->device->info.memory) / 8;
}

// A sum that a loop keeps adding to, as x = x + step, would hold every turn's step until the caps.
static bool is_hoarding(const Program *program) {
  enum { MOST_CARRIED_INPUTS = 3, LAUNCHES_TO_COUNT_AS_CARRIED = 4 };
  return program->input_count > MOST_CARRIED_INPUTS &&
         program->context->runtime->stats.launches - program->born >= LAUNCHES_TO_COUNT_AS_CARRIED;
}

// The operand to store before the operation is built, if any.
static const Array *choose_to_store(Context *context, const Operand operands[], int arity) {
  Program program;
  program_start(&program, context);
  for (int i = 0; i < arity; i++)
    if (operands[i].array) add_array(&program, operands[i].array);
  bool too_large = program.step_count >= MOST_STEPS || program.input_count > MOST_INPUTS;
  bool hoards = is_hoarding(&program);
  bool holds_too_much = hoards || program_input_bytes(&program) > most_held_bytes(context);
  if (!too_large && !holds_too_much && program.computed < COMPUTED) return NULL;

  const Array *largest = NULL;
  int most_steps = 0;
  for (int i = 0; i < arity; i++) {
    const Array *array = operands[i].array;
    if (!array || !array->buffer->pending) continue;
    program_start(&program, context);
    add_array(&program, array);
    if (program.computed >= COMPUTED) return array;
    // A block as large as x would be a high price for letting go of the mean in x - mean.
    bool saves = hoards ? array->buffer->bytes < program_input_bytes(&program)
                        : !expression_is_cheap(&program, array);
    bool helps = too_large || (holds_too_much && saves);
    if (helps && program.step_count > most_steps) {
      largest = array;
      most_steps = program.step_count;
    }
  }
  return largest;
}

static Status settle_operands(Context *context, const Operand operands[], int arity, int64_t size) {
  bool any_pending = false;
  for (int i = 0; i < arity; i++) {
    const Array *array = operands[i].array;
    if (!array || !array->buffer->pending) continue;
    if (fusable_node(array, size))
      any_pending = true;
    else
      TRY(evaluate(array));
  }
  for (const Array *array; any_pending && (array = choose_to_store(context, operands, arity));)
    TRY(evaluate(array));
  return OK;
}

static Status attach_operand(Node *node, const Operand *operand, DType type) {
  int index = node->arity++;
  node->types[index] = type;
  node->operands[index] = NULL;
  node->constants[index] = (Element){0};
  const Array *array = operand->array;
  if (!array) return scalar_store(operand->scalar, type, &node->constants[index]);
  Node *input = array->buffer->pending;
  if (input)
    input->references++;
  else if (!(input = node_load(array)))
    return fail_host_memory();
  node->operands[index] = input;
  return OK;
}

typedef struct {
  int op, arity;
  Resolved types;
} Call;

static Status build(Context *context, const Call *call, const Operand operands[],
                    const Shape *shape, Array *out) {
  TRY(settle_operands(context, operands, call->arity, shape_size(shape)));
  Node *node = node_create(context, call->op, call->types.result, shape);
  if (!node) return fail_host_memory();
  node->can_fault = call->types.can_fault;
  bool at_once = node->can_fault || !context->runtime->settings.fuse;
  Status status = OK;
  for (int i = 0; i < call->arity && status == OK; i++) {
    status = attach_operand(node, &operands[i], call->types.operands[i]);
    at_once |= operands[i].array && !buffer_may_be_read_late(operands[i].array->buffer);
  }
  if (status == OK) status = array_declare(context, call->types.result, shape, out);
  if (status != OK) {
    node_release(context, node);
    return status;
  }
  out->buffer->pending = node;
  if (at_once && (status = evaluate(out)) != OK) array_release(out);
  return status;
}

Status elementwise(Runtime *runtime, Op op, const Operand operands[], Array *out) {
  Context *context = NULL;
  Shape shape = {0};
  for (int i = 0, arity = op_info(op)->arity; i < arity; i++) {
    const Array *array = operands[i].array;
    if (!array) continue;
    if (context) {
      TRY(array_check_context(array, context));
      TRY(shape_broadcast(&shape, &array->shape));
    } else {
      TRY(array_check(array));
      context = array_context(array);
      shape = array->shape;
    }
  }
  if (!context) context = runtime->current;
  if (context->lost || (runtime->capture && !context->recording)) return queue_refuse(context);
  Call call;
  TRY(op_resolve(op, operands, &call.types));
  call.op = (int)call.types.op;
  call.arity = op_info(call.types.op)->arity;
  return build(context, &call, operands, &shape, out);
}

static Status copy_bytes(const Array *array, Array *out) {
  Context *context = array_context(array);
  TRY(gate(array, READ));
  TRY(gate_new(context, array->dtype, &array->shape, out));
  Status status = queue_copy(context, array_data(out), array_data(array), out->buffer->bytes);
  if (status != OK) array_release(out);
  return status;
}

Status convert(const Array *array, DType dtype, Array *out) {
  TRY(array_check(array));
  // Whoever copies a stored array means to write one of the two, so waiting would cost a snapshot.
  bool is_copy = dtype == array->dtype && !fusable_node(array, array_size(array));
  if (is_copy && array_is_contiguous(array)) return copy_bytes(array, out);
  Call call = {NODE_CAST, 1, {.operands = {dtype}, .result = dtype}};
  TRY(build(array_context(array), &call, &(Operand){.array = array}, &array->shape, out));
  Status status = is_copy ? evaluate(out) : OK;
  if (status != OK) array_release(out);
  return status;
}

// A loop that reads each turn's saved state meets ever longer chains over computed ones, and each
// would be a new kernel.
static bool may_compute_again(const Program *program, const Array *array) {
  enum { SHORT_CHAIN = 16 };
  return program->step_count <= SHORT_CHAIN && expression_is_cheap(program, array);
}

Status expression_consume(const Array *array, const Shape *shape, Program *program) {
  TRY(array_check(array));
  Context *context = array_context(array);
  Node *node = fusable_node(array, shape_size(shape));
  if (node) {
    program_start(program, context);
    program_add_node(program, node);
    if (program->computed < COMPUTED || may_compute_again(program, array)) return OK;
  }
  TRY(evaluate(array));
  program_start(program, context);
  program_add_input(program, array);
  return OK;
}

bool expression_is_cheap(const Program *program, const Array *array) {
  uint64_t bytes = array->buffer->bytes;
  return program_input_bytes(program) <= bytes + bytes / 4;
}

static bool only_readers_hold(const Buffer *buffer) {
  int readers = 0;
  for (const Node *reader = buffer->readers; reader; reader = reader->next) readers++;
  return readers == buffer->references;
}

// A few readers each answer for all of an abandoned buffer, and many for their share of it.
static size_t bytes_to_answer_for(const Buffer *input) {
  enum { FEW_READERS = 64 };
  if (!input->abandoned) return 0;
  return input->references <= FEW_READERS ? input->bytes : input->bytes / (size_t)input->references;
}

static bool holds_more_than_it_needs(const Buffer *buffer) {
  Program program;
  program_start(&program, buffer->context);
  program_add_node(&program, buffer->pending);
  size_t held = 0;
  for (int i = 0; i < program.input_count; i++)
    held += bytes_to_answer_for(program.inputs[i]->buffer);
  return held > buffer->bytes;
}

// The list is safe to walk: storing a buffer releases only others, which are all stored already.
static Status compact(Context *context) {
  for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next)
    buffer->abandoned = only_readers_hold(buffer);
  for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next) {
    if (!buffer->pending || buffer->capture || !holds_more_than_it_needs(buffer)) continue;
    Status status = gate_host(buffer, READ);
    if (status != OK && status != DEVICE_FULL) return status;
  }
  return OK;
}

Status expressions_compact(Runtime *runtime, bool ran_out) {
  for (int slot = 0; slot <= MAX_GPUS && !runtime->capture; slot++) {
    Context *context = runtime->contexts[slot];
    if (!context || context->lost) continue;
    if (ran_out || context->pool.live_bytes > 2 * most_held_bytes(context)) TRY(compact(context));
  }
  return OK;
}
