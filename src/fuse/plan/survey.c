#include "fuse/plan/survey.h"

#include <string.h>

#include "fuse/lower/lower.h"

#define FOR_EACH_EDGE(nodes, count, user, operand)                                                 \
  for (Node *const *user = (nodes); user < (nodes) + (count); user++)                              \
    for (const Edge *operand = (*user)->operands; operand < (*user)->operands + (*user)->arity;    \
         operand++)
#define FOR_EACH_OPERAND(survey, user, operand)                                                    \
  FOR_EACH_EDGE((survey)->nodes, (survey)->count, user, operand)

void survey_start(Survey *survey, Context *context, uint32_t plan) {
  survey->walk = ++context->runtime->walks;
  survey->plan = plan;
  survey->is_full = false;
  survey->count = survey->reader_count = 0;
}

static inline bool is_new(const Survey *survey, const Node *node) {
  return node && !survey_has(survey, node) && !is_stored(node, survey->plan);
}

static void add_new(Survey *survey, Node *node) {
  bool reads = false;
  for (const Edge *edge = node->operands, *end = edge + node->arity; edge < end; edge++) {
    reads |= edge->node && edge->node->op == NODE_LOAD;
    if (is_new(survey, edge->node) && !survey->is_full) add_new(survey, edge->node);
  }
  if (survey->count == SURVEY_ROOM) {
    survey->is_full = true;
    return;
  }
  node->visit = survey->walk;
  node->slot = (uint16_t)survey->count;
  survey->nodes[survey->count++] = node;
  if (reads) survey->readers[survey->reader_count++] = node;
}

void survey_add(Survey *survey, Node *root) {
  if (is_new(survey, root)) add_new(survey, root);
}

int survey_users(const Survey *survey, const Node *node, Node **user) {
  int count = 0;
  FOR_EACH_OPERAND(survey, each, operand) {
    if (operand->node != node) continue;
    *user = *each;
    count++;
  }
  return count;
}

// NULL unless the edge leads to a load that reads something.
static const Array *loaded_array(const Edge *edge) {
  return edge->node && edge->node->array.buffer ? &edge->node->array : NULL;
}

Holdings survey_holdings(const Survey *survey) {
  Holdings holdings;
  int64_t bytes[MOST_HELD];
  holdings.count = 0;
  FOR_EACH_EDGE(survey->readers, survey->reader_count, user, operand) {
    const Array *array = loaded_array(operand);
    if (!array || holdings.count == MOST_HELD) continue;
    int i = 0;
    while (i < holdings.count && holdings.buffers[i] != array->buffer) i++;
    if (i == holdings.count) bytes[holdings.count++] = 0;
    holdings.buffers[i] = array->buffer;
    if (array_distinct_bytes(array) > bytes[i]) bytes[i] = array_distinct_bytes(array);
  }
  holdings.bytes = holdings.snapshot_bytes = 0;
  for (int i = 0; i < holdings.count; i++) {
    holdings.bytes += bytes[i];
    if (holdings.buffers[i]->is_large_snapshot) holdings.snapshot_bytes += bytes[i];
  }
  return holdings;
}

bool survey_reads(const Survey *survey, const Buffer *buffer, const Array *part) {
  FOR_EACH_EDGE(survey->readers, survey->reader_count, user, operand) {
    const Array *array = loaded_array(operand);
    if (array && array->buffer == buffer && (!part || array_may_overlap(array, part))) return true;
  }
  return survey->is_full;
}

static bool is_held_elsewhere(const Survey *survey, const Node *node) {
  Node *user;
  return node->references > survey_users(survey, node, &user);
}

bool survey_alone_reads(Survey *survey, const Array *stored) {
  if (survey->is_full) return false;
  // The readers from a finished capture are never computed.
  for (const Node *reader = stored->buffer->readers; reader; reader = reader->next)
    if (!reader->capture && array_may_overlap(&reader->array, stored) &&
        is_held_elsewhere(survey, reader))
      return false;
  bool depends[SURVEY_ROOM] = {false};
  FOR_EACH_OPERAND(survey, user, operand) {
    const Array *array = loaded_array(operand);
    if (operand->node)
      depends[(*user)->slot] |=
          array ? array_may_overlap(array, stored) : depends[operand->node->slot];
  }
  for (int i = 0; i < survey->count - 1; i++)
    if (depends[i] && is_held_elsewhere(survey, survey->nodes[i])) return false;
  return true;
}

// By radix, since a long loop sorts its graph on every turn, and the serials lie close together.
static void sort_by_serial(Survey *survey) {
  enum { DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS };
  uint64_t oldest = UINT64_MAX, newest = 0;
  for (int i = 0; i < survey->count; i++) {
    if (survey->nodes[i]->serial < oldest) oldest = survey->nodes[i]->serial;
    if (survey->nodes[i]->serial > newest) newest = survey->nodes[i]->serial;
  }
  for (int shift = 0; oldest < newest && (newest - oldest) >> shift; shift += DIGIT_BITS) {
    Node *unsorted[SURVEY_ROOM];
    memcpy((void *)unsorted, (void *)survey->nodes, (size_t)survey->count * sizeof(Node *));
    int starts[DIGITS + 1] = {0};
    for (int i = 0; i < survey->count; i++)
      starts[((unsorted[i]->serial - oldest) >> shift) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
    for (int i = 0; i < survey->count; i++)
      survey->nodes[starts[((unsorted[i]->serial - oldest) >> shift) % DIGITS]++] = unsorted[i];
  }
}

void survey_sort(Survey *survey, Node *const roots[], int count) {
  sort_by_serial(survey);
  for (int i = 0; i < survey->count; i++)
    survey->last_uses[i] = survey->nodes[i]->slot = (uint16_t)i;
  FOR_EACH_OPERAND(survey, user, operand)
  if (operand->node && survey_has(survey, operand->node))
    survey->last_uses[operand->node->slot] = (*user)->slot;
  for (int i = 0; i < count; i++)
    if (roots[i] && survey_has(survey, roots[i])) survey->last_uses[roots[i]->slot] = SURVEY_ROOM;
}

int survey_frontier(const Survey *survey, int count, Node *nodes[WIDEST_CUT]) {
  int width = 0;
  for (int i = 0; i < count; i++) {
    if (survey->last_uses[i] < count) continue;
    if (width == WIDEST_CUT || survey->nodes[i]->op == NODE_VIEW) return -1;
    nodes[width++] = survey->nodes[i];
  }
  return width;
}

void survey_frontier_bytes(const Survey *survey, int most, int64_t bytes[]) {
  // A node is in each frontier from the one just after it to the one just before its last use.
  struct {
    int width;
    uint64_t bytes;
  } frontier = {0}, leaving[SURVEY_ROOM];
  memset(leaving, 0, (size_t)most * sizeof *leaving);
  for (int i = 0; i < most; i++) {
    const Node *node = survey->nodes[i];
    int width = node->op == NODE_VIEW ? WIDEST_CUT + 1 : 1, last_use = survey->last_uses[i];
    uint64_t own = (uint64_t)node_bytes(node);
    if (last_use < most) leaving[last_use].width += width, leaving[last_use].bytes += own;
    frontier.width += width - leaving[i].width;
    frontier.bytes += own - leaving[i].bytes;
    bytes[i + 1] = frontier.width > WIDEST_CUT ? -1 : (int64_t)frontier.bytes;
  }
}

int survey_prefix(const Survey *survey, int most_nodes, int most_inputs, int most_draws) {
  const Array *inputs[MOST_INPUTS];
  int input_count = 0, draw_count = 0, count = 0;
  for (; count < survey->count && count < most_nodes; count++) {
    const Node *node = survey->nodes[count];
    if (node->op == NODE_RANDOM && ++draw_count > most_draws) return count;
    for (int i = 0; i < node->arity; i++) {
      const Array *array = loaded_array(&node->operands[i]);
      int known = 0;
      while (array && known < input_count && !array_same(inputs[known], array)) known++;
      if (!array || known < input_count) continue;
      if (input_count == most_inputs) return count;
      inputs[input_count++] = array;
    }
  }
  return count;
}
