// Work that one kernel would do more than once.
#include <math.h>

#include "fuse/cost.h"
#include "fuse/plan/rules.h"

enum { WIDEST_SPREAD = 4 };

// A comparison stores little, but the kernel still needs the values that it compares, as a rule.
static double store_cost(const Planner *planner, const Node *node) {
  DType dtype =
      node->op >= 0 && node->array.dtype == BOOL ? node->operands->type : node->array.dtype;
  return launch_cost(planner->context) +
         2.0 * BYTE_COST * (double)node_size(node) * dtype_size(dtype);
}

const Visit *find_waste(const Planner *planner, const Job *job, double slack, double *gain,
                        double *most_waste) {
  const Lowering *lowering = &planner->lowering;
  const Visit *best = NULL;
  for (const Visit *visit = lowering->visits; visit < lowering->visits + lowering->visit_count;
       visit++) {
    const Node *node = visit->node;
    if (!visit->is_last || node->op == NODE_VIEW || is_stored(node, planner->plan)) continue;
    double points = visit->points, work = visit->work, size = (double)node_size(node);
    for (int i = visit->earlier; i >= 0; i = lowering->visits[i].earlier) {
      points += lowering->visits[i].points;
      work += lowering->visits[i].work;
    }
    if (points < 1.01 * size || (!job->target && job->count == 1 && node == job->roots[0]))
      continue;
    double waste = fmin(work * (1 - size / points) - points * load_cost(node), slack);
    if (best && waste - store_cost(planner, node) <= *gain) continue;
    best = visit;
    *gain = waste - store_cost(planner, node);
    *most_waste = waste;
  }
  return best;
}

// Work is free while the kernel waits for memory.
double work_beyond_memory(const Lowering *lowering) {
  const Program *program = &lowering->program;
  double bytes = 0, largest = 0;
  for (int i = 0; i < program->input_count; i++)
    largest = fmax(largest, (double)program_input_bytes(program, i));
  for (int i = 0; i < program->output_count; i++)
    bytes += (double)program_extent(program, program->per_row ? ~program->reduced : ~0u) *
             dtype_size(program->outputs[i].dtype);
  return lowering->work -
         (program->context->device->limits.wide ? 0.5 * BYTE_COST * (bytes + largest) : 0);
}

// A short axis of the results along which the wasted work does not change, as the three components
// of a force share a distance. -1 if there is none.
int choose_spread(const Lowering *lowering, const Shape *shape, const Visit *wasted) {
  const Program *program = &lowering->program;
  unsigned moving = place_axes(&lowering->places[wasted->place]) | program->reduced;
  for (int axis = 0, kept = 0; axis < shape->ndim; axis++) {
    int64_t length = shape->lengths[axis];
    if (length > 1 && !(moving >> kept++ & 1) && length <= WIDEST_SPREAD) return axis;
  }
  return -1;
}
