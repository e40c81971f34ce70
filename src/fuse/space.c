#include "fuse/space.h"

#include <stdlib.h>
#include <string.h>

#include "array/collapse.h"
#include "fused/parameters.h"

void space_start(Space *space, const Program *program) {
  // Indices get headroom, since threads past the end compute theirs before they are turned away.
  bool is_long = program->is_long || shape_size(&program->shape) > INT32_MAX - (1 << 24);
  space->program = program;
  space->class = (LayoutClass){.width = 1, .unroll = 1, .is_long = is_long};
  space->part_count = space->axis_count = 0;
}

static int64_t input_step(const Program *program, int axis) {
  int64_t step = 0;
  for (int i = 0; i < program->input_count; i++)
    if (program->inputs[i].kind != INPUT_POSITION && llabs(program->feeds[i].steps[axis]) > step)
      step = llabs(program->feeds[i].steps[axis]);
  return step;
}

static int64_t sort_key(const Program *program, int axis, AxisOrder order) {
  if (order == BY_INPUTS) return input_step(program, axis);
  return order == BY_OUTPUT ? llabs(program->groups[program->outputs[0].group][axis]) : 0;
}

void space_add_part(Space *space, unsigned mask, AxisOrder order) {
  const Program *program = space->program;
  int sorted[MAX_AXES], count = 0;
  for (int axis = 0; axis < program->shape.ndim; axis++) {
    if (!(mask >> axis & 1)) continue;
    int at = count++;
    for (; at > 0 && sort_key(program, sorted[at - 1], order) < sort_key(program, axis, order);
         at--)
      sorted[at] = sorted[at - 1];
    sorted[at] = axis;
  }
  const int64_t *rows[MOST_GROUPS];
  for (int group = 0; group < program->group_count; group++) rows[group] = program->groups[group];
  MergedAxis merged[MAX_AXES];
  count = collapse_axes(program->shape.lengths, sorted, count, rows, program->group_count, merged);
  for (const MergedAxis *from = merged; from < merged + count; from++) {
    Axis *axis = &space->axes[space->axis_count++];
    axis->length = from->length;
    axis->input_step = input_step(program, from->innermost);
    for (int group = 0; group < program->group_count; group++)
      axis->strides[group] = rows[group][from->innermost];
  }
  if (count == 0) {
    // One element runs the kernel that many contiguous ones do.
    Axis *last = &space->axes[space->axis_count++];
    last->length = last->input_step = 1;
    for (int group = 0; group < program->group_count; group++) last->strides[group] = 1;
  }
  for (int part = ++space->part_count; part <= MOST_PARTS; part++)
    space->class.part_starts[part] = (uint8_t)space->axis_count;
}

int64_t space_part_size(const Space *space, int part) {
  int64_t size = 1;
  for (int axis = space->class.part_starts[part]; axis < space->class.part_starts[part + 1]; axis++)
    size *= space->axes[axis].length;
  return size;
}

static void classify_groups(Space *space) {
  LayoutClass *class = &space->class;
  for (int group = 0; group < space->program->group_count; group++) {
    int64_t reach = 0;
    for (int part = 0; part < space->part_count; part++) {
      bool flat = true, still = true;
      int64_t expected = 1;
      for (int axis = class->part_starts[part + 1] - 1; axis >= class->part_starts[part]; axis--) {
        int64_t stride = space->axes[axis].strides[group], length = space->axes[axis].length;
        flat &= stride == expected;
        still &= stride == 0;
        expected *= length;
        reach += llabs(stride) * (length - 1);
      }
      class->flat[part] |= (uint32_t)flat << group;
      class->still[part] |= (uint32_t)still << group;
    }
    if (reach > INT32_MAX) class->is_long = true;
    class->repeated |= (uint32_t)(space->axes[class->along].strides[group] == 0) << group;
    class->unit |= (uint32_t)(space->axes[class->along].strides[group] == 1) << group;
  }
}

// The bits of the group's strides, on every axis but `except`.
static uint64_t stride_bits(const Space *space, int group, int except) {
  uint64_t bits = 0;
  for (int axis = 0; axis < space->axis_count; axis++)
    if (axis != except && space->axes[axis].length > 1)
      bits |= (uint64_t)space->axes[axis].strides[group];
  return bits;
}

static uint64_t address_bits(const char *address, DType dtype) {
  return (uintptr_t)address >> __builtin_ctz((unsigned)dtype_size(dtype));
}

// A vector of the input is aligned if its width has none of these bits, on the given terms.
static uint64_t input_bits(const Space *space, int index, int except_axis, int except_term) {
  const Program *program = space->program;
  const Input *input = &program->inputs[index];
  uint64_t bits = input->kind == INPUT_MEMORY
                      ? address_bits(program->addresses[index], input->dtype)
                      : (uint64_t)program->feeds[index].offset;
  for (int term = 0; term < input->term_count; term++)
    if (term != except_term) bits |= program->words[input->word + term];
  return bits | stride_bits(space, input->group, except_axis);
}

static bool starts_aligned(const Space *space, int index, int width) {
  return (input_bits(space, index, space->class.along, -1) & (uint64_t)(width - 1)) == 0;
}

static int position_of(const Program *program, Value fold) {
  return step_uses(program, program_step(program, fold))->value & FROM_INDEX;
}

// Whether an input that is not late differs between the lanes of a vector.
static bool varies(const Space *space, int index) {
  const Input *input = &space->program->inputs[index];
  bool varying = !(space->class.repeated >> input->group & 1);
  for (int term = 0; term < input->term_count; term++)
    varying |= varies(space, position_of(space->program, input->terms[term]));
  return varying;
}

// Whether the term rolls or pads rows that are whole aligned vectors.
static bool shifts_vectors(const Space *space, int index, int term, int width) {
  const Program *program = space->program;
  const Input *input = &program->inputs[index];
  const Step *fold = program_step(program, input->terms[term]);
  const Input *position = &program->inputs[position_of(program, input->terms[term])];
  uint64_t length = program->words[step_uses(program, fold)[1].value & FROM_INDEX];
  return input->kind == INPUT_MEMORY && program->words[input->word + term] == 1 &&
         (fold->detail == PAD_WRAP || fold->detail == PAD_CONSTANT) && !position->term_count &&
         space->class.unit >> position->group & 1 &&
         ((length | input_bits(space, index, -1, term)) & (uint64_t)(width - 1)) == 0;
}

static bool has_adjacent_runs(const Space *space, int index, int width) {
  enum { LONGEST = 4 };
  const Input *input = &space->program->inputs[index];
  return !space->program->phases && !input->term_count && input->run <= LONGEST &&
         space->axes[space->class.along].strides[input->group] == input->run &&
         starts_aligned(space, index, width);
}

// -1 if it cannot be read in vectors of that width.
static int choose_read(const Space *space, int index, int width) {
  const Program *program = space->program;
  const Input *input = &program->inputs[index];
  if (input->kind == INPUT_POSITION || input->is_late) return READ_BY_LANE;
  if (input->run) {
    if (width > 1 && varies(space, index))
      return has_adjacent_runs(space, index, width) ? READ_ADJACENT_RUNS : -1;
    uint64_t bits = input_bits(space, index, -1, -1) | input->run;
    return bits % (ACCESS_BYTES / dtype_size(input->dtype)) ? READ_RUN : READ_ALIGNED_RUN;
  }
  if (width == 1) return READ_VECTOR;
  bool is_repeated = space->class.repeated >> input->group & 1;
  int shift = -1;
  for (int term = 0; term < input->term_count; term++) {
    if (!varies(space, position_of(program, input->terms[term]))) continue;
    if (!is_repeated || shift >= 0 || !shifts_vectors(space, index, term, width)) return -1;
    shift = term;
  }
  // A shift by whole vectors needs no second one, as where a stencil undoes a pad's.
  if (shift >= 0)
    return starts_aligned(space, position_of(program, input->terms[shift]), width)
               ? READ_VECTOR
               : READ_SHIFTED + shift;
  if (is_repeated) return READ_REPEATED;
  return space->class.unit >> input->group & 1 && starts_aligned(space, index, width) ? READ_VECTOR
                                                                                      : -1;
}

static bool choose_reads(Space *space, int width) {
  for (int i = 0; i < space->program->input_count; i++) {
    int read = choose_read(space, i, width);
    if (read < 0) return false;
    space->class.reads[i] = (uint8_t)read;
  }
  return true;
}

static bool outputs_are_aligned(const Space *space, int width) {
  const Program *program = space->program;
  for (int i = 0; i < program->output_count; i++) {
    const Output *output = &program->outputs[i];
    uint64_t bits = address_bits(program->addresses[program->input_count + i], output->dtype) |
                    stride_bits(space, output->group, space->class.along);
    if (!(space->class.unit >> output->group & 1) || bits & (uint64_t)(width - 1)) return false;
  }
  return true;
}

static int larger(int a, int b) { return a > b ? a : b; }

static int widest_vector(const Program *program) {
  int bytes = 1;
  for (int i = 0; i < program->input_count; i++) {
    const Input *input = &program->inputs[i];
    if (input->kind != INPUT_POSITION) bytes = larger(bytes, dtype_size(input->dtype));
    if (input->kind == INPUT_RANDOM) bytes = larger(bytes, 4); // the least that one draws
  }
  for (int i = 0; i < program->output_count && !program->per_row; i++)
    bytes = larger(bytes, dtype_size(program->outputs[i].dtype));
  for (int i = 0; i < program->step_count && program->phases; i++)
    if (program->steps[i].op == STEP_REDUCE)
      bytes = larger(bytes, dtype_size(step_uses(program, &program->steps[i])->type));
  return ACCESS_BYTES / bytes;
}

void space_finish(Space *space, int part, unsigned abilities) {
  LayoutClass *class = &space->class;
  class->along = (uint8_t)(class->part_starts[part + 1] - 1);
  classify_groups(space);
  int width = abilities & READS_VECTORS ? widest_vector(space->program) : 1;
  bool ragged = abilities & FINISHES_RAGGED && class->along == class->part_starts[part];
  if ((space->axes[class->along].length & (width - 1) && !ragged) ||
      (abilities & WRITES_VECTORS && !outputs_are_aligned(space, width)) ||
      !choose_reads(space, width))
    choose_reads(space, width = 1);
  class->width = (uint8_t)width;
  class->is_ragged = ragged && width > 1;
}
