#include "array/node.h"

Node *node_create(Context *context, int op, DType dtype, const Shape *shape) {
  Node *node = spares_take(&context->spare_nodes, sizeof *node);
  if (!node) return NULL;
  node->references = 1;
  node->op = op;
  node->capture = context->recording ? context->runtime->capture : 0;
  node->computed = 0;
  node->can_fault = false;
  node->born = context->runtime->stats.launches;
  node->visit = 0;
  node->arity = 0;
  node->array.buffer = NULL;
  node->array.dtype = dtype;
  node->array.shape = *shape;
  return node;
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
  if (node->op == NODE_LOAD)
    stop_reading(node);
  else
    for (int i = 0; i < node->arity; i++) node_release(context, node->operands[i]);
}

void node_become_load(Node *node, const Array *array) {
  release_inputs(array_context(array), node);
  node->op = NODE_LOAD;
  node->computed = 0;
  node->array = *array;
  start_reading(node, array->buffer);
}

Node *node_load(const Array *array) {
  Context *context = array_context(array);
  Node *node = array->buffer->readers;
  for (int tries = 0; node && tries < 4; tries++, node = node->next) {
    if (node->capture != context->runtime->capture || !array_same(&node->array, array)) continue;
    node->references++;
    return node;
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

void node_release(Context *context, Node *node) {
  if (!node || --node->references > 0) return;
  release_inputs(context, node);
  spares_give(&context->spare_nodes, node);
}
