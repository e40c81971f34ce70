// A pending right side is one of the target's readers like any other, so the gate alone makes
// overlap safe. What is here besides only saves copies.
#include "fuse/assign.h"

#include "array/mirror.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "fuse/map.h"
#include "fuse/rim.h"

// Below this, a snapshot is as cheap as copying the rim.
enum { SMALLEST_PARTIAL_SWAP = 64 << 10 };

Status assign_check_cast(DType from, DType to) {
  if (dtype_is_complex(from) && !dtype_is_complex(to))
    return fail("cannot assign %s values to an array of %s without loss; take :real() first",
                dtype_name(from), dtype_name(to));
  if (!dtype_is_float(from) || !dtype_is_integer(to)) return OK;
  return fail("cannot assign %s values to an array of %s without loss; convert them with "
              ":astype(\"%s\")",
              dtype_name(from), dtype_name(to), dtype_name(to));
}

static Status check_fits(const Shape *source, const Shape *target) {
  for (int from = source->ndim - 1, to = target->ndim - 1; from >= 0; from--, to--)
    if (source->lengths[from] != 1 && (to < 0 || source->lengths[from] != target->lengths[to]))
      return fail("cannot assign shape %s to shape %s; it does not broadcast to it (see reshape)",
                  shape_text(source).text, shape_text(target).text);
  return OK;
}

// Both have passed the gate. Plain fills and copies need no kernel.
static Status store(const Program *program, const Array *target) {
  Context *context = program->context;
  size_t count = (size_t)array_size(target), size = (size_t)dtype_size(target->dtype);
  if (program->step_count > 0 || !array_is_contiguous(target)) return map_program(program, target);
  if (program->input_count == 0) {
    const uint64_t *words = program->constants;
    uint32_t pattern = (uint32_t)words[0];
    if (size < 8) return queue_fill(context, array_data(target), pattern, (int)size, count);
    if (words[0] >> 32 == pattern && words[size > 8] == words[0])
      return queue_fill(context, array_data(target), pattern, 4, size / 4 * count);
  } else {
    const Array *input = program->inputs[0];
    if (input->dtype == target->dtype && array_size(input) == array_size(target) &&
        array_is_contiguous(input))
      return queue_copy(context, array_data(target), program->addresses[0], count * size);
  }
  return map_program(program, target);
}

// Whether writing the target could change what another position has yet to read.
static bool reads_across(const Program *program, const Array *target) {
  for (int i = 0; i < program->input_count; i++)
    if (array_may_overlap(program->inputs[i], target) && !array_same(program->inputs[i], target))
      return true;
  return false;
}

static bool can_swap(const Array *target, Rim *rim) {
  const Buffer *buffer = target->buffer;
  if (buffer->pins || buffer->shared || buffer->capture != buffer->context->runtime->capture)
    return false;
  size_t left_out = buffer->bytes - (size_t)array_size(target) * (size_t)dtype_size(target->dtype);
  if (left_out && (buffer->bytes < SMALLEST_PARTIAL_SWAP || left_out > buffer->bytes / 4))
    return false;
  return rim_find(target, rim);
}

static Status fill_replacement(Program *program, const Array *target, Rim *rim, Buffer *fresh) {
  Context *context = program->context;
  TRY(program_gate(program));
  TRY(gate(target, READ));
  TRY(scratch_alloc(context, fresh->bytes, &fresh->block));
  Array view = *target;
  view.buffer = fresh;
  TRY(store(program, &view));
  return rim_copy(context, rim, fresh->block->data, target->buffer->block->data);
}

// Writes a new block and gives it to the target's buffer. The readers keep the old one.
static Status assign_by_swap(Program *program, const Array *target, Rim *rim) {
  Buffer *buffer = target->buffer, *other;
  TRY(buffer_create(program->context, buffer->bytes, &other));
  Status status = fill_replacement(program, target, rim, other);
  if (status == OK) {
    Block *old = buffer->block;
    buffer->block = other->block;
    other->block = old;
    mirror_drop(buffer);
    while (buffer->readers) node_redirect(buffer->readers, other, 0);
  }
  buffer_release(other);
  return status;
}

// The program's addresses are taken first, so it reads in place while its nodes move to a snapshot.
static Status assign_in_place(Program *program, const Array *target) {
  TRY(program_gate(program));
  TRY(gate_part(target));
  return store(program, target);
}

static Status assign_through_copy(Program *program, const Array *target) {
  Array copy = {0};
  TRY(convert(program->inputs[0], program->dtype, &copy));
  program->inputs[0] = &copy;
  Status status = assign_in_place(program, target);
  program->inputs[0] = NULL;
  array_release(&copy);
  return status;
}

static Status assign_program(Program *program, const Array *target) {
  bool overlaps = reads_across(program, target);
  Rim rim;
  if ((overlaps || target->buffer->readers) && can_swap(target, &rim))
    return assign_by_swap(program, target, &rim);
  if (overlaps && program->step_count == 0) return assign_through_copy(program, target);
  if (overlaps) TRY(gate_part(target));
  return assign_in_place(program, target);
}

// With no room for a second block, x:assign(x * 2) can still work in place: afterwards the target
// holds the source's values, so the source can read them there and nothing needs the old ones.
static bool can_hand_over(const Program *program, const Array *target, const Array *source) {
  return program->step_count > 0 && !program->context->recording && !target->buffer->shared &&
         source->dtype == target->dtype && shape_equal(&source->shape, &target->shape) &&
         !reads_across(program, target) && program_alone_reads(program, target);
}

static Status assign_and_hand_over(Program *program, const Array *target, const Array *source) {
  TRY(program_gate(program));
  TRY(gate_past_readers(target));
  TRY(map_program(program, target));
  program_mark(program, COMPUTED);
  node_become_load(source->buffer->pending, target);
  return OK;
}

Status assign(const Array *target, Operand source) {
  TRY(array_check_writable(target));
  Context *context = array_context(target);
  Element constant = {0};
  if (source.array) {
    TRY(array_check_context(source.array, context));
    TRY(assign_check_cast(source.array->dtype, target->dtype));
    TRY(check_fits(&source.array->shape, &target->shape));
  } else {
    TRY(scalar_store(source.scalar, target->dtype, &constant));
  }
  if (array_size(target) == 0 || (source.array && array_same(source.array, target))) return OK;
  TRY(evaluate(target));
  Program program;
  if (source.array) {
    TRY(expression_consume(source.array, &target->shape, &program));
  } else {
    program_start(&program, context);
    program_add_constant(&program, target->dtype, constant);
  }
  Status status = assign_program(&program, target);
  if (status == DEVICE_FULL && source.array && can_hand_over(&program, target, source.array))
    return assign_and_hand_over(&program, target, source.array);
  if (status == OK) program_mark(&program, COMPUTED);
  return status;
}

Status array_full(Context *context, DType dtype, const Shape *shape, Scalar value, Array *out) {
  TRY(array_create(context, dtype, shape, out));
  Status status = assign(out, (Operand){.scalar = value});
  if (status != OK) array_release(out);
  return status;
}
