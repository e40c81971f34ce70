#include "fuse/space.h"

#include <stdlib.h>
#include <string.h>

static int find_group(Space *space, const Shape *shape, const int64_t strides[], int first) {
  for (int group = first; group < space->class.group_count; group++) {
    int axis = 0;
    while (axis < shape->ndim &&
           (shape->lengths[axis] == 1 || space->given[axis].strides[group] == strides[axis]))
      axis++;
    if (axis == shape->ndim) return group;
  }
  int group = space->class.group_count++;
  for (int axis = 0; axis < shape->ndim; axis++) space->given[axis].strides[group] = strides[axis];
  return group;
}

void space_start(Space *space, const Program *program, const Shape *shape,
                 const int64_t output_strides[], DType output, bool apart) {
  // Indices get headroom, since threads past the end compute theirs before they are turned away.
  space->class = (LayoutClass){
      .output = output, .unroll = 1, .long_index = shape_size(shape) > INT32_MAX - (1 << 24)};
  space->part_count = space->axis_count = 0;
  space->output_apart = apart;
  for (int axis = 0; axis < shape->ndim; axis++) space->given[axis].length = shape->lengths[axis];
  find_group(space, shape, output_strides, 0);
  for (int i = 0; i < program->input_count; i++) {
    int64_t strides[MAX_AXES];
    array_broadcast_strides(program->inputs[i], shape, strides);
    space->group_of[i] = (uint8_t)find_group(space, shape, strides, apart);
  }
}

int64_t space_input_step(const Space *space, const Axis *axis) {
  int64_t step = 0;
  for (int group = 1; group < space->class.group_count; group++)
    if (llabs(axis->strides[group]) > step) step = llabs(axis->strides[group]);
  return step;
}

static int64_t sort_key(const Space *space, const Axis *axis, AxisOrder order) {
  if (order == BY_INPUTS) return space_input_step(space, axis);
  return order == BY_OUTPUT ? llabs(axis->strides[0]) : 0;
}

static bool continues(const Axis *outer, const Axis *inner, int groups) {
  for (int group = 0; group < groups; group++)
    if (outer->strides[group] != inner->strides[group] * inner->length) return false;
  return true;
}

void space_add_part(Space *space, int ndim, unsigned mask, AxisOrder order) {
  const Axis *sorted[MAX_AXES];
  int count = 0, groups = space->class.group_count;
  for (int index = 0; index < ndim; index++) {
    const Axis *axis = &space->given[index];
    if (!(mask >> index & 1) || axis->length == 1) continue;
    int at = count++;
    for (; at > 0 && sort_key(space, sorted[at - 1], order) < sort_key(space, axis, order); at--)
      sorted[at] = sorted[at - 1];
    sorted[at] = axis;
  }
  Axis *last = NULL;
  for (int i = 0; i < count; i++) {
    if (last && continues(last, sorted[i], groups))
      last->length *= sorted[i]->length;
    else
      (last = &space->axes[space->axis_count++])->length = sorted[i]->length;
    memcpy(last->strides, sorted[i]->strides, (size_t)groups * sizeof(int64_t));
  }
  if (!last) {
    // One element runs the kernel that many contiguous ones do.
    last = &space->axes[space->axis_count++];
    last->length = 1;
    for (int group = 0; group < groups; group++) last->strides[group] = 1;
    if (space->output_apart && space->part_count > 0) last->strides[0] = 0;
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

void space_finish_scalar(Space *space) {
  LayoutClass *class = &space->class;
  class->width = 1;
  for (int group = 0; group < class->group_count; group++) {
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
    if (reach > INT32_MAX) class->long_index = true;
  }
}

static bool is_aligned(const Space *space, const Axis *along, int group, const void *address,
                       DType dtype, int width) {
  if (along->strides[group] != 1) return false;
  uint64_t excess = (uintptr_t)address & (uint64_t)(width * dtype_size(dtype) - 1);
  for (const Axis *axis = space->axes; axis < space->axes + space->axis_count; axis++)
    if (axis != along && axis->length > 1) excess |= (uint64_t)axis->strides[group] & (width - 1);
  return excess == 0;
}

void space_finish(Space *space, const Program *program, int part, const void *output, bool ragged) {
  space_finish_scalar(space);
  LayoutClass *class = &space->class;
  int largest = dtype_size(output ? class->output : program->dtype);
  for (int i = 0; i < program->input_count; i++)
    if (dtype_size(program->inputs[i]->dtype) > largest)
      largest = dtype_size(program->inputs[i]->dtype);
  int width = ACCESS_BYTES / largest;

  const Axis *along = &space->axes[class->part_starts[part + 1] - 1];
  bool one_axis = along == &space->axes[class->part_starts[part]];
  if (along->length & (width - 1) && !(ragged && one_axis)) return;
  if (output && !is_aligned(space, along, 0, output, class->output, width)) return;
  uint32_t repeated = 0;
  for (int i = 0; i < program->input_count; i++) {
    int group = space->group_of[i];
    if (along->strides[group] == 0)
      repeated |= 1U << group;
    else if (!is_aligned(space, along, group, program->addresses[i], program->inputs[i]->dtype,
                         width))
      return;
  }
  class->width = (uint8_t)width;
  class->repeated = repeated;
}
