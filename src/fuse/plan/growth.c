// The rules that apply as a node is made.
#include "fuse/expression.h"
#include "fuse/plan/rules.h"

// In one graph; well over a kernel's, to see where later work parts from it.
enum { MOST_NODES = 320 };

static bool cut_for_size(Survey *survey, Node *operand, Cut *cut) {
  if (survey->is_full) return cut_halfway(survey, cut);
  survey_sort(survey, &operand, 1);
  return cut_narrowly(survey, LARGEST_PART, cut, TOO_MUCH) || cut_at(cut, operand, TOO_MUCH);
}

// A long loop's own parts bring it no new inputs, so they do not count as time spent waiting.
static uint64_t hoard_clock(const Planner *planner) { return plan_clock(planner) - planner->parts; }

// It moves whenever a graph may have come to hold more than it did.
static uint64_t review_clock(const Planner *planner) {
  return hoard_clock(planner) + planner->large_snapshots;
}

// A pending chain keeps its inputs alive, and x = x + step in a loop would keep every turn's step.
static bool is_hoard(const Planner *planner, const Node *operand) {
  enum { FEW_BUFFERS = 3, MOST_BUFFERS = 16, LAUNCHES_TO_COUNT_AS_CARRIED = 4 };
  const Survey *survey = &planner->survey;
  Holdings holdings = survey_holdings(survey);
  if (holdings.snapshot_bytes && holdings.snapshot_bytes >= 2 * node_bytes(operand)) return true;
  // A block as large as x would be a high price for letting go of the mean in x - mean.
  if (holdings.count <= FEW_BUFFERS || 2 * node_bytes(operand) > holdings.bytes) return false;
  uint64_t waited = 0;
  for (int i = 0; i < survey->count; i++)
    if (hoard_clock(planner) - survey->nodes[i]->born > waited)
      waited = hoard_clock(planner) - survey->nodes[i]->born;
  return holdings.count >= MOST_BUFFERS || waited >= LAUNCHES_TO_COUNT_AS_CARRIED ||
         (uint64_t)holdings.bytes > most_held_bytes(planner->context);
}

static __attribute__((noinline)) bool cut_on_review(Planner *planner, Node *operand, bool is_frugal,
                                                    Cut *cut) {
  Survey *survey = survey_of(planner, &operand, 1);
  if (survey->count > MOST_NODES) return cut_for_size(survey, operand, cut);
  if (!is_frugal && operand->op != NODE_VIEW && is_hoard(planner, operand)) {
    cut_at(cut, operand, "it was keeping many inputs alive");
    return cut->is_optional = true;
  }
  for (int i = 0; i < survey->count; i++) {
    survey->nodes[i]->reviewed = review_clock(planner);
    survey->nodes[i]->height = 0;
  }
  return false;
}

// The weight of one shift of a chain, and the most that may lie under a node.
enum { TRIM = 1, SHIFT = 2, MOST_SHIFTS = 2 * SHIFT - 1 };

// Stages that each trim an array's edges cannot be the steps of a loop for long. On a large array,
// it is worth the host's time to weigh each stage's cost against its store.
static int weigh_view(const Node *view, const Node *operand) {
  enum { LARGE = 1 << 18 };
  if (operand->op < NODE_CAST) return 0;
  int64_t size = node_size(view), whole = node_size(operand);
  return size >= whole ? 0 : size >= LARGE && 4 * size >= 3 * whole ? TRIM : SHIFT;
}

// A pad of several axes is a node for each, and counts once together with the slices taken of it.
static int weigh_shift(const Node *node, const Node *operand) {
  if (node->op == NODE_VIEW) return weigh_view(node, operand);
  if (node->op != NODE_PAD && node->op != NODE_JOIN) return 0;
  if (operand->op == NODE_PAD)
    return node->op == NODE_JOIN || operand->pad.axis >= node->pad.axis ? SHIFT : 0;
  return operand->op >= NODE_CAST || operand->op == NODE_JOIN ? SHIFT : 0;
}

static inline int count_shifts(const Node *node) {
  int most = 0;
  for (const Edge *edge = node->operands, *end = edge + node->arity; edge < end; edge++) {
    const Node *operand = edge->node;
    if (!operand || operand->op == NODE_LOAD) continue;
    int shifts = operand->shifts + (node->op < NODE_CAST ? weigh_shift(node, operand) : 0);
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
  if ((node->shifts = (uint8_t)count_shifts(node)) <= MOST_SHIFTS) return false;
  survey_sort(survey, operands, node->arity);
  int unshifted = 0;
  while (!survey->nodes[unshifted]->shifts) unshifted++;
  cut_at(cut, survey->nodes[0], REASON);
  if ((cut->count = survey_frontier(survey, unshifted, cut->nodes)) > 1) return true;
  while (!*operands || !(*operands)->shifts) operands++;
  return cut_at(cut, *operands, REASON);
}

// The review of one of several arrays that advance together has covered all but the top of the
// others.
static int height_now(const Node *node, int levels) {
  if (!node->height || !levels) return node->height;
  int most = 0;
  for (const Edge *edge = node->operands, *end = edge + node->arity; edge < end; edge++) {
    int below = edge->node ? height_now(edge->node, levels - 1) : 0;
    if (below > most) most = below;
  }
  return most < node->height ? most + 1 : node->height;
}

// This runs for every operation, so the usual case takes one short loop.
bool plan_node(Planner *planner, Node *node, bool is_frugal, Cut *cut) {
  enum { LEVELS_BETWEEN_REVIEWS = 24, TOP_LEVELS = 4 };
  uint64_t clock = review_clock(planner);
  int height = 0, shifts = 0;
  for (const Edge *edge = node->operands, *end = edge + node->arity; edge < end; edge++) {
    Node *operand = edge->node;
    if (!operand || operand->op == NODE_LOAD) continue;
    if (operand->height >= LEVELS_BETWEEN_REVIEWS)
      operand->height = (uint8_t)height_now(operand, TOP_LEVELS);
    // A review walks the whole graph, so it comes only after a launch, a copy or many more levels.
    bool is_due = operand->reviewed != clock || operand->height >= LEVELS_BETWEEN_REVIEWS;
    if (is_due && cut_on_review(planner, operand, is_frugal, cut)) return true;
    if (operand->height >= height) height = operand->height + 1;
    if (operand->shifts > shifts) shifts = operand->shifts;
  }
  node->born = hoard_clock(planner);
  node->reviewed = clock;
  node->height = (uint8_t)height;
  node->shifts = (uint8_t)(node->op >= NODE_CAST ? shifts : count_shifts(node));
  return node->shifts > MOST_SHIFTS && cut_shifts(planner, node, cut);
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
