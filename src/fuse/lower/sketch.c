#include "fuse/lower/sketch.h"

#include "fuse/expression.h"

// The most that a node takes, beside one for each edge.
enum { NODE_WORDS = 2 * MAX_AXES + 4 };

static inline uint64_t *put_axes(uint64_t *at, const int64_t values[], int count) {
  for (int axis = 0; axis < count; axis++) *at++ = (uint64_t)values[axis];
  return at;
}

// Loads that name the same element share an input, so where they lie matters only beside each
// other.
static uint64_t *put_load(Sketch *sketch, uint64_t *at, const Array *array) {
  int index = 0;
  while (index < sketch->buffer_count && sketch->first_loads[index]->buffer != array->buffer)
    index++;
  if (index == MOST_INPUTS || !array->buffer) return NULL;
  if (index == sketch->buffer_count) sketch->first_loads[sketch->buffer_count++] = array;
  *at++ = (uint64_t)index << 1 | needs_long_terms(array);
  *at++ = (uint64_t)(array->offset - sketch->first_loads[index]->offset);
  return put_axes(at, array->strides, array->shape.ndim);
}

static uint64_t *put_details(Sketch *sketch, uint64_t *at, const Node *node) {
  switch (node->op) {
  case NODE_LOAD: return put_load(sketch, at, &node->array);
  case NODE_VIEW:
    *at++ = (uint64_t)node->array.offset;
    return put_axes(at, node->array.strides, node->array.shape.ndim);
  case NODE_PAD:
    *at++ = (uint64_t)node->pad.axis << 32 | (uint64_t)node->pad.mode;
    *at++ = (uint64_t)node->pad.before;
    return at;
  case NODE_JOIN: *at++ = (uint64_t)node->join_axis; return at;
  case NODE_REDUCE: // equal reductions are one, unless their scales differ
    *at++ = (uint64_t)node->reduce.axes << 32 | (uint64_t)node->reduce.reducer;
    *at++ = node->operands[1].constant.words[0];
    return at;
  default: return NULL;
  }
}

// Operands come before their users, which name them by their places in that order.
static bool put_node(Sketch *sketch, Node *node) {
  const Edge *edges = node->operands, *end = edges + node->arity;
  for (const Edge *edge = edges; edge < end; edge++)
    if (edge->node && edge->node->visit != sketch->walk && !put_node(sketch, edge->node))
      return false;
  if (node->can_fault || sketch->node_count == SKETCH_NODES ||
      sketch->word_count + node->arity > SKETCH_WORDS - NODE_WORDS)
    return false;
  uint64_t *at = sketch->words + sketch->word_count;
  const Array *array = &node->array;
  *at++ = (uint64_t)(uint8_t)node->op << 32 | (uint64_t)node->arity << 24 | array->dtype << 16 |
          (unsigned)array->shape.ndim << 8 | was_computed_before(node, sketch->plan);
  at = put_axes(at, array->shape.lengths, array->shape.ndim);
  for (const Edge *edge = edges; edge < end; edge++)
    *at++ = (edge->node ? edge->node->slot + 1U : 0) << 8 | edge->type;
  if (node->op < NODE_CAST && !(at = put_details(sketch, at, node))) return false;
  sketch->word_count = (int)(at - sketch->words);
  node->visit = sketch->walk;
  node->slot = (uint16_t)sketch->node_count;
  sketch->nodes[sketch->node_count++] = node;
  return true;
}

bool sketch_make(Sketch *sketch, const Lowering *lowering, Context *context, Node *const roots[],
                 int count, const Array *target) {
  sketch->walk = ++context->runtime->walks;
  sketch->plan = lowering->plan;
  sketch->node_count = sketch->buffer_count = 0;
  uint64_t *slots = sketch->words + 2, *at = slots + count;
  sketch->words[0] = (uint64_t)(lowering->spread + 1) << 32 | (uint64_t)count << 16 |
                     target->dtype << 8 | (unsigned)target->shape.ndim;
  sketch->words[1] = (uint64_t)lowering->unrolled_above;
  at = put_axes(at, target->shape.lengths, target->shape.ndim);
  sketch->word_count = (int)(put_axes(at, target->strides, target->shape.ndim) - sketch->words);
  for (int i = 0; i < count; i++) {
    if (roots[i]->visit != sketch->walk && !put_node(sketch, roots[i])) return false;
    slots[i] = roots[i]->slot;
  }
  return true;
}
