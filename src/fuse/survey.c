#include "fuse/survey.h"

#include <stdlib.h>

#include "fuse/lower.h"

#define FOR_EACH_OPERAND(survey, user, operand)                                                    \
  for (Node *const *user = (survey)->nodes; user < (survey)->nodes + (survey)->count; user++)      \
    for (const Edge *operand = (*user)->operands; operand < (*user)->operands + (*user)->arity;    \
         operand++)

void survey_start(Survey *survey, Context *context, uint32_t plan) {
  survey->walk = ++context->runtime->walks;
  survey->plan = plan;
  survey->is_full = false;
  survey->count = 0;
}

void survey_add(Survey *survey, Node *root) {
  if (!root || is_stored(root, survey->plan) || survey_has(survey, root)) return;
  for (int i = 0; i < root->arity && !survey->is_full; i++)
    survey_add(survey, root->operands[i].node);
  if ((survey->is_full |= survey->count == SURVEY_ROOM)) return;
  root->visit = survey->walk;
  root->slot = (uint16_t)survey->count;
  survey->nodes[survey->count++] = root;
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
  FOR_EACH_OPERAND(survey, user, operand) {
    const Array *array = loaded_array(operand);
    if (!array || holdings.count == MOST_HELD) continue;
    int i = 0;
    while (i < holdings.count && holdings.buffers[i] != array->buffer) i++;
    if (i == holdings.count) bytes[holdings.count++] = 0;
    holdings.buffers[i] = array->buffer;
    if (array_distinct_bytes(array) > bytes[i]) bytes[i] = array_distinct_bytes(array);
  }
  holdings.bytes = 0;
  for (int i = 0; i < holdings.count; i++) holdings.bytes += bytes[i];
  return holdings;
}

bool survey_reads(const Survey *survey, const Buffer *buffer, const Array *part) {
  FOR_EACH_OPERAND(survey, user, operand) {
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

static int compare_serials(const void *a, const void *b) {
  return (*(Node *const *)a)->serial < (*(Node *const *)b)->serial ? -1 : 1;
}

void survey_sort(Survey *survey, Node *const roots[], int count) {
  qsort((void *)survey->nodes, (size_t)survey->count, sizeof(Node *), compare_serials);
  for (int i = 0; i < survey->count; i++)
    survey->last_uses[i] = survey->nodes[i]->slot = (uint16_t)i;
  FOR_EACH_OPERAND(survey, user, operand)
  if (operand->node && survey_has(survey, operand->node))
    survey->last_uses[operand->node->slot] = (*user)->slot;
  for (int i = 0; i < count; i++)
    if (roots[i] && survey_has(survey, roots[i])) survey->last_uses[roots[i]->slot] = SURVEY_ROOM;
}

int survey_frontier(const Survey *survey, int count, Node *nodes[WIDEST_CUT], int64_t *bytes) {
  int width = 0;
  *bytes = 0;
  for (int i = 0; i < count; i++) {
    if (survey->last_uses[i] < count) continue;
    if (width == WIDEST_CUT || survey->nodes[i]->op == NODE_VIEW) return -1;
    nodes[width++] = survey->nodes[i];
    *bytes += node_bytes(survey->nodes[i]);
  }
  return width;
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
