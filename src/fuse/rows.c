#include "fuse/rows.h"

#include <stdlib.h>

#include "fuse/dispatch.h"
#include "fuse/reduce_launch.h"
#include "fused/parameters.h"

enum {
  THREAD_ELEMENTS = 16, // that each holds in registers
  SCATTERED_ELEMENTS = 4,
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

// Whether the outputs need more of what the reductions read than their results.
static bool rereads_rows(const Program *program) {
  bool rereads[MOST_STEPS];
  for (int i = 0; i < program->step_count; i++) {
    const Step *step = &program->steps[i];
    rereads[i] = false;
    for (int k = 0; k < step->arity && step->op != STEP_REDUCE; k++) {
      int from = step_uses(program, step)[k].value, index = from & FROM_INDEX;
      if (from - index == FROM_STEP) rereads[i] |= rereads[index];
      if (from - index == FROM_INPUT) rereads[i] |= input_streams(program, index);
    }
  }
  for (int i = 0; i < program->output_count; i++)
    if (!program_step(program, program->outputs[i].value) ||
        rereads[program->outputs[i].value & FROM_INDEX])
      return true;
  return false;
}

static bool has_streaming_input(const Program *program) {
  for (int i = 0; i < program->input_count; i++)
    if (input_streams(program, i)) return true;
  return false;
}

const char *rows_refusal(const Program *program) {
  const Device *device = program->context->device;
  int64_t count = program_extent(program, program->reduced);
  int64_t rows = program_extent(program, ~program->reduced);
  if (count > THREAD_ELEMENTS && count * rows > SMALL_WORK && directions(program) & LIES_ACROSS)
    return "its rows run across memory, as a matrix's columns do";
  // Fusing would save no pass, and the unstored result would keep its large operand alive.
  if (program->phases == 1 && count * rows > SMALL_WORK && has_streaming_input(program) &&
      !rereads_rows(program))
    return "the work that follows needs only its small result";
  int64_t longest = (int64_t)ROW_THREADS * THREAD_ELEMENTS;
  if (device->info.capability >= FIRST_WITH_CLUSTERS) longest *= ROW_CLUSTER;
  if (!device->limits.wide && rows >= device->limits.processors) longest *= ROW_CLUSTER;
  return count > longest ? "its rows are too long to keep on the chip" : NULL;
}

static Status launch_loops(Space *space, RowParameters plan) {
  space_finish(space, REDUCED, 0);
  plan.lanes = (unsigned)divide_up(NARROW_RUN, (int64_t)plan.count);
  FusedKernel kernel = {"rows",
                        "fused/row_loops.cuh",
                        "gpulua::row_loops",
                        {.grid = {(uint32_t)divide_up((int64_t)plan.rows, plan.lanes)}},
                        &plan,
                        sizeof plan};
  return dispatch(space, &kernel);
}

// One processor is slow to take thousands of elements one by one, as from a matrix's column. So a
// cluster shares such a row, if there are processors to spare.
static bool shares_scattered_rows(const Program *program, const RowParameters *plan, int width) {
  enum { SHORTEST = 2048 };
  const Device *device = program->context->device;
  return device->info.capability >= FIRST_WITH_CLUSTERS && width == 1 && plan->count >= SHORTEST &&
         plan->count <= (uint64_t)ROW_CLUSTER * ROW_THREADS * SCATTERED_ELEMENTS &&
         plan->rows * ROW_CLUSTER <= device->limits.processors;
}

// How many vectors each thread holds.
static int choose_unroll(const Program *program, const RowParameters *plan, int width) {
  int64_t vectors = (int64_t)plan->count / width;
  if (plan->count * plan->rows <= SMALL_WORK && vectors <= ROW_THREADS) return 1;
  int unroll = THREAD_ELEMENTS / width;
  if (unroll < 2) unroll = 2;
  // A cluster's barriers are slow, so each of its threads takes more, where registers allow.
  if (program->input_count == 1 && width == 4 &&
      plan->count > (uint64_t)2 * ROW_THREADS * THREAD_ELEMENTS)
    unroll *= 2;
  while (unroll > 1 && unroll / 2 >= vectors) unroll /= 2;
  return unroll;
}

Status rows_launch(const Program *program) {
  Space space;
  space_start_rows(&space, program);
  RowParameters plan = {.rows = (uint64_t)space_part_size(&space, KEPT),
                        .count = (uint64_t)space_part_size(&space, REDUCED),
                        .lanes = 1,
                        .width = 1};
  if (!program->context->device->limits.wide) return launch_loops(&space, plan);

  space_finish(&space, REDUCED, READS_VECTORS | (program->per_row ? 0 : WRITES_VECTORS));
  LayoutClass *class = &space.class;
  class->carries = true;
  bool is_shared = shares_scattered_rows(program, &plan, class->width);
  class->unroll =
      is_shared ? SCATTERED_ELEMENTS : (uint8_t)choose_unroll(program, &plan, class->width);
  int64_t threads = divide_up((int64_t)plan.count, (int64_t) class->width * class->unroll);
  class->is_clustered = is_shared || threads > ROW_THREADS;
  if (class->is_clustered) threads = divide_up(threads, ROW_CLUSTER);
  while (plan.width < threads) plan.width *= 2;
  unsigned team = threads > 32 ? 32 * (unsigned)divide_up(threads, 32) : plan.width;
  if (team <= 32) plan.lanes = SHORT_ROWS_THREADS / team;
  // Smaller blocks leave each thread more registers.
  class->most_warps =
      team * plan.lanes <= SHORT_ROWS_THREADS ? SHORT_ROWS_THREADS / 32 : ROW_THREADS / 32;
  int64_t blocks =
      divide_up((int64_t)plan.rows, plan.lanes) * (class->is_clustered ? ROW_CLUSTER : 1);
  FusedKernel kernel = {"rows",         "fused/rows.cuh",
                        "gpulua::rows", {.grid = {(uint32_t)blocks}, .block = {team, plan.lanes}},
                        &plan,          sizeof plan};
  return dispatch(&space, &kernel);
}
