#include "fuse/map.h"

#include <stdlib.h>

#include "fuse/codegen.h"
#include "fused/parameters.h"

enum { LONG_PROGRAM = 40, SHORTEST_TILED = 16, STAGED_ELEMENT_BYTES = 10 };

// The axis, other than the last, along which an input that jumps along the last is contiguous.
static int find_transposed_axis(const Space *space) {
  const Axis *last = &space->axes[space->axis_count - 1];
  if (last->length < SHORTEST_TILED) return -1;
  for (int group = 1; group < space->class.group_count; group++) {
    if (llabs(last->strides[group]) < SHORTEST_TILED) continue;
    for (int axis = 0; axis < space->axis_count - 1; axis++)
      if (llabs(space->axes[axis].strides[group]) == 1 &&
          space->axes[axis].length >= SHORTEST_TILED)
        return axis;
  }
  return -1;
}

// The groups that run along `rows`, as far as shared memory goes.
static uint32_t choose_staged(const Program *program, const Space *space, const Axis *rows) {
  const Axis *columns = &space->axes[space->axis_count - 1];
  uint32_t staged = 0;
  int room = STAGED_ELEMENT_BYTES;
  for (int group = 1; group < space->class.group_count; group++) {
    if (llabs(rows->strides[group]) != 1 || llabs(columns->strides[group]) <= 1) continue;
    int bytes = 0;
    for (int i = 0; i < program->input_count; i++)
      if (space->group_of[i] == group) bytes += dtype_size(program->inputs[i]->dtype);
    if (bytes > room) continue;
    room -= bytes;
    staged |= 1U << group;
  }
  return staged;
}

static Status map_tiles(const Program *program, Space *space, int row_axis, void *output) {
  int count = space->axis_count;
  Axis rows = space->axes[row_axis];
  for (int axis = row_axis; axis < count - 2; axis++) space->axes[axis] = space->axes[axis + 1];
  space->axes[count - 2] = rows;
  space->part_count = 3;
  space->class.part_starts[1] = (uint8_t)(count - 2);
  space->class.part_starts[2] = (uint8_t)(count - 1);
  space_finish_scalar(space);
  TileParameters parameters = {output, (unsigned)divide_up(rows.length, TILE_SIDE),
                               (unsigned)divide_up(space_part_size(space, 2), TILE_SIDE)};
  int64_t tiles = space_part_size(space, 0) * parameters.row_tiles * parameters.column_tiles;
  FusedKernel kernel = {"map",
                        "fused/tiles.cuh",
                        "gpulua::map_tiles",
                        {.grid = {(uint32_t)tiles}, .block = {TILE_SIDE, TILE_ROWS_AT_ONCE}},
                        &parameters,
                        sizeof parameters};
  return program_launch(program, space, &kernel);
}

// Enough loads in flight to cover the memory's latency, without copying a long program many times.
static int choose_unroll(const Program *program, int width) {
  if (!program->context->device->limits.wide) return 1;
  bool is_long = program->step_count > LONG_PROGRAM || program->input_count > MOST_INPUTS / 2;
  if (width == 1) return is_long ? 2 : 4;
  int bytes = 0;
  for (int i = 0; i < program->input_count; i++)
    bytes += width * dtype_size(program->inputs[i]->dtype);
  return is_long ? 1 : bytes < ACCESS_BYTES ? 4 : bytes <= 2 * ACCESS_BYTES ? 2 : 1;
}

static Status map_runs(const Program *program, const Space *space, MapParameters parameters) {
  uint32_t runs = (uint32_t)divide_up((int64_t)parameters.count, MAP_RUN);
  FusedKernel kernel = {"map",       "fused/runs.cuh", "gpulua::map_runs", {.grid = {runs}},
                        &parameters, sizeof parameters};
  return program_launch(program, space, &kernel);
}

Status map_program(const Program *program, const Array *target) {
  int64_t count = array_size(target);
  if (count == 0) return OK;
  Space space;
  space_start(&space, program, &target->shape, target->strides, target->dtype, false);
  space_add_part(&space, target->shape.ndim, ~0U, BY_OUTPUT);
  void *output = array_data(target);
  bool wide = program->context->device->limits.wide;
  int row_axis = wide ? find_transposed_axis(&space) : -1;
  if (row_axis >= 0) space.class.staged = choose_staged(program, &space, &space.axes[row_axis]);
  if (space.class.staged) return map_tiles(program, &space, row_axis, output);

  space_finish(&space, program, 0, output, true);
  MapParameters parameters = {output, (uint64_t)count};
  if (!wide && space.class.width == 1) return map_runs(program, &space, parameters);
  space.class.unroll = (uint8_t)choose_unroll(program, space.class.width);
  int64_t blocks = divide_up(count, (int64_t)MAP_THREADS * space.class.width * space.class.unroll);
  FusedKernel kernel = {"map",         "fused/map.cuh",
                        "gpulua::map", {.grid = {(uint32_t)blocks}, .block = {MAP_THREADS}},
                        &parameters,   sizeof parameters};
  return program_launch(program, &space, &kernel);
}

Status map_node(Node *node, const Array *target) {
  Program program;
  program_start(&program, array_context(target));
  program_add_node(&program, node);
  TRY(program_gate(&program));
  TRY(map_program(&program, target));
  program_mark(&program, COMPUTED);
  return OK;
}
