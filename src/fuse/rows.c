#include "fuse/rows.h"

#include <stdlib.h>

#include "fuse/dispatch.h"
#include "fuse/reduce_launch.h"
#include "fuse/tuning.h"
#include "fused/parameters.h"

enum {
  THREAD_ELEMENTS = 16, // that each holds in registers
  SHORT_ROWS_THREADS = 256,
  SMALL_WORK = 1 << 15, // elements, below which only the count of launches matters
  NARROW_RUN = 1 << 13,
};

static unsigned moving_axes(const Program *program, const int64_t steps[]) {
  unsigned axes = 0;
  for (int axis = 0; axis < program->shape.ndim; axis++)
    axes |= (unsigned)(steps[axis] != 0) << axis;
  return axes;
}

bool input_streams(const Program *program, int input) {
  unsigned axes = moving_axes(program, program->feeds[input].steps);
  return program->inputs[input].kind == INPUT_MEMORY && axes & program->reduced &&
         axes & ~program->reduced;
}

enum { LIES_ALONG = 1, LIES_ACROSS = 2 };

static unsigned direction(const Program *program, const int64_t steps[]) {
  int fastest = -1;
  for (int axis = 0; axis < program->shape.ndim; axis++)
    if (steps[axis] && (fastest < 0 || llabs(steps[axis]) < llabs(steps[fastest]))) fastest = axis;
  return fastest < 0 || program->reduced >> fastest & 1 ? LIES_ALONG : LIES_ACROSS;
}

static unsigned directions(const Program *program) {
  unsigned found = 0;
  for (int i = 0; i < program->input_count; i++)
    if (input_streams(program, i)) found |= direction(program, program->feeds[i].steps);
  for (int i = 0; i < program->output_count && !program->per_row; i++)
    found |= direction(program, program->groups[program->outputs[i].group]);
  return found;
}

bool reductions_disagree(const Program *program) {
  return program->reduction_count > 1 && shape_size(&program->shape) > SMALL_WORK &&
         directions(program) == (LIES_ALONG | LIES_ACROSS);
}

const char *rows_refusal(const Program *program) {
  const Device *device = program->context->device;
  int64_t count = program_extent(program, program->reduced);
  int64_t rows = program_extent(program, ~program->reduced);
  if (count > THREAD_ELEMENTS && count * rows > SMALL_WORK && directions(program) & LIES_ACROSS)
    return "its rows run across memory, as a matrix's columns do";
  int64_t longest = (int64_t)ROW_THREADS * THREAD_ELEMENTS;
  if (device->info.capability >= FIRST_WITH_CLUSTERS) longest *= ROW_CLUSTER;
  if (!device->limits.wide && rows >= device->limits.processors) longest *= ROW_CLUSTER;
  return count > longest ? "its rows are too long to keep on the chip" : NULL;
}

static Status launch_loops(Space *space, RowParameters plan) {
  space_finish(space, REDUCED, 0);
  space->class.unroll = THREAD_ELEMENTS / 2;
  plan.lanes = (unsigned)divide_up(NARROW_RUN, (int64_t)plan.count);
  FusedKernel kernel = {"rows",
                        "fused/row_loops.cuh",
                        "gpulua::row_loops",
                        {.grid = {(uint32_t)divide_up((int64_t)plan.rows, plan.lanes)}},
                        &plan,
                        sizeof plan};
  return dispatch(space, &kernel);
}

// How many vectors each thread holds.
static int choose_unroll(const RowParameters *plan, int width) {
  int64_t vectors = (int64_t)plan->count / width;
  if (plan->count * plan->rows <= SMALL_WORK && vectors <= ROW_THREADS) return 1;
  int unroll = TUNING("T_ROW", THREAD_ELEMENTS) / width;
  if (unroll < 2) unroll = 2;
  while (unroll > 1 && unroll / 2 >= vectors) unroll /= 2;
  return unroll;
}

Status rows_launch(const Program *program) {
  Space space;
  space_start_rows(&space, program);
  RowParameters plan = {.rows = (uint64_t)space_part_size(&space, KEPT),
                        .count = (uint64_t)space_part_size(&space, REDUCED),
                        .lanes = 1,
                        .team = 1};
  if (!program->context->device->limits.wide) return launch_loops(&space, plan);

  space_finish(&space, REDUCED, READS_VECTORS | (program->per_row ? 0 : WRITES_VECTORS));
  LayoutClass *class = &space.class;
  class->carries = true;
  class->unroll = (uint8_t)choose_unroll(&plan, class->width);
  int64_t threads = divide_up((int64_t)plan.count, (int64_t) class->width * class->unroll);
  class->is_clustered = threads > TUNING("T_CLUSTER", ROW_THREADS);
  if (threads > 32) {
    plan.team = 32 * (unsigned)divide_up(threads, class->is_clustered ? 32 * ROW_CLUSTER : 32);
  } else {
    while (plan.team < threads) plan.team *= 2;
    plan.lanes = (unsigned)TUNING("T_BLOCK", SHORT_ROWS_THREADS) / plan.team;
  }
  // Smaller blocks leave each thread more registers.
  class->most_warps =
      plan.team * plan.lanes <= SHORT_ROWS_THREADS ? SHORT_ROWS_THREADS / 32 : ROW_THREADS / 32;
  if (TUNING("T_BOUND", 0)) class->most_warps = 32;
  int64_t blocks =
      divide_up((int64_t)plan.rows, plan.lanes) * (class->is_clustered ? ROW_CLUSTER : 1);
  FusedKernel kernel = {
      "rows",         "fused/rows.cuh",
      "gpulua::rows", {.grid = {(uint32_t)blocks}, .block = {plan.team * plan.lanes}},
      &plan,          sizeof plan};
  return dispatch(&space, &kernel);
}
