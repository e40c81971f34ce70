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

static void add_new(Survey *survey, Node *node) {
  bool reads = false;
  for (const Edge *edge = node->operands, *end = edge + node->arity; edge < end; edge++) {
    Node *operand = edge->node;
    if (!operand || survey_has(survey, operand)) continue;
    if (operand->op == NODE_LOAD)
      reads = true;
    else if (operand->assumed != survey->plan && !survey->is_full)
      add_new(survey, operand);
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
  if (root && !survey_has(survey, root) && !is_stored(root, survey->plan)) add_new(survey, root);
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

// A long loop sorts its graph on every turn. The serials differ and lie close together, so each
// round drops a window of them straight into their places.
static void sort_by_serial(Survey *survey) {
  enum { WORDS = 16, WINDOW = 64 * WORDS };
  for (Node **rest = survey->nodes, **end = rest + survey->count; rest < end;) {
    uint64_t oldest = UINT64_MAX, taken[WORDS] = {0};
    for (Node **node = rest; node < end; node++)
      if ((*node)->serial < oldest) oldest = (*node)->serial;
    Node *places[WINDOW], **later = end;
    for (Node **node = end; node-- > rest;) {
      uint64_t place = (*node)->serial - oldest;
      if (place >= WINDOW) {
        *--later = *node;
        continue;
      }
      places[place] = *node;
      taken[place / 64] |= UINT64_C(1) << place % 64;
    }
    for (int word = 0; rest < later; word++)
      for (uint64_t bits = taken[word]; bits; bits &= bits - 1)
        *rest++ = places[64 * word + __builtin_ctzll(bits)];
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
