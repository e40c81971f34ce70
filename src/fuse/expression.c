#include "fuse/expression.h"

#include <string.h>

#include "fuse/gate.h"
#include "fuse/store.h"
#include "fuse/waiting.h"

// The node behind a pending array, unless the array reinterprets it or it is from outside the
// current capture.
static Node *fusable_node(const Array *array) {
  const Buffer *buffer = array->buffer;
  Node *node = buffer->pending;
  bool fuses = node && buffer->capture == buffer->context->runtime->capture &&
               array->dtype == node->array.dtype &&
               (array->offset & (dtype_size(array->dtype) - 1)) == 0;
  return fuses ? node : NULL;
}

static bool is_whole(const Array *array, const Node *node) {
  const Shape *shape = &node->array.shape;
  if (array->offset != 0 || array->shape.ndim != shape->ndim) return false;
  int64_t stride = 1;
  for (int axis = shape->ndim - 1; axis >= 0; stride *= shape->lengths[axis--])
    if (array->shape.lengths[axis] != shape->lengths[axis] ||
        (array->strides[axis] != stride && shape->lengths[axis] != 1))
      return false;
  return true;
}

static __attribute__((noinline)) Status make_view(const Array *array, Node *whole, Node **result) {
  Context *context = array_context(array);
  Node *view = node_create(context, NODE_VIEW, array->dtype, &array->shape);
  if (!view) return fail_host_memory();
  view->operands[view->arity++] = (Edge){node_retain(whole), array->dtype, {{0}}};
  view->array.offset = array->offset / dtype_size(array->dtype);
  memcpy(view->array.strides, array->strides, sizeof array->strides);
  Status status = store_for_node(context, view);
  // A view of what is stored is a plain load, which a write to the rest of the buffer leaves alone.
  if (status == OK && array->buffer->pending)
    *result = view;
  else
    node_release(context, view);
  return status;
}

Status expression_node(const Array *array, Node **node) {
  Node *whole = fusable_node(array);
  *node = NULL;
  if (whole && is_whole(array, whole))
    *node = node_retain(whole);
  else if (whole && array_size(array) > 0)
    TRY(make_view(array, whole, node));
  if (*node) return OK;
  if (array->buffer->pending) TRY(evaluate(array));
  return (*node = node_load(array)) ? OK : fail_host_memory();
}

static inline Status start_node(Context *context, int op, DType dtype, const Shape *shape,
                                int count, Node **node) {
  if (context->lost || (context->runtime->capture && !context->recording))
    TRY(queue_refuse(context));
  *node = node_create(context, op, dtype, shape);
  if (*node && (count <= INLINE_OPERANDS || node_reserve(*node, count))) return OK;
  node_release(context, *node);
  return fail_host_memory();
}

// Releases the node if it fails.
static inline Status attach(Context *context, Node *node, const Operand *operand, DType type) {
  Edge *edge = &node->operands[node->arity++];
  *edge = (Edge){.type = type};
  Status status = operand->array ? expression_node(operand->array, &edge->node)
                                 : scalar_store(operand->scalar, type, &edge->constant);
  // It counts as made after a view among its operands.
  if (node->serial != context->nodes_made) node->serial = ++context->nodes_made;
  if (status != OK) node_release(context, node);
  return status;
}

Status expression_start(Context *context, int op, DType dtype, const Shape *shape,
                        const Argument arguments[], int count, Node **node) {
  TRY(start_node(context, op, dtype, shape, count, node));
  for (int i = 0; i < count; i++)
    TRY(attach(context, *node, &arguments[i].operand, arguments[i].type));
  return OK;
}

static bool must_run_now(const Context *context, const Node *node) {
  const Settings *settings = &context->runtime->settings;
  if (!settings->fuse || node->owner->bytes == 0) return true;
  if (node->unchecked && (settings->sync || node->capture)) return true;
  for (int i = 0; i < node->arity && context->shared_buffers; i++) {
    const Node *operand = node->operands[i].node;
    if (operand && operand->array.buffer && !buffer_may_be_read_late(operand->array.buffer))
      return true;
  }
  return node->recipe && plan_runs_at_once(node);
}

static Status finish(Context *context, Node *node, bool may_wait, Array *out) {
  node->unchecked = node->can_fault;
  Status status = store_for_node(context, node);
  if (status == OK) status = array_declare(context, node->array.dtype, &node->array.shape, out);
  if (status != OK) {
    node_release(context, node);
    return status;
  }
  out->buffer->pending = node;
  node->owner = out->buffer;
  if (must_run_now(context, node))
    status = evaluate(out);
  else if (may_wait && (node->op < NODE_CAST || node->unchecked) && !node->capture &&
           plan_waits_in_line(node))
    status = waiting_add(context, node);
  if (status != OK) array_release(out);
  return status;
}

Status expression_finish(Context *context, Node *node, Array *out) {
  return finish(context, node, true, out);
}

Status expression_finish_inner(Context *context, Node *node, Array *out) {
  return finish(context, node, false, out);
}

static inline Status meet(Runtime *runtime, const Operand operands[], int count, Context **context,
                          Shape *shape) {
  *context = NULL;
  shape->ndim = 0;
  for (int i = 0; i < count; i++) {
    const Array *array = operands[i].array;
    if (!array) continue;
    if (*context) {
      TRY(array_check_context(array, *context));
      if (!shape_equal(shape, &array->shape)) TRY(shape_broadcast(shape, &array->shape));
    } else {
      TRY(array_check(array));
      *context = array_context(array);
      *shape = array->shape;
    }
  }
  if (!*context) *context = runtime->current;
  return OK;
}

Status elementwise(Runtime *runtime, Op op, const Operand operands[], Array *out) {
  Context *context;
  Shape shape;
  TRY(meet(runtime, operands, op_info(op)->arity, &context, &shape));
  Resolved resolved;
  TRY(op_resolve(op, operands, &resolved));
  Node *node;
  TRY(start_node(context, (int)resolved.op, resolved.result, &shape, MAX_OPERANDS, &node));
  for (int i = 0, arity = op_info(resolved.op)->arity; i < arity; i++)
    TRY(attach(context, node, &operands[i], resolved.operands[i]));
  if ((node->can_fault = resolved.can_fault)) node->site = runtime->site;
  return expression_finish(context, node, out);
}

Status elementwise_call(Runtime *runtime, const UserFunction *function, int count,
                        const Operand operands[], const DType types[], DType result, Array *out) {
  if (count > MOST_CALL_OPERANDS)
    return fail("a function can take at most %d arrays and numbers, not %d", MOST_CALL_OPERANDS,
                count);
  Context *context;
  Shape shape;
  TRY(meet(runtime, operands, count, &context, &shape));
  Node *node;
  TRY(start_node(context, NODE_CALL, result, &shape, count, &node));
  for (int i = 0; i < count; i++) TRY(attach(context, node, &operands[i], types[i]));
  node->function = *function;
  node->can_fault = function->can_fault;
  node->site = function->site;
  return expression_finish(context, node, out);
}

Status defer(const Recipe *recipe, int count, const Array *const operands[], const void *details,
             size_t bytes, DType dtype, const Shape *shape, Array *out) {
  Context *context = array_context(operands[0]);
  Argument arguments[MOST_RECIPE_OPERANDS];
  for (int i = 0; i < count; i++) {
    TRY(evaluate(operands[i]));
    arguments[i] = (Argument){{.array = operands[i]}, operands[i]->dtype};
  }
  Node *node;
  TRY(expression_start(context, NODE_OPAQUE, dtype, shape, arguments, count, &node));
  node->recipe = recipe;
  node->site = context->runtime->settings.profile ? context->runtime->site : 0;
  if (bytes) memcpy(node->details, details, bytes);
  return expression_finish(context, node, out);
}

static Status copy_bytes(const Array *array, Array *out) {
  Context *context = array_context(array);
  TRY(gate(array, READ));
  TRY(gate_new(context, array->dtype, &array->shape, out));
  Status status = queue_copy(context, array_data(out), array_data(array), out->buffer->bytes);
  if (status != OK) array_release(out);
  return status;
}

Status convert(const Array *array, DType dtype, Array *out) {
  TRY(array_check(array));
  Context *context = array_context(array);
  // Whoever copies a stored array means to write one of the two, so waiting would cost a snapshot.
  bool is_copy = dtype == array->dtype && !fusable_node(array);
  if (is_copy && array_is_contiguous(array)) return copy_bytes(array, out);
  Node *node;
  TRY(expression_start(context, NODE_CAST, dtype, &array->shape,
                       &(Argument){{.array = array}, dtype}, 1, &node));
  TRY(expression_finish(context, node, out));
  Status status = is_copy ? evaluate(out) : OK;
  if (status != OK) array_release(out);
  return status;
}

static bool only_readers_hold(const Buffer *buffer) {
  int readers = 0;
  for (const Node *reader = buffer->readers; reader; reader = reader->next) readers++;
  return readers == buffer->references;
}

static Status compact(Context *context, CompactionCause cause) {
  Planner *planner;
  TRY(planner_get(context, &planner));
  for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next)
    buffer->abandoned = only_readers_hold(buffer);
  uint64_t launches = context->runtime->stats.launches;
  Status status = OK;
  // Storing a buffer may release others, but not itself: a handle holds whatever is pending.
  for (Buffer *buffer = context->buffers; buffer && status == OK; buffer = buffer->next) {
    if (buffer->pending && !buffer->capture &&
        plan_compacts(planner, buffer, cause == COMPACT_FOR_ROOM, cause == COMPACT_AS_ASKED))
      status = gate_host(buffer, READ);
    if (status == DEVICE_FULL) status = OK;
  }
  planner_excuse_launches(context, launches);
  return status;
}

Status expressions_compact(Runtime *runtime, CompactionCause cause) {
  for (int slot = 0; slot <= MAX_GPUS && !runtime->capture; slot++) {
    Context *context = runtime->contexts[slot];
    if (context && !context->lost && context->storer) TRY(compact(context, cause));
  }
  return OK;
}
