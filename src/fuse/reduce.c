// What each reduction means: its dtype, its empty case, and the folds that it is made of.
#include "fuse/reduce.h"

#include <math.h>

#include "fuse/assign.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "fuse/store.h"

typedef struct {
  Reducer reducer;
  unsigned axes;
  DType dtype;    // of the result
  double divisor; // of a mean, or of a sum of squares
} Fold;

// Where a result goes: an array, or else a Lua value.
typedef struct {
  Array *array;
  Scalar *value;
  bool keepdims;
  bool is_inner; // only another reduction will use the array
} Destination;

DType sum_dtype(DType dtype) {
  if (dtype_is_inexact(dtype)) return dtype;
  return DTYPES[dtype].kind == KIND_UNSIGNED ? UINT64 : INT64;
}

static DType mean_dtype(DType dtype) { return dtype_is_inexact(dtype) ? dtype : FLOAT64; }

static int64_t reduced_count(const Shape *shape, unsigned axes) {
  int64_t count = 1;
  for (int axis = 0; axis < shape->ndim; axis++)
    if (axes >> axis & 1) count *= shape->lengths[axis];
  return count;
}

static Shape result_shape(const Shape *shape, unsigned axes, bool keepdims) {
  Shape result = {0};
  for (int axis = 0; axis < shape->ndim; axis++) {
    bool reduced = axes >> axis & 1;
    if (!reduced || keepdims) result.lengths[result.ndim++] = reduced ? 1 : shape->lengths[axis];
  }
  return result;
}

static Status fold_nothing(const Array *operand, const Fold *fold, const Shape *shape,
                           Destination to) {
  bool has_identity = fold->reducer != MINIMUM && fold->reducer != MAXIMUM &&
                      fold->reducer != ARGMIN && fold->reducer != ARGMAX;
  if (!has_identity && reduced_count(&operand->shape, fold->axes) == 0)
    return fail("an empty axis (shape %s) has no least or greatest element; check the size first",
                shape_text(&operand->shape).text);
  Scalar identity = fold->divisor == 0
                        ? scalar_float(NAN)
                        : scalar_integer(fold->reducer == PRODUCT || fold->reducer == ALL);
  if (to.array) return array_full(array_context(operand), fold->dtype, shape, identity, to.array);
  *to.value = identity;
  return scalar_round(to.value, fold->dtype);
}

// The kernel writes to memory that the host can read.
static Status read_result(Context *context, Node *node, Scalar *value) {
  Array layout = {.dtype = node->array.dtype, .shape = node->array.shape};
  char *slot = (char *)context->device->mailbox->results;
  Demand demand;
  TRY(demand_begin(&demand, context, node, &layout, false));
  demand_aim(&demand, slot);
  TRY(demand_end(&demand, demand_run(&demand)));
  TRY(queue_wait(context));
  *value = scalar_load(layout.dtype, slot);
  return OK;
}

static Status run_fold(const Array *operand, const Fold *fold, Destination to) {
  Context *context = array_context(operand);
  if (!to.array) TRY(queue_refuse_capture(context, "a reduction to a Lua value (see keepdims)"));
  Shape shape = result_shape(&operand->shape, fold->axes, to.keepdims);
  if (array_size(operand) == 0) return fold_nothing(operand, fold, &shape, to);
  // A product is far quicker than a division, and as good once it is rounded to a narrower type.
  double scale = dtype_real(fold->dtype) == FLOAT64 ? fold->divisor : 1 / fold->divisor;
  Argument arguments[] = {{{.array = operand}, operand->dtype},
                          {{.scalar = scalar_float(scale)}, FLOAT64}};
  Node *node;
  TRY(expression_start(context, NODE_REDUCE, fold->dtype, &shape, arguments, 2, &node));
  node->reduce.reducer = (int)fold->reducer;
  node->reduce.axes = fold->axes;
  if (to.array)
    return (to.is_inner ? expression_finish_inner : expression_finish)(context, node, to.array);
  Status status = read_result(context, node, to.value);
  node_release(context, node);
  return status;
}

static Status as_dtype(const Array *array, DType dtype, Array *out) {
  if (array->dtype != dtype) return convert(array, dtype, out);
  *out = array_share(array);
  return OK;
}

// Halves are widened before they are multiplied, so that only the result is rounded to a half.
static DType working_dtype(DType dtype) { return dtype_is_half(dtype) ? FLOAT32 : dtype; }

static Status combine(Op op, const Array *a, const Array *b, Array *out) {
  Operand operands[MAX_OPERANDS] = {{.array = a}, {.array = b}};
  return elementwise(array_context(a)->runtime, op, operands, out);
}

// Temporaries of a reduction made of several steps.
typedef struct {
  Array wide, other, deviation, terms;
} Steps;

static Status release_steps(Steps *steps, Status status) {
  array_release(&steps->wide);
  array_release(&steps->other);
  array_release(&steps->deviation);
  array_release(&steps->terms);
  return status;
}

// The variance takes two passes, as NumPy's does: one pass cancels badly far from zero.
static Status sum_squares(const Array *array, const ReduceRequest *request, Destination to,
                          Steps *steps) {
  Fold fold = {request->kind == REDUCE_VAR ? MEAN_SQUARE : ROOT_MEAN_SQUARE, request->axes,
               mean_dtype(array->dtype), 1};
  TRY(as_dtype(array, working_dtype(fold.dtype), &steps->wide));
  fold.dtype = dtype_real(fold.dtype);
  const Array *base = &steps->wide;
  if (request->kind != REDUCE_NORM) {
    double count = (double)reduced_count(&array->shape, request->axes);
    Fold mean = {MEAN, request->axes, steps->wide.dtype, count};
    TRY(run_fold(&steps->wide, &mean,
                 (Destination){.array = &steps->other, .keepdims = true, .is_inner = true}));
    TRY(combine(OP_SUBTRACT, &steps->wide, &steps->other, &steps->deviation));
    base = &steps->deviation;
    fold.divisor = fmax(count - request->ddof, 0);
  }
  return run_fold(base, &fold, to);
}

static Status reduce_to(const Array *array, const ReduceRequest *request, Destination to) {
  TRY(array_check(array));
  static const char *const ORDERED[] = {[REDUCE_MIN] = "min",
                                        [REDUCE_MAX] = "max",
                                        [REDUCE_ARGMIN] = "argmin",
                                        [REDUCE_ARGMAX] = "argmax"};
  if (request->kind < sizeof ORDERED / sizeof *ORDERED && ORDERED[request->kind])
    TRY(dtype_require_real(array->dtype, ORDERED[request->kind]));
  Fold fold = {.axes = request->axes, .dtype = array->dtype, .divisor = 1};
  switch (request->kind) {
  case REDUCE_SUM:
  case REDUCE_PROD:
    fold.reducer = request->kind == REDUCE_SUM ? SUM : PRODUCT;
    fold.dtype = sum_dtype(array->dtype);
    break;
  case REDUCE_MEAN:
    fold.reducer = MEAN;
    fold.dtype = mean_dtype(array->dtype);
    fold.divisor = (double)reduced_count(&array->shape, request->axes);
    break;
  case REDUCE_MIN: fold.reducer = MINIMUM; break;
  case REDUCE_MAX: fold.reducer = MAXIMUM; break;
  case REDUCE_ANY:
  case REDUCE_ALL:
    fold.reducer = request->kind == REDUCE_ANY ? ANY : ALL;
    fold.dtype = BOOL;
    break;
  case REDUCE_ARGMIN:
  case REDUCE_ARGMAX:
    fold.reducer = request->kind == REDUCE_ARGMIN ? ARGMIN : ARGMAX;
    fold.dtype = INT64;
    break;
  default: {
    Steps steps = {0};
    return release_steps(&steps, sum_squares(array, request, to, &steps));
  }
  }
  return run_fold(array, &fold, to);
}

Status reduce(const Array *array, const ReduceRequest *request, Array *out) {
  return reduce_to(array, request, (Destination){.array = out, .keepdims = request->keepdims});
}

Status reduce_to_scalar(const Array *array, const ReduceRequest *request, Scalar *value) {
  return reduce_to(array, request, (Destination){.value = value});
}

static Status sum_products(const Array *a, const Array *b, unsigned axes, Destination to,
                           Steps *steps) {
  TRY(array_check(a));
  TRY(array_check(b));
  DType dtype = dtype_promote(a->dtype, b->dtype);
  TRY(as_dtype(a, working_dtype(a->dtype), &steps->wide));
  TRY(as_dtype(b, working_dtype(b->dtype), &steps->other));
  TRY(combine(OP_MULTIPLY, &steps->wide, &steps->other, &steps->terms));
  Fold fold = {dtype == BOOL ? ANY : SUM, axes, dtype, 1};
  return run_fold(&steps->terms, &fold, to);
}

Status reduce_dot(const Array *a, const Array *b, const ReduceRequest *request, Array *out,
                  Scalar *value) {
  Steps steps = {0};
  Destination to = {.array = out, .value = value, .keepdims = request->keepdims};
  return release_steps(&steps, sum_products(a, b, request->axes, to, &steps));
}
