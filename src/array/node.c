#include "array/node.h"

#include <string.h>

Node *node_create(Context *context, int op, DType dtype, const Shape *shape) {
  Node *node = spares_take(&context->spare_nodes, sizeof *node);
  if (!node) return NULL;
  // In halves, as in buffer_create.
  enum { HALF = offsetof(Node, operands) / 2 };
  memset(node, 0, HALF);
  memset((char *)node + HALF, 0, HALF);
  node->references = 1;
  node->op = (int8_t)op;
  node->waiting_at = -1;
  node->capture = context->recording ? context->runtime->capture : 0;
  node->serial = ++context->nodes_made;
  node->operands = node->inline_operands;
  node->array.buffer = NULL;
  node->array.dtype = dtype;
  node->array.shape = *shape;
  return node;
}

bool node_reserve(Node *node, int operand_count) {
  if (operand_count <= INLINE_OPERANDS) return true;
  Edge *operands = host_alloc((size_t)operand_count * sizeof *operands);
  if (operands) node->operands = operands;
  return operands != NULL;
}

void node_start_waiting(Context *context, Node *node, int place) {
  context->waiting[place] = node;
  context->waiting_count++;
  node->waiting_at = (int8_t)place;
  if (node->unchecked) node_retain(node);
}

void node_stop_waiting(Context *context, Node *node) {
  if (node->waiting_at < 0) return;
  context->waiting[node->waiting_at] = NULL;
  context->waiting_count--;
  node->waiting_at = -1;
  if (node->unchecked) node_release(context, node);
}

static void start_reading(Node *node, Buffer *buffer) {
  node->array.buffer = buffer_retain(buffer);
  node->previous = NULL;
  node->next = buffer->readers;
  if (node->next) node->next->previous = node;
  buffer->readers = node;
}

static void stop_reading(Node *node) {
  Buffer *buffer = node->array.buffer;
  if (!buffer) return;
  *(node->previous ? &node->previous->next : &buffer->readers) = node->next;
  if (node->next) node->next->previous = node->previous;
  array_release(&node->array);
}

// The depth of this recursion is bounded by the cap on an expression's size: a load's buffer is
// always stored, so no chain runs on through it.
static void release_inputs(Context *context, Node *node) {
  if (node->waiting_at >= 0) node_stop_waiting(context, node);
  if (node->op == NODE_LOAD) stop_reading(node);
  for (const Edge *edge = node->operands, *end = edge + node->arity; edge < end; edge++)
    node_release(context, edge->node);
  if (node->operands != node->inline_operands) host_free(node->operands);
}

void node_become_load(Node *node, const Array *array) {
  release_inputs(array_context(array), node);
  node->op = NODE_LOAD;
  node->arity = node->computed = node->shifts = node->height = 0;
  node->can_fault = node->unchecked = false;
  node->recipe = NULL;
  node->operands = node->inline_operands;
  node->array = *array;
  start_reading(node, array->buffer);
}

Node *node_load(const Array *array) {
  Context *context = array_context(array);
  Node *node = array->buffer->readers;
  for (int tries = 0; node && tries < 4; tries++, node = node->next) {
    if (node->capture != context->runtime->capture || !array_same(&node->array, array)) continue;
    return node_retain(node);
  }
  node = node_create(context, NODE_CAST, array->dtype, &array->shape);
  if (node) node_become_load(node, array);
  return node;
}

void node_redirect(Node *node, Buffer *buffer, int64_t shift) {
  stop_reading(node);
  node->array.offset -= shift;
  if (buffer) start_reading(node, buffer);
}

void node_destroy(Context *context, Node *node) {
  release_inputs(context, node);
  spares_give(&context->spare_nodes, node);
}
