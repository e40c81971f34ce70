#include "fuse/map.h"

#include <stdlib.h>

#include "fuse/dispatch.h"
#include "fuse/packing.h"
#include "fused/parameters.h"

enum { LONG_PROGRAM = 24, MANY_INPUTS = 8, SHORTEST_TILED = 16, STAGED_ELEMENT_BYTES = 10 };

// The groups of the inputs that a kernel reads ahead.
static uint32_t fetched_groups(const Program *program) {
  uint32_t groups = 0;
  for (const Input *input = program->inputs; input < program->inputs + program->input_count;
       input++)
    if (input->kind == INPUT_MEMORY && !input->is_late && !input->run) groups |= 1U << input->group;
  return groups;
}

// The axis, other than the last, along which an input that jumps along the last is contiguous.
static int find_transposed_axis(const Space *space) {
  const Axis *last = &space->axes[space->axis_count - 1];
  if (space->axis_count == 1 || last->length < SHORTEST_TILED) return -1;
  uint32_t fetched = fetched_groups(space->program);
  for (int group = 0; group < space->program->group_count; group++) {
    if (!(fetched >> group & 1) || llabs(last->strides[group]) < SHORTEST_TILED) continue;
    for (int axis = 0; axis < space->axis_count - 1; axis++)
      if (llabs(space->axes[axis].strides[group]) == 1 &&
          space->axes[axis].length >= SHORTEST_TILED)
        return axis;
  }
  return -1;
}

// The groups that run along `rows`, as far as shared memory goes.
static uint32_t choose_staged(const Space *space, const Axis *rows) {
  const Program *program = space->program;
  const Axis *columns = &space->axes[space->axis_count - 1];
  uint32_t staged = 0, fetched = fetched_groups(program);
  int room = STAGED_ELEMENT_BYTES;
  for (int group = 0; group < program->group_count; group++) {
    if (!(fetched >> group & 1) || llabs(rows->strides[group]) != 1 ||
        llabs(columns->strides[group]) <= 1)
      continue;
    int bytes = 0;
    for (const Input *input = program->inputs; input < program->inputs + program->input_count;
         input++)
      if (input->group == group && input->kind != INPUT_POSITION) bytes += dtype_size(input->dtype);
    if (bytes > room) continue;
    room -= bytes;
    staged |= 1U << group;
  }
  return staged;
}

static Status map_tiles(Space *space, int row_axis) {
  int count = space->axis_count;
  Axis rows = space->axes[row_axis];
  for (int axis = row_axis; axis < count - 2; axis++) space->axes[axis] = space->axes[axis + 1];
  space->axes[count - 2] = rows;
  space->part_count = 3;
  space->class.part_starts[1] = (uint8_t)(count - 2);
  space->class.part_starts[2] = (uint8_t)(count - 1);
  space_finish(space, 2, 0);
  TileParameters parameters = {(unsigned)divide_up(rows.length, TILE_SIDE),
                               (unsigned)divide_up(space_part_size(space, 2), TILE_SIDE)};
  int64_t tiles = space_part_size(space, 0) * parameters.row_tiles * parameters.column_tiles;
  FusedKernel kernel = {"map",
                        "fused/tiles.cuh",
                        "gpulua::map_tiles",
                        {.grid = {(uint32_t)tiles}, .block = {TILE_SIDE, TILE_ROWS_AT_ONCE}},
                        &parameters,
                        sizeof parameters};
  return dispatch(space, &kernel);
}

static bool is_broadcast(const Program *program, int input) {
  for (int axis = 0; axis < program->shape.ndim; axis++)
    if (!program->feeds[input].steps[axis]) return true;
  return false;
}

// Enough loads in flight to cover the memory's latency. Each copy of the program takes time to
// compile, so there are no more than that needs.
static int choose_unroll(const Program *program, int width) {
  if (!program->context->device->limits.wide) return 1;
  bool is_long = program->step_count > LONG_PROGRAM || program->input_count > MANY_INPUTS;
  if (width == 1) return is_long ? 2 : 4;
  int bytes = 0;
  for (int i = 0; i < program->input_count; i++)
    if (program->inputs[i].kind == INPUT_MEMORY && !is_broadcast(program, i))
      bytes += width * dtype_size(program->inputs[i].dtype);
  int written = width * dtype_size(program->outputs->dtype);
  if (is_long || (bytes >= ACCESS_BYTES && bytes + written >= 2 * ACCESS_BYTES)) return 1;
  return bytes == 0 || bytes >= ACCESS_BYTES / 2 ? 2 : 4;
}

static Status map_runs(Space *space, MapParameters parameters) {
  space_finish(space, 0, 0);
  uint32_t runs = (uint32_t)divide_up((int64_t)parameters.count, MAP_RUN);
  FusedKernel kernel = {"map",       "fused/runs.cuh", "gpulua::map_runs", {.grid = {runs}},
                        &parameters, sizeof parameters};
  return dispatch(space, &kernel);
}

static Status map_and_rim(const Space *space, FusedKernel kernel, const Rim *rim) {
  struct {
    MapParameters map;
    RimParameters rim;
  } both = {*(const MapParameters *)kernel.parameters, rim->parameters};
  both.rim.first_block = kernel.geometry.grid[0];
  kernel.geometry.grid[0] += (uint32_t)divide_up(rim->count, RIM_THREADS);
  kernel.file = "fused/map_and_rim.cuh";
  kernel.entry = "gpulua::map_and_rim";
  kernel.parameters = &both;
  kernel.parameter_bytes = sizeof both;
  return dispatch(space, &kernel);
}

// Clears `*rim` if the kernel copies it.
static Status launch(const Program *program, const Rim **rim) {
  int64_t count = shape_size(&program->shape);
  MapParameters parameters = {(uint64_t)count};
  Space space;
  space_start(&space, program);
  space_add_part(&space, ~0U, BY_OUTPUT);
  bool wide = program->context->device->limits.wide;
  // Random numbers come several at a time, so they need vectors on any device.
  if (!wide && !program->draw_count) return map_runs(&space, parameters);
  int row_axis = wide ? find_transposed_axis(&space) : -1;
  if (row_axis >= 0) space.class.staged = choose_staged(&space, &space.axes[row_axis]);
  if (space.class.staged) return map_tiles(&space, row_axis);

  space_finish(&space, 0, READS_VECTORS | WRITES_VECTORS | FINISHES_RAGGED);
  space.class.is_simple_loop = !*rim;
  space.class.is_packed = can_pack(&space);
  space.class.unroll = (uint8_t)choose_unroll(program, space.class.width);
  int64_t blocks = divide_up(count, (int64_t)MAP_THREADS * space.class.width * space.class.unroll);
  FusedKernel kernel = {"map",         "fused/map.cuh",
                        "gpulua::map", {.grid = {(uint32_t)blocks}, .block = {MAP_THREADS}},
                        &parameters,   sizeof parameters};
  const Rim *taken = *rim;
  *rim = NULL;
  return taken ? map_and_rim(&space, kernel, taken) : dispatch(&space, &kernel);
}

Status map_launch(const Program *program) { return launch(program, &(const Rim *){NULL}); }

Status map_launch_with_rim(const Program *program, const Rim *rim) {
  TRY(launch(program, &rim));
  return rim ? rim_copy(program->context, rim) : OK;
}

static Status map_value(Program *program, Value value, const Array *target) {
  Place place = program_place(&target->shape, target->strides);
  program_add_output(program, value, target->dtype, &place);
  program_aim(program, 0, array_data(target));
  return map_launch(program);
}

// Plain fills and copies need no kernel.
Status map_fill(const Array *target, Element value) {
  Context *context = array_context(target);
  size_t count = (size_t)array_size(target), size = (size_t)dtype_size(target->dtype);
  uint32_t pattern = (uint32_t)value.words[0];
  if (array_is_contiguous(target)) {
    if (size < 8) return queue_fill(context, array_data(target), pattern, (int)size, count);
    if (value.words[0] >> 32 == pattern && value.words[size > 8] == value.words[0])
      return queue_fill(context, array_data(target), pattern, 4, size / 4 * count);
  }
  Program program;
  program_start(&program, context, &target->shape);
  return map_value(&program, program_add_words(&program, &value, sizeof value), target);
}

Status map_copy(const Array *target, const Array *source) {
  Context *context = array_context(target);
  if (source->dtype == target->dtype && array_size(source) == array_size(target) &&
      array_is_contiguous(source) && array_is_contiguous(target))
    return queue_copy(context, array_data(target), array_data(source),
                      (size_t)array_size(target) * (size_t)dtype_size(target->dtype));
  Program program;
  program_start(&program, context, &target->shape);
  int64_t strides[MAX_AXES];
  array_broadcast_strides(source, &target->shape, strides);
  Place place = program_place(&target->shape, strides);
  Value value = program_add_memory(&program, source, NULL, &place);
  program.addresses[0] = array_data(source);
  return map_value(&program, value, target);
}
