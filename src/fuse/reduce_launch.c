// A block holds `lanes` outputs (or vectors of them), each reduced by a `team` of threads. Where
// outputs are too few to fill the device, several blocks each take a span of the reduced axes, and
// the last to finish merges their results in a fixed order.
#include "fuse/reduce_launch.h"

#include "fuse/cost.h"
#include "fuse/dispatch.h"
#include "fuse/rows.h"
#include "fused/parameters.h"

enum { LONG_PROGRAM = 24, FEW_INPUTS = 8, NARROW_LANES = 64, NARROW_WORK = 1 << 16 };

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

const char *reduction_name(const Program *program) {
  const Step *step = program->steps + program->step_count - 1;
  while (step->op != STEP_REDUCE) step--;
  return reducer_name((Reducer)step->detail);
}

void space_start_rows(Space *space, const Program *program) {
  bool keeps_position = false;
  for (const Step *step = program->steps; step < program->steps + program->step_count; step++)
    keeps_position |= step->op == STEP_REDUCE && (step->detail == ARGMIN || step->detail == ARGMAX);
  space_start(space, program);
  space_add_part(space, ~program->reduced, BY_INPUTS);
  space_add_part(space, program->reduced, keeps_position ? AS_GIVEN : BY_INPUTS);
}

// Whether each row meets the same short vectors, as points meet centres. Neighbouring threads then
// do best to take different rows, and so all read one vector at a time.
static bool pairs_vectors(const Space *space) {
  const Program *program = space->program;
  bool has_runs = false;
  for (int i = 0; i < program->input_count; i++) {
    if (input_streams(program, i)) return false;
    has_runs |= program->inputs[i].run > 0;
  }
  return has_runs && space_part_size(space, KEPT) >= 32;
}

// Whether neighbours in memory belong to different outputs, as when summing down columns.
static bool runs_across(const Space *space) {
  const Axis *kept = space_last_axis(space, KEPT), *reduced = space_last_axis(space, REDUCED);
  return kept->length > 1 && kept->input_step &&
         (!reduced->input_step || kept->input_step < reduced->input_step);
}

static bool has_many_slow_steps(const Program *program) {
  enum { FEW = 2 };
  int slow = 0;
  for (const Step *step = program->steps; step < program->steps + program->step_count; step++)
    slow += is_slow_to_compile(step->op, step->type);
  return slow > FEW;
}

static int count_streams(const Program *program) {
  int count = 0;
  for (int i = 0; i < program->input_count; i++) count += input_streams(program, i);
  return count;
}

static bool gathers(const Program *program) {
  for (int i = 0; i < program->input_count; i++)
    if (program->inputs[i].is_late) return true;
  return false;
}

// Gathers, draws, long functions and short inner loops do best with many threads, and the rest with
// many loads each.
static int choose_unroll(const Program *program, int width, bool across) {
  if (program->draw_count || has_many_slow_steps(program)) return 1;
  for (int i = 0; i < program->input_count; i++)
    if (program->inputs[i].run) return 1;
  if (gathers(program)) return width > 1 && !across && program->step_count <= LONG_PROGRAM ? 2 : 1;
  int unroll = width == 1 || (across && program->input_count == 1) ? 8 : 4;
  // Vectors that are broadcast over one matrix come from the cache, and put no loads in flight.
  bool has_one_stream = program->input_count <= FEW_INPUTS && count_streams(program) == 1;
  if (program->input_count > 2 && !has_one_stream) unroll /= 2;
  return program->step_count > LONG_PROGRAM ? unroll / 2 : unroll;
}

// Sets the plan's lanes too. `columns` and `steps` count vectors, along the kept and the reduced
// axes.
static unsigned choose_team(ReduceParameters *plan, const DeviceLimits *limits, bool across,
                            int width, int64_t columns, int64_t steps) {
  int64_t team = 1, lanes, threads = (int64_t)limits->processors * 1024;
  if (!limits->wide) {
    lanes = smaller(columns, NARROW_LANES);
  } else if (across) {
    // One cache line of each row: narrow tiles fill the device with little or no splitting.
    lanes = smaller(columns, width > 1 ? 8 : 32);
    if (columns < 4 * threads) team = smaller(REDUCE_THREADS / lanes, divide_up(steps, 8));
    lanes = smaller(columns, REDUCE_THREADS / team);
  } else {
    // Four loads a thread, or fewer while the device has threads to spare.
    while (team < REDUCE_THREADS &&
           (8 * team <= steps || (team < steps && columns * team < threads)))
      team *= 2;
    lanes = REDUCE_THREADS / team;
  }
  plan->lanes = (unsigned)lanes;
  return (unsigned)team;
}

static Geometry choose_geometry(ReduceParameters *plan, Space *space, bool across) {
  const DeviceLimits *limits = &space->program->context->device->limits;
  LayoutClass *class = &space->class;
  int64_t count = (int64_t)plan->count, along = across ? 1 : class->width;
  int64_t columns = (int64_t)plan->outputs / (across ? class->width : 1);
  unsigned team = choose_team(plan, limits, across, class->width, columns, divide_up(count, along));
  int64_t tiles = divide_up(columns, plan->lanes), round = team * along * class->unroll;
  int64_t shortest_span = limits->wide ? 2 * round : NARROW_WORK;
  // Each split pays for a merge, so take just enough to keep 64 KiB in flight on each processor.
  // kernels/fused/reduce_along.cuh counts on the four blocks that four loads come to.
  int loads = class->unroll * (across && count_streams(space->program) > 1 ? 2 : 1);
  int per_processor = class->width == 1 ? 16 : loads > 8 ? 2 : 16 / loads;
  // Gathers slow down if more blocks come than can run at once.
  if (class->unroll > 1 && gathers(space->program)) per_processor = 4;
  int64_t wanted = smaller((int64_t)limits->processors * per_processor, 1 << 15);
  // Without the merge a kernel compiles a fifth sooner. Few outputs keep it, however short they
  // are.
  class->may_split = tiles <= TICKET_COUNT && wanted / tiles > 1;
  int64_t splits = class->may_split ? smaller(wanted / tiles, count / shortest_span) : 1;
  int64_t span = divide_up(divide_up(count, splits > 1 ? splits : 1), round) * round;
  plan->span = (uint64_t)span;
  return (Geometry){.grid = {(uint32_t)tiles, (uint32_t)divide_up(count, span)},
                    .block = {across ? plan->lanes : team, across ? team : plan->lanes}};
}

static Geometry choose_loops(ReduceParameters *plan, const DeviceLimits *limits, bool across) {
  int64_t count = (int64_t)plan->count, outputs = (int64_t)plan->outputs;
  int64_t lanes = smaller(outputs, across ? REDUCE_TILE : divide_up(NARROW_WORK, count));
  int64_t tiles = divide_up(outputs, lanes), wanted = 4 * (int64_t)limits->processors;
  int64_t splits = tiles > TICKET_COUNT ? 1 : smaller(wanted / tiles, count * lanes / NARROW_WORK);
  int64_t span = divide_up(count, splits > 1 ? splits : 1);
  plan->lanes = (unsigned)lanes;
  plan->span = (uint64_t)span;
  return (Geometry){.grid = {(uint32_t)tiles, (uint32_t)divide_up(count, span)}};
}

Status reduce_launch(const Program *program) {
  Context *context = program->context;
  const DeviceLimits *limits = &context->device->limits;
  Space space;
  space_start_rows(&space, program);
  bool across = pairs_vectors(&space) || runs_across(&space);
  ReduceParameters plan = {.outputs = (uint64_t)space_part_size(&space, KEPT),
                           .count = (uint64_t)space_part_size(&space, REDUCED)};
  FusedKernel kernel = {reduction_name(program), .parameters = &plan,
                        .parameter_bytes = sizeof plan};
  // Random numbers come several at a time, so they need vectors on any device.
  if (limits->wide || program->draw_count) {
    space_finish(&space, across ? KEPT : REDUCED, READS_VECTORS | (across ? 0 : FINISHES_RAGGED));
    space.class.unroll = (uint8_t)choose_unroll(program, space.class.width, across);
    kernel.file = across ? "fused/reduce_across.cuh" : "fused/reduce_along.cuh";
    kernel.entry = across ? "gpulua::reduce_across" : "gpulua::reduce_along";
    kernel.geometry = choose_geometry(&plan, &space, across);
    space.class.is_simple_loop = space.class.width > 1;
  } else {
    space_finish(&space, across ? KEPT : REDUCED, 0);
    kernel.file = "fused/reduce_loops.cuh";
    kernel.entry = across ? "gpulua::reduce_loops<true>" : "gpulua::reduce_loops<false>";
    kernel.geometry = choose_loops(&plan, limits, across);
  }
  Block *partials = NULL;
  if (kernel.geometry.grid[1] > 1) {
    TRY(stream_tickets(context, &plan.tickets));
    TRY(scratch_alloc(
        context, kernel.geometry.grid[1] * plan.outputs * (size_t)program->state_bytes, &partials));
    plan.partials = partials->data;
  }
  Status status = dispatch(&space, &kernel);
  block_release(context, partials);
  return status;
}
