// When values are needed, the graph is lowered to one kernel. Each rule may then name nodes to
// store first, after which the lowering is tried again.
#include <math.h>

#include "fuse/cost.h"
#include "fuse/plan/rules.h"

// A short reduction to this many is worth a kernel for its length.
enum { MANY_RESULTS = 1 << 14 };

// A gather's own kernel serves where there is nothing to fuse, and reports faults.
static bool takes_its_recipe(const Planner *planner, const Node *node) {
  if (!node->recipe || (node->recipe->hosts && node->computed)) return false;
  for (int i = 0; i < node->arity; i++)
    if (!is_stored(node->operands[i].node, planner->plan)) return false;
  return node->can_fault == node->unchecked;
}

static int64_t count_turns(const Node *node) {
  return node->op == NODE_REDUCE ? node_size(node->operands->node) / node_size(node) : 0;
}

static int64_t count_lowered_turns(const Lowering *lowering) {
  int64_t turns = 0;
  for (int i = 0; i < lowering->visit_count; i++)
    if (lowering->visits[i].earlier < 0) turns += count_turns(lowering->visits[i].node);
  return turns;
}

// Unrolled reductions are slow to lower, so one attempt that shows how many of their turns fit
// serves for the rest.
static bool cut_after_reductions(Planner *planner, const Job *job, Cut *cut) {
  if (!job->most_turns) return false;
  Survey *survey = survey_of(planner, job->roots, job->count);
  if (survey->is_full) return false;
  survey_sort(survey, job->roots, job->count);
  int64_t turns = 0;
  for (int count = 0; count < survey->count; count++) {
    int64_t own = count_turns(survey->nodes[count]);
    if (turns && own && turns + own > job->most_turns)
      return cut_narrowly(survey, count, cut, TOO_MUCH);
    turns += own;
  }
  return false;
}

// False if nothing can be stored, so that the lowering must do without unrolling.
static bool cut_too_large(Planner *planner, Job *job, Cut *cut) {
  const Lowering *lowering = &planner->lowering;
  double gain, waste;
  const Visit *wasted = find_waste(planner, job, INFINITY, &gain, &waste);
  Survey *survey = survey_of(planner, job->roots, job->count);
  if (survey->is_full) return cut_halfway(survey, cut);
  survey_sort(survey, job->roots, job->count);
  if (survey->count > LARGEST_PART && cut_narrowly(survey, LARGEST_PART, cut, TOO_MUCH))
    return true;
  if (wasted && waste > 0) return cut_at(cut, wasted->node, TOO_MUCH);
  int reductions = 0;
  Node *inner = NULL;
  for (int i = survey->count - 1; i >= 0; i--) {
    reductions += survey->nodes[i]->op == NODE_REDUCE;
    if (survey->nodes[i]->op == NODE_REDUCE && !is_root(job, survey->nodes[i]))
      inner = survey->nodes[i];
  }
  if (reductions == 1 && lowering->has_unrolled_by_choice) return false;
  if (inner && reductions <= 2) return cut_at(cut, inner, TOO_MUCH);
  if (lowering->has_unrolled_by_choice) job->most_turns = count_lowered_turns(lowering);
  if (cut_after_reductions(planner, job, cut)) return true;
  if (cut_narrowly(survey, 2 * survey->count / 3 + 1, cut, TOO_MUCH)) return true;
  // The oldest node reads only what is stored, and any one such node fits.
  for (int i = 0;; i++)
    if (survey->nodes[i]->op != NODE_VIEW) return cut_at(cut, survey->nodes[i], TOO_MUCH);
}

// False if the lowering is to be tried again with other settings.
static bool plan_around_obstacle(Planner *planner, Job *job, Decision *decision) {
  Lowering *lowering = &planner->lowering;
  if (lowering->obstacle == IS_OPAQUE) {
    if (!lowering->host && may_host(planner, job, lowering->blamed)) {
      lowering->host = lowering->blamed;
      return false;
    }
    plan_opaque(planner, job, lowering->blamed, decision);
    return true;
  }
  if (cut_unfit_host(planner, job, decision)) return true;
  if (lowering->obstacle == NO_STRIDES)
    return cut_at(&decision->cut, lowering->blamed, "strides cannot follow a view of it");
  if (lowering->obstacle == OTHER_AXES)
    return cut_reduction(planner, job, lowering->blamed, &decision->cut,
                         "it runs along other axes than the work that uses it");
  if (cut_too_large(planner, job, &decision->cut)) return true;
  lowering->unrolled_above = INT64_MAX;
  return false;
}

static bool lower_job(Planner *planner, const Job *job, int spread) {
  Array layout;
  if (!job->target) {
    layout.dtype = job->roots[0]->array.dtype;
    layout.shape = job->roots[0]->array.shape;
    row_major_strides(&layout.shape, layout.strides);
  }
  planner->lowering.spread = spread;
  const Array *target = job->target ? job->target : &layout;
  if (planner->is_explaining) // which pretends to store
    return lower(&planner->lowering, planner->context, job->roots, job->count, target);
  return lower_or_recall(&planner->recall, &planner->lowering, planner->context, job->roots,
                         job->count, target);
}

static bool cut_waste(Planner *planner, const Job *job, Cut *cut) {
  const Lowering *lowering = &planner->lowering;
  double launch = launch_cost(planner->context), gain, waste;
  if (lowering->work < launch / 16) return false;
  const Visit *wasted = find_waste(planner, job, work_beyond_memory(lowering), &gain, &waste);
  if (!wasted) return false;
  const Shape *shape = job->target ? &job->target->shape : &job->roots[0]->array.shape;
  int spread = job->is_sequential || waste < lowering->work / 4
                   ? -1
                   : choose_spread(lowering, shape, wasted);
  if (spread >= 0) {
    if (!lower_job(planner, job, spread) || cut_unfit_reduction(planner, job, cut))
      lower_job(planner, job, -1);
    wasted = find_waste(planner, job, work_beyond_memory(lowering), &gain, &waste);
  }
  return wasted && gain > 0 &&
         cut_at(cut, wasted->node, "computing it at each use would cost more");
}

// A loop over x:sin() would fill a kernel with them, which takes many seconds to compile. They are
// slow to run as well, so a store among them costs little.
static bool cut_slow_compile(Planner *planner, const Job *job, Cut *cut) {
  enum { MOST_SLOW_NODES = 16 };
  const Lowering *lowering = &planner->lowering;
  if (lowering->visit_count <= MOST_SLOW_NODES || job->is_frugal) return false;
  int slow = 0;
  for (const Visit *visit = lowering->visits; visit < lowering->visits + lowering->visit_count;
       visit++)
    slow += visit->earlier < 0 && !is_stored(visit->node, planner->plan) &&
            is_slow_to_compile(visit->node->op, visit->node->array.dtype);
  if (slow <= MOST_SLOW_NODES) return false;
  Survey *survey = survey_of(planner, job->roots, job->count);
  survey_sort(survey, job->roots, job->count);
  return cut->is_optional =
             cut_narrowly(survey, LARGEST_PART, cut, "one kernel would be slow to compile");
}

void plan_kernel(Planner *planner, Job *job, Decision *decision) {
  Lowering *lowering = &planner->lowering;
  Cut *cut = &decision->cut;
  decision->kind = CUT;
  decision->beside_count = 0;
  if (!job->target && job->count == 1 && takes_its_recipe(planner, job->roots[0])) {
    plan_opaque(planner, job, job->roots[0], decision);
    return;
  }
  if (job->is_piecemeal && cut_piece(planner, job, cut)) return;
  if (cut_after_reductions(planner, job, cut)) return;
  lowering->plan = planner->plan;
  lowering->host = NULL;
  lowering->unrolled_above = job->is_sequential ? 0 : MANY_RESULTS;
  while (!lower_job(planner, job, -1))
    if (plan_around_obstacle(planner, job, decision)) return;
  if (cut_unfit_host(planner, job, decision)) return;
  if (cut_unfit_reduction(planner, job, cut) || cut_waste(planner, job, cut)) return;
  if (cut_slow_compile(planner, job, cut)) return;
  if (lowering->has_repeated && !job->is_frugal && cut_repeated(planner, job, decision)) return;
  if (is_restless(planner, job, decision) && (job->is_piecemeal = cut_piece(planner, job, cut)))
    return;
  planner->parts += job->reason == TOO_MUCH && !planner->is_explaining;
  decision->kind = PROGRAM;
}
