// A block holds `lanes` outputs (or vectors of them), each reduced by a `team` of threads. Where
// outputs are too few to fill the device, several blocks each take a span of the reduced axes, and
// the last to finish merges their results in a fixed order.
#include "fuse/reduce_launch.h"

#include "fuse/codegen.h"
#include "fuse/expression.h"
#include "fused/parameters.h"

enum { KEPT, REDUCED, LONG_PROGRAM = 24, LARGEST_STATE = 16, NARROW_LANES = 64 };

#define REDUCER(name, type)                                                                        \
  {                                                                                                \
    name, { "gpulua::reduce<gpulua::" type ", false>", "gpulua::reduce<gpulua::" type ", true>" }  \
  }
static const struct {
  const char *name, *entries[2];
} REDUCERS[] = {
    [SUM] = REDUCER("sum", "Sum"),          [PRODUCT] = REDUCER("prod", "Product"),
    [MINIMUM] = REDUCER("min", "Minimum"),  [MAXIMUM] = REDUCER("max", "Maximum"),
    [ANY] = REDUCER("any", "Any"),          [ALL] = REDUCER("all", "All"),
    [ARGMIN] = REDUCER("argmin", "ArgMin"), [ARGMAX] = REDUCER("argmax", "ArgMax"),
};

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

// Whether neighbours in memory belong to different outputs, as when summing down columns.
static bool runs_across(const Space *space) {
  const Axis *kept = &space->axes[space->class.part_starts[KEPT + 1] - 1];
  const Axis *reduced = &space->axes[space->class.part_starts[REDUCED + 1] - 1];
  if (kept->length == 1) return false;
  int64_t kept_step = space_input_step(space, kept),
          reduced_step = space_input_step(space, reduced);
  return kept_step && (reduced->length == 1 || !reduced_step || kept_step < reduced_step);
}

static bool lay_out(Space *space, const Program *program, const Shape *shape, const Fold *fold) {
  int64_t strides[MAX_AXES], stride = 1;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    bool reduced = fold->axes >> axis & 1;
    strides[axis] = reduced ? 0 : stride;
    if (!reduced) stride *= shape->lengths[axis];
  }
  bool keeps_position = fold->reducer == ARGMIN || fold->reducer == ARGMAX;
  space_start(space, program, shape, strides, fold->dtype, true);
  space_add_part(space, shape->ndim, ~fold->axes, BY_INPUTS);
  space_add_part(space, shape->ndim, fold->axes, keeps_position ? AS_GIVEN : BY_INPUTS);
  bool across = runs_across(space);
  space_finish(space, program, across ? KEPT : REDUCED, NULL, !across);
  int unroll = space->class.width == 1 || (across && program->input_count == 1) ? 8 : 4;
  if (program->input_count > 2) unroll /= 2;
  if (program->step_count > LONG_PROGRAM) unroll /= 2;
  space->class.unroll = (uint8_t)unroll;
  return across;
}

// `columns` and `steps` count vectors, along the kept and the reduced axes.
static void choose_team(ReduceParameters *plan, const DeviceLimits *limits, bool across, int width,
                        int64_t columns, int64_t steps) {
  int64_t team = 1, lanes;
  if (!limits->wide) {
    lanes = smaller(columns, NARROW_LANES);
  } else if (across) {
    // One cache line of each row: narrow tiles fill the device with little or no splitting.
    lanes = smaller(columns, width > 1 ? 8 : 32);
    team = smaller(REDUCE_THREADS / lanes, divide_up(steps, 8));
    lanes = smaller(columns, REDUCE_THREADS / team);
  } else {
    // Four loads a thread, or fewer while the device has threads to spare.
    int64_t threads = (int64_t)limits->processors * 1024;
    while (team < REDUCE_THREADS &&
           (8 * team <= steps || (team < steps && columns * team < threads)))
      team *= 2;
    lanes = REDUCE_THREADS / team;
  }
  plan->team = (unsigned)team;
  plan->lanes = (unsigned)lanes;
}

static Geometry choose_geometry(ReduceParameters *plan, const DeviceLimits *limits,
                                const LayoutClass *class, bool across) {
  int64_t count = (int64_t)plan->count, along = across ? 1 : class->width;
  int64_t columns = (int64_t)plan->outputs / (across ? class->width : 1);
  choose_team(plan, limits, across, class->width, columns, divide_up(count, along));
  int64_t tiles = divide_up(columns, plan->lanes), round = plan->team * along * class->unroll;
  int64_t shortest_span = limits->wide ? 2 * round : 1 << 16;
  // Each split pays for a merge, so take just enough to keep 64 KiB in flight on each processor.
  int per_processor = class->width == 1 ? 16 : across ? 2 : 4;
  int64_t wanted = smaller((int64_t)limits->processors * per_processor, 1 << 15);
  int64_t splits = tiles > TICKET_COUNT ? 1 : smaller(wanted / tiles, count / shortest_span);
  int64_t span = divide_up(divide_up(count, splits > 1 ? splits : 1), round) * round;
  plan->span = (uint64_t)span;
  return (Geometry){.grid = {(uint32_t)tiles, (uint32_t)divide_up(count, span)},
                    .block = {plan->team * plan->lanes}};
}

Status reduce_launch(const Array *operand, const Fold *fold, void *output) {
  Program program;
  TRY(expression_consume(operand, &operand->shape, &program));
  TRY(program_gate(&program));
  Context *context = program.context;
  Space space;
  bool across = lay_out(&space, &program, &operand->shape, fold);
  ReduceParameters plan = {.output = output,
                           .outputs = (uint64_t)space_part_size(&space, KEPT),
                           .count = (uint64_t)space_part_size(&space, REDUCED),
                           .divisor = fold->divisor,
                           .root = fold->root};
  FusedKernel kernel = {REDUCERS[fold->reducer].name,
                        "fused/reduce.cuh",
                        REDUCERS[fold->reducer].entries[across],
                        choose_geometry(&plan, &context->device->limits, &space.class, across),
                        &plan,
                        sizeof plan};
  Block *partials = NULL;
  if (kernel.geometry.grid[1] > 1) {
    TRY(stream_tickets(context, &plan.tickets));
    TRY(scratch_alloc(context, kernel.geometry.grid[1] * plan.outputs * LARGEST_STATE, &partials));
    plan.partials = partials->data;
  }
  Status status = program_launch(&program, &space, &kernel);
  block_release(context, partials);
  if (status == OK)
    program_mark(&program, expression_is_cheap(&program, operand) ? COMPUTED_CHEAPLY : COMPUTED);
  return status;
}
