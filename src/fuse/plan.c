// Lua has no reference counts, so a dead temporary looks alive, and no rule here asks whether it
// is: the collector may save a copy, but it never chooses a kernel.
//
// There are two moments to decide. As a node is made, only the growth of the graph is checked. When
// values are needed, the graph is lowered to one kernel; each rule may then name nodes to store
// first, after which the lowering is tried again.
#include "fuse/plan.h"

#include <math.h>

#include "base/hash.h"
#include "fuse/cost.h"
#include "fuse/expression.h"
#include "fuse/rows.h"

enum {
  MOST_NODES = 320,   // in one graph; well over a kernel's, to see where later work parts from it
  USUAL_PART = 96,    // of a graph that is cut for its size,
  LARGEST_PART = 144, // unless a narrower place lies before this
  PART_INPUTS = 27,   // likewise
  MANY_RESULTS = 1 << 14, // a short reduction to this many is worth a kernel for its length
  WIDEST_SPREAD = 4,
};

static bool cut_at(Cut *cut, Node *node, const char *reason) {
  cut->count = 1;
  cut->nodes[0] = node->op == NODE_VIEW ? node->operands->node : node;
  cut->reason = reason;
  cut->is_optional = false;
  return true;
}

static Survey *survey_of(Planner *planner, Node *const roots[], int count) {
  survey_start(&planner->survey, planner->context, planner->plan);
  for (int i = 0; i < count; i++) survey_add(&planner->survey, roots[i]);
  return &planner->survey;
}

// Parts a sorted graph where the fewest bytes cross. In a loop, that is the same point of each
// turn, so its kernels repeat.
static bool cut_narrowly(const Survey *survey, int most, Cut *cut, const char *reason) {
  int end = survey_prefix(survey, most < survey->count ? most : survey->count - 1, PART_INPUTS,
                          MOST_DRAWS);
  int best = 0;
  int64_t least = INT64_MAX, bytes[SURVEY_ROOM];
  survey_frontier_bytes(survey, end, bytes);
  for (int count = end / 4 + 1; count <= end; count++) {
    if (bytes[count] < 0 || bytes[count] > least || (bytes[count] == least && count > USUAL_PART))
      continue;
    best = count;
    least = bytes[count];
  }
  cut->count = best ? survey_frontier(survey, best, cut->nodes) : 0;
  cut->reason = reason;
  cut->is_optional = false;
  return cut->count > 0;
}

static const char TOO_MUCH[] = "the rest would not fit in one kernel with it";

// Any node of an unsorted survey has all of its graph there, even if the survey is full.
static bool cut_halfway(const Survey *survey, Cut *cut) {
  int index = survey->count / 2;
  while (survey->nodes[index]->op == NODE_VIEW) index++;
  return cut_at(cut, survey->nodes[index], TOO_MUCH);
}

// ---- As a node is made

static uint64_t most_held_bytes(const Context *context) {
  uint64_t limit = context->runtime->settings.memory_limit;
  return (limit ? limit : context->device->info.memory) / 8;
}

static bool cut_for_size(Survey *survey, Node *operand, Cut *cut) {
  if (survey->is_full) return cut_halfway(survey, cut);
  survey_sort(survey, &operand, 1);
  return cut_narrowly(survey, LARGEST_PART, cut, TOO_MUCH) || cut_at(cut, operand, TOO_MUCH);
}

// A pending chain keeps its inputs alive, and x = x + step in a loop would keep every turn's step.
static bool cut_hoard(const Planner *planner, Node *operand, Cut *cut) {
  enum { FEW_BUFFERS = 3, MOST_BUFFERS = 16, LAUNCHES_TO_COUNT_AS_CARRIED = 4 };
  const Survey *survey = &planner->survey;
  Holdings holdings = survey_holdings(survey);
  // A block as large as x would be a high price for letting go of the mean in x - mean.
  if (holdings.count <= FEW_BUFFERS || 2 * node_bytes(operand) > holdings.bytes) return false;
  uint64_t waited = 0;
  for (int i = 0; i < survey->count; i++)
    if (plan_clock(planner) - survey->nodes[i]->born > waited)
      waited = plan_clock(planner) - survey->nodes[i]->born;
  if (holdings.count < MOST_BUFFERS && waited < LAUNCHES_TO_COUNT_AS_CARRIED &&
      (uint64_t)holdings.bytes <= most_held_bytes(planner->context))
    return false;
  cut_at(cut, operand, "it was keeping many inputs alive");
  return cut->is_optional = true;
}

static __attribute__((noinline)) bool cut_on_review(Planner *planner, Node *operand, bool is_frugal,
                                                    Cut *cut) {
  Survey *survey = survey_of(planner, &operand, 1);
  if (survey->count > MOST_NODES) return cut_for_size(survey, operand, cut);
  if (!is_frugal && operand->op != NODE_VIEW && cut_hoard(planner, operand, cut)) return true;
  for (int i = 0; i < survey->count; i++) {
    survey->nodes[i]->reviewed = plan_clock(planner);
    survey->nodes[i]->height = 0;
  }
  return false;
}

// A pad of several axes is a node for each, and counts once together with the slices taken of it.
static bool shifts_a_chain(const Node *node, const Node *operand) {
  if (node->op == NODE_VIEW)
    return operand->op >= NODE_CAST && node_size(node) < node_size(operand);
  if (node->op != NODE_PAD && node->op != NODE_JOIN) return false;
  if (operand->op == NODE_PAD) return node->op == NODE_JOIN || operand->pad.axis >= node->pad.axis;
  return operand->op >= NODE_CAST || operand->op == NODE_JOIN;
}

static int count_shifts(const Node *node) {
  int most = 0;
  for (int i = 0; i < node->arity; i++) {
    const Node *operand = node->operands[i].node;
    if (!operand || operand->op == NODE_LOAD) continue;
    int shifts = operand->shifts + shifts_a_chain(node, operand);
    if (shifts > most) most = shifts;
  }
  return most;
}

// Each time step of a stencil multiplies the work of those under it. Where several arrays advance
// together, they are stored together, as they stood before the first shift of a chain.
static __attribute__((noinline)) bool cut_shifts(Planner *planner, Node *node, Cut *cut) {
  static const char REASON[] = "a later step reads it at several positions";
  Node *all[MOST_CALL_OPERANDS] = {0}, **operands = all;
  for (int i = 0; i < node->arity; i++) all[i] = node->operands[i].node;
  Survey *survey = survey_of(planner, operands, node->arity);
  if (survey->is_full) return cut_halfway(survey, cut);
  for (int i = 0; i < survey->count; i++)
    survey->nodes[i]->shifts = (uint8_t)count_shifts(survey->nodes[i]);
  if ((node->shifts = (uint8_t)count_shifts(node)) < 2) return false;
  survey_sort(survey, operands, node->arity);
  int unshifted = 0;
  while (!survey->nodes[unshifted]->shifts) unshifted++;
  cut_at(cut, survey->nodes[0], REASON);
  if ((cut->count = survey_frontier(survey, unshifted, cut->nodes)) > 1) return true;
  while (!*operands || !(*operands)->shifts) operands++;
  return cut_at(cut, *operands, REASON);
}

// This runs for every operation, so the usual case takes one short loop.
bool plan_node(Planner *planner, Node *node, bool is_frugal, Cut *cut) {
  enum { LEVELS_BETWEEN_REVIEWS = 16 };
  uint64_t clock = plan_clock(planner);
  int height = 0, shifts = 0;
  for (const Edge *edge = node->operands, *end = edge + node->arity; edge < end; edge++) {
    Node *operand = edge->node;
    if (!operand || operand->op == NODE_LOAD) continue;
    // A review walks the whole graph, so it comes only after a launch, or after many more levels.
    bool is_due = operand->reviewed != clock || operand->height >= LEVELS_BETWEEN_REVIEWS;
    if (is_due && cut_on_review(planner, operand, is_frugal, cut)) return true;
    if (operand->height >= height) height = operand->height + 1;
    if (operand->shifts > shifts) shifts = operand->shifts;
  }
  node->born = node->reviewed = clock;
  node->height = (uint8_t)height;
  node->shifts = (uint8_t)(node->op >= NODE_CAST ? shifts : count_shifts(node));
  return node->shifts >= 2 && cut_shifts(planner, node, cut);
}

// Left pending, a few rows of a large table would cost a copy of all of it at its next write.
bool plan_runs_at_once(const Node *node) {
  enum { SMALL_TABLE = 256 << 10 };
  if (node->op != NODE_GATHER) return false;
  int64_t table = node_bytes(node->operands->node);
  return table > SMALL_TABLE && table > 4 * node_bytes(node);
}

// These hold far more than they give, or owe a check; see fuse/waiting.h.
bool plan_waits_in_line(const Node *node) {
  return node->op == NODE_REDUCE || node->op == NODE_OPAQUE || node->unchecked;
}

bool plan_has_waited_enough(const Planner *planner, const Node *node) {
  enum { LAUNCHES = 3 };
  return plan_clock(planner) - node->queued >= LAUNCHES;
}

// Whether they differ only in axes of length 1, as a mean does with and without keepdims.
static bool are_alike(const Shape *a, const Shape *b) {
  for (int i = 0, j = 0;; i++, j++) {
    while (i < a->ndim && a->lengths[i] == 1) i++;
    while (j < b->ndim && b->lengths[j] == 1) j++;
    if (i == a->ndim || j == b->ndim) return i == a->ndim && j == b->ndim;
    if (a->lengths[i] != b->lengths[j]) return false;
  }
}

bool plan_may_join(const Node *a, const Node *b) {
  return !a->recipe && !b->recipe && are_alike(&a->array.shape, &b->array.shape);
}

// ---- Work with a kernel of its own

static bool is_root(const Job *job, const Node *node) {
  for (int i = 0; i < job->count; i++)
    if (job->roots[i] == node) return true;
  return false;
}

// A gather's own kernel serves where there is nothing to fuse, and reports faults.
static bool takes_its_recipe(const Planner *planner, const Node *node) {
  if (!node->recipe) return false;
  for (int i = 0; i < node->arity; i++)
    if (!is_stored(node->operands[i].node, planner->plan)) return false;
  return node->can_fault == node->unchecked;
}

static bool describe_follower(const Node *result, const Node *user, Follower *follower) {
  DType dtype = result->array.dtype;
  if (user->op < 0 || user->arity > 2 || user->can_fault || user->array.dtype != dtype ||
      !shape_equal(&user->array.shape, &result->array.shape))
    return false;
  *follower = (Follower){.op = (Op)user->op, .result_first = user->operands->node == result};
  if (user->arity == 1) return true;
  const Edge *other = &user->operands[follower->result_first];
  if (!other->node) follower->constant = other->constant;
  if (other->node) follower->array = &other->node->array;
  return other->type == dtype &&
         (!other->node || (other->node->op == NODE_LOAD && other->node->array.dtype == dtype));
}

// A recipe takes on the operations that alone use its result. If the script later needs a value
// that they skipped, it must run again; results of that shape then stop there from the start.
static void find_followers(Planner *planner, const Job *job, Node *node, Decision *decision) {
  decision->with_recipe = node;
  decision->follower_count = 0;
  if (!node->recipe->takes) return;
  const Shape *shape = &node->array.shape;
  uint8_t *regret =
      &planner->regrets[hash_bytes(shape->lengths, (size_t)shape->ndim * sizeof(int64_t)) %
                        REGRET_SLOTS];
  const Survey *survey = survey_of(planner, job->roots, job->count);
  int count = 0;
  for (Node *last = node, *user; count < MOST_FOLLOWERS - *regret; last = user) {
    if (is_root(job, last) || survey_users(survey, last, &user) != 1 ||
        (node->computed && !user->computed) ||
        !describe_follower(last, user, &decision->followers[count]))
      break;
    decision->following[count++] = user;
  }
  if (node->computed && !planner->is_explaining) *regret = (uint8_t)(MOST_FOLLOWERS - count);
  const Array *operands[MOST_RECIPE_OPERANDS];
  for (int i = 0; i < node->arity; i++) operands[i] = &node->operands[i].node->array;
  if (count)
    decision->follower_count =
        node->recipe->takes(operands, node->details, &node->array, decision->followers, count);
}

static void plan_opaque(Planner *planner, const Job *job, Node *node, Decision *decision) {
  find_followers(planner, job, node, decision);
  Node *last = decision->follower_count ? decision->following[decision->follower_count - 1] : node;
  if (!job->target && job->count == 1 && last == job->roots[0])
    decision->kind = RECIPE;
  else
    cut_at(&decision->cut, last, "it has a kernel of its own");
}

// ---- Reductions

static bool is_sibling(const Node *a, const Node *b) {
  return b->op == NODE_REDUCE && a->reduce.axes == b->reduce.axes &&
         shape_equal(&a->operands->node->array.shape, &b->operands->node->array.shape);
}

static bool reaches(const Node *from, const Node *to, int depth) {
  enum { NEAR = 6 };
  if (!from || from->serial <= to->serial) return from == to;
  if (depth == NEAR) return true;
  for (int i = 0; i < from->arity; i++)
    if (reaches(from->operands[i].node, to, depth + 1)) return true;
  return false;
}

// Reductions along the same axes, none of which needs another, share one pass.
static bool cut_reduction(Planner *planner, const Job *job, Node *node, Cut *cut,
                          const char *reason) {
  cut_at(cut, node, reason);
  if (is_root(job, node)) return true;
  const Survey *survey = survey_of(planner, job->roots, job->count);
  for (int i = 0; i < survey->count && cut->count < MOST_ROOTS; i++) {
    Node *other = survey->nodes[i];
    bool joins = is_sibling(node, other) && !is_root(job, other);
    for (int k = 0; k < cut->count && joins; k++)
      joins = !reaches(other, cut->nodes[k], 0) && !reaches(cut->nodes[k], other, 0);
    if (joins) cut->nodes[cut->count++] = other;
  }
  return true;
}

static bool cut_unfit_reduction(Planner *planner, const Job *job, Cut *cut) {
  const Lowering *lowering = &planner->lowering;
  const Program *program = &lowering->program;
  if (!program->phases) return false;
  const char *reason = job->is_sequential ? "the operation that takes it cannot reduce as well"
                       : reductions_disagree(program)
                           ? "it runs through memory in another direction"
                       : needs_rows(program) ? rows_refusal(program)
                                             : NULL;
  for (int i = 0; reason && i < lowering->visit_count; i++) {
    const Step *step = program_step(program, lowering->visits[i].value);
    Node *node = lowering->visits[i].node;
    if (node->op != NODE_REDUCE || step->op != STEP_REDUCE) continue;
    return reductions_disagree(program) ? cut_at(cut, node, reason)
                                        : cut_reduction(planner, job, node, cut, reason);
  }
  return false;
}

// ---- Work that one kernel would do more than once

static double store_cost(const Planner *planner, const Node *node) {
  return launch_cost(planner->context) + 2.0 * BYTE_COST * (double)node_bytes(node);
}

// The visit of the node that is most worth storing, by what the kernel wastes on it up to `slack`.
static const Visit *find_waste(const Planner *planner, const Job *job, double slack, double *gain,
                               double *most_waste) {
  const Lowering *lowering = &planner->lowering;
  const Visit *best = NULL;
  for (const Visit *visit = lowering->visits; visit < lowering->visits + lowering->visit_count;
       visit++) {
    const Node *node = visit->node;
    if (node->op == NODE_VIEW || is_stored(node, planner->plan)) continue;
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
static double work_beyond_memory(const Lowering *lowering) {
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
static int choose_spread(const Lowering *lowering, const Shape *shape, const Visit *wasted) {
  const Program *program = &lowering->program;
  unsigned moving = place_axes(&lowering->places[wasted->place]) | program->reduced;
  for (int axis = 0, kept = 0; axis < shape->ndim; axis++) {
    int64_t length = shape->lengths[axis];
    if (length > 1 && !(moving >> kept++ & 1) && length <= WIDEST_SPREAD) return axis;
  }
  return -1;
}

static const char WASTEFUL[] = "computing it at each use would cost more";

// ---- Work that an earlier kernel has done

// A short chain is computed again if that costs no more than storing it. Not so one that the script
// has built upon after it was computed: a loop would make it longer, and a new kernel, on each
// turn.
static bool may_compute_again(Planner *planner, Node *node, bool can_store_beside) {
  enum { SHORT_CHAIN = 12, FEW_TIMES = 3 };
  const Survey *survey = survey_of(planner, &node, 1);
  if (survey->count > SHORT_CHAIN) return false;
  double cost = BYTE_COST * (double)survey_holdings(survey).bytes;
  double own = BYTE_COST * (double)node_bytes(node);
  if (node->computed >= FEW_TIMES && cost >= own) return false;
  for (int i = 0; i < survey->count; i++) {
    const Node *each = survey->nodes[i];
    if (each->first_planned != node->first_planned || each->recipe || each->op == NODE_REDUCE)
      return false;
    cost += node_cost(each) * (double)node_size(each);
  }
  return cost <= 2 * own + (can_store_beside ? 0 : launch_cost(planner->context));
}

static bool cut_repeated(Planner *planner, const Job *job, Decision *decision) {
  Lowering *lowering = &planner->lowering;
  Program *program = &lowering->program;
  Cut *cut = &decision->cut;
  *cut = (Cut){.reason = "an earlier kernel computed it too", .is_optional = true};
  decision->beside_count = 0;
  for (int i = 0; i < lowering->visit_count && cut->count < WIDEST_CUT; i++) {
    const Visit *visit = &lowering->visits[i];
    Node *node = visit->node->op == NODE_VIEW ? visit->node->operands->node : visit->node;
    if (!visit->is_repeated || visit->earlier >= 0 || is_stored(node, planner->plan) ||
        (!job->target && is_root(job, node)))
      continue;
    // The same kernel can store what lies at the places of its results.
    bool is_beside = visit->place == 0 && visit->is_whole && node == visit->node && !node->recipe &&
                     lowering->spread < 0 && !job->is_sequential &&
                     decision->beside_count < MOST_BESIDE && program->output_count < MOST_OUTPUTS &&
                     program->group_count < MOST_GROUPS;
    if (may_compute_again(planner, node, is_beside)) continue;
    if (!is_beside) {
      cut->nodes[cut->count++] = node;
      continue;
    }
    program_add_output(program, visit->value, node->array.dtype, &lowering->places[0]);
    decision->beside[decision->beside_count++] = node;
  }
  return cut->count > 0;
}

// A loop whose operations differ from turn to turn makes a new long chain each time, and each would
// be a new kernel. So buffers count the new long kernels behind their values. Past a few, a long
// chain runs in short pieces, of which there are few kinds, until it has come up several times.
static bool is_restless(Planner *planner, Decision *decision) {
  enum { LONG_CHAIN = 12, FEW_NEW_KERNELS = 6, SIGHTINGS_FOR_EACH = 4 };
  const Program *program = &planner->lowering.program;
  uint8_t novelty = 0;
  for (int i = 0; i < program->input_count; i++) {
    const Buffer *buffer = program->feeds[i].array ? program->feeds[i].array->buffer : NULL;
    if (buffer && buffer->novelty > novelty) novelty = buffer->novelty;
  }
  decision->novelty = novelty;
  if (program->step_count < LONG_CHAIN ||
      program->steps[program->step_count - 1].depth < LONG_CHAIN || planner->is_explaining)
    return false;
  uint64_t hash = hash_bytes(program->steps, (size_t)program->step_count * sizeof(Step)) ^
                  hash_bytes(program->uses, (size_t)program->use_count * sizeof(Use));
  __typeof__(*planner->sightings) *seen = &planner->sightings[hash % SIGHTING_SLOTS];
  if (seen->hash != hash) *seen = (__typeof__(*seen)){.hash = hash};
  if (seen->is_fused) return false;
  if (novelty >= FEW_NEW_KERNELS && ++seen->count < (uint32_t)novelty * SIGHTINGS_FOR_EACH)
    return true;
  seen->is_fused = true;
  decision->novelty += novelty < UINT8_MAX;
  return false;
}

static bool cut_piece(Planner *planner, const Job *job, Cut *cut) {
  enum { PIECE = 3 };
  Survey *survey = survey_of(planner, job->roots, job->count);
  if (survey->count <= PIECE || survey->is_full) return false;
  survey_sort(survey, job->roots, job->count);
  return cut_narrowly(survey, PIECE, cut, "this loop keeps making new chains");
}

// ---- One kernel

// False if nothing can be stored, so that the lowering must do without unrolling.
static bool cut_too_large(Planner *planner, const Job *job, Cut *cut) {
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
  if (cut_narrowly(survey, 2 * survey->count / 3 + 1, cut, TOO_MUCH)) return true;
  // The oldest node reads only what is stored, and any one such node fits.
  for (int i = 0;; i++)
    if (survey->nodes[i]->op != NODE_VIEW) return cut_at(cut, survey->nodes[i], TOO_MUCH);
}

// False if the lowering is to be tried again with other settings.
static bool plan_around_obstacle(Planner *planner, const Job *job, Decision *decision) {
  Lowering *lowering = &planner->lowering;
  if (lowering->obstacle == IS_OPAQUE) {
    plan_opaque(planner, job, lowering->blamed, decision);
    return true;
  }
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
  return lower(&planner->lowering, planner->context, job->roots, job->count,
               job->target ? job->target : &layout);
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
  return wasted && gain > 0 && cut_at(cut, wasted->node, WASTEFUL);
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
  lowering->plan = planner->plan;
  lowering->unrolled_above = job->is_sequential ? 0 : MANY_RESULTS;
  while (!lower_job(planner, job, -1))
    if (plan_around_obstacle(planner, job, decision)) return;
  if (cut_unfit_reduction(planner, job, cut) || cut_waste(planner, job, cut)) return;
  if (lowering->has_repeated && !job->is_frugal && cut_repeated(planner, job, decision)) return;
  if (is_restless(planner, decision) && (job->is_piecemeal = cut_piece(planner, job, cut))) return;
  decision->kind = PROGRAM;
}

// ---- After a collection

// A few readers each answer for all of an abandoned buffer, and many for their share of it.
static size_t bytes_to_answer_for(const Buffer *input) {
  enum { FEW_READERS = 64 };
  if (!input->abandoned) return 0;
  return input->references <= FEW_READERS ? input->bytes : input->bytes / (size_t)input->references;
}

// While memory is plentiful, only a chain that the script has left alone, and that holds many times
// its own size, is worth a kernel that it did not ask for.
bool plan_compacts(Planner *planner, const Buffer *buffer, bool ran_out, bool is_asked) {
  enum { MANY_TIMES = 16, RECENT_NODES = 32 };
  const Context *context = planner->context;
  Node *node = buffer->pending;
  bool is_short = ran_out || context->pool.live_bytes > 2 * most_held_bytes(context);
  if (!is_short && !is_asked && context->nodes_made - node->serial < RECENT_NODES) return false;
  Holdings holdings = survey_holdings(survey_of(planner, &node, 1));
  // A mask of a large array, say, would make a write to that array copy it.
  if (ran_out && (size_t)holdings.bytes >= 2 * buffer->bytes && holdings.count == 1) return true;
  size_t held =
      node->op == NODE_LOAD && node->array.buffer ? bytes_to_answer_for(node->array.buffer) : 0;
  for (int i = 0; i < holdings.count; i++) held += bytes_to_answer_for(holdings.buffers[i]);
  return held / (is_short || is_asked ? 1 : MANY_TIMES) > buffer->bytes;
}
