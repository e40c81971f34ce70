// Where to part a graph, once a rule has found that it must be.
#include "fuse/cost.h"
#include "fuse/plan/rules.h"

enum {
  USUAL_PART = 96,  // nodes, unless a narrower place lies further on
  PART_INPUTS = 27, // at most
  PART_SLOW_NODES = 12,
};

const char TOO_MUCH[] = "the rest would not fit in one kernel with it";

bool cut_at(Cut *cut, Node *node, const char *reason) {
  cut->count = 1;
  cut->nodes[0] = node->op == NODE_VIEW ? node->operands->node : node;
  cut->reason = reason;
  cut->is_optional = false;
  return true;
}

Survey *survey_of(Planner *planner, Node *const roots[], int count) {
  survey_start(&planner->survey, planner->context, planner->plan);
  for (int i = 0; i < count; i++) survey_add(&planner->survey, roots[i]);
  return &planner->survey;
}

// How many of the first `most` nodes are quick enough to compile together.
static int quick_prefix(const Survey *survey, int most) {
  for (int count = 0, slow = 0; count < most; count++) {
    const Node *node = survey->nodes[count];
    if (is_slow_to_compile(node->op, node->array.dtype) && ++slow > PART_SLOW_NODES) return count;
  }
  return most;
}

// Whether the graph goes on after `count` nodes as it began.
static bool starts_again(const Survey *survey, int count) {
  enum { ENOUGH = 24 };
  for (int i = 0; i < ENOUGH; i++)
    if (count + i == survey->count || survey->nodes[i]->op != survey->nodes[count + i]->op)
      return false;
  return true;
}

// Parts a sorted graph where the fewest bytes cross. In a loop, that is the same point of each
// turn, so its kernels repeat; of several such points, it keeps to the one at which it began.
bool cut_narrowly(const Survey *survey, int most, Cut *cut, const char *reason) {
  int end = survey_prefix(survey, most < survey->count ? most : survey->count - 1, PART_INPUTS,
                          MOST_DRAWS);
  end = quick_prefix(survey, end);
  int best = 0;
  bool best_repeats = false;
  int64_t least = INT64_MAX, bytes[SURVEY_ROOM];
  survey_frontier_bytes(survey, end, bytes);
  for (int count = end / 4 + 1; count <= end; count++) {
    if (bytes[count] < 0 || bytes[count] > least) continue;
    bool repeats = starts_again(survey, count);
    if (bytes[count] == least && (repeats == best_repeats ? count > USUAL_PART : best_repeats))
      continue;
    best = count;
    best_repeats = repeats;
    least = bytes[count];
  }
  cut->count = best ? survey_frontier(survey, best, cut->nodes) : 0;
  cut->reason = reason;
  cut->is_optional = false;
  return cut->count > 0;
}

// Any node of an unsorted survey has all of its graph there, even if the survey is full.
bool cut_halfway(const Survey *survey, Cut *cut) {
  int index = survey->count / 2;
  while (survey->nodes[index]->op == NODE_VIEW) index++;
  return cut_at(cut, survey->nodes[index], TOO_MUCH);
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
