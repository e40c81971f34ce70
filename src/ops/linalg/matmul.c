// Checks a product, and plans it as few batch axes over strided matrices.
#include "ops/linalg/matmul.h"

#include <inttypes.h>

#include "array/collapse.h"
#include "array/view.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "fuse/reduce.h"
#include "ops/linalg/epilogue.h"
#include "ops/linalg/fused_product.h"
#include "ops/linalg/product.h"

_Static_assert(MATMUL_BATCH_AXES == MAX_AXES - 2, "a plan holds any batch");

static int64_t length_from_end(const Array *array, int place) {
  return array->shape.lengths[array->shape.ndim - place];
}

static int64_t stride_from_end(const Array *array, int place) {
  return array->strides[array->shape.ndim - place];
}

static Shape batch_shape(const Array *array) {
  Shape shape = array->shape;
  shape.ndim = shape.ndim > 2 ? shape.ndim - 2 : 0;
  return shape;
}

static Status check_operands(const Array *a, const Array *b) {
  TRY(array_check(a));
  TRY(array_check_context(b, array_context(a)));
  if (a->shape.ndim == 0 || b->shape.ndim == 0)
    return fail("matmul needs arrays with at least one axis; use * to scale");
  int64_t columns = length_from_end(a, 1), rows = length_from_end(b, b->shape.ndim > 1 ? 2 : 1);
  if (columns == rows) return OK;
  return fail("matmul cannot multiply shapes %s and %s: the inner lengths, %" PRId64 " and %" PRId64
              ", must be equal; transpose or reshape one",
              shape_text(&a->shape).text, shape_text(&b->shape).text, columns, rows);
}

static Status product_shape(const Array *a, const Array *b, Shape *batch, Shape *shape) {
  Shape other = batch_shape(b);
  *batch = batch_shape(a);
  if (shape_broadcast(batch, &other) != OK)
    return fail("matmul cannot multiply shapes %s and %s: before the last two axes, lengths must "
                "be equal or 1",
                shape_text(&a->shape).text, shape_text(&b->shape).text);
  *shape = *batch;
  if (a->shape.ndim > 1) shape->lengths[shape->ndim++] = length_from_end(a, 2);
  if (b->shape.ndim > 1) shape->lengths[shape->ndim++] = length_from_end(b, 1);
  return shape_check(shape);
}

static bool suits_library(const Array *matrices) {
  for (int axis = 0; axis < matrices->shape.ndim - 2; axis++)
    if (matrices->shape.lengths[axis] > 1 && matrices->strides[axis] < 0) return false;
  int64_t rows = length_from_end(matrices, 2), row_stride = stride_from_end(matrices, 2);
  int64_t columns = length_from_end(matrices, 1), column_stride = stride_from_end(matrices, 1);
  return leading_length(rows, row_stride, columns, column_stride) ||
         leading_length(columns, column_stride, rows, row_stride);
}

// The operand as matrices of that dtype, stored. A vector gains its other axis at `axis`.
static Status prepare(const Array *array, DType dtype, int axis, Array *matrices) {
  Array view = *array;
  if (view.shape.ndim == 1) TRY(view_insert_axis(&view, axis));
  bool must_copy = product_has_library(array_context(array), dtype) && !suits_library(&view);
  if (view.dtype != dtype || must_copy)
    TRY(convert(&view, dtype, matrices));
  else
    *matrices = array_share(&view);
  return evaluate(matrices);
}

static int64_t batch_stride(const Array *matrices, const Shape *batch, int axis) {
  int place = 2 + batch->ndim - axis;
  bool repeats = place > matrices->shape.ndim || length_from_end(matrices, place) == 1;
  return repeats ? 0 : stride_from_end(matrices, place);
}

static void add_batch_axes(MatmulParameters *plan, const Array *a, const Array *b,
                           const Shape *batch) {
  int64_t a_strides[MAX_AXES], b_strides[MAX_AXES];
  for (int axis = 0; axis < batch->ndim; axis++) {
    a_strides[axis] = batch_stride(a, batch, axis);
    b_strides[axis] = batch_stride(b, batch, axis);
  }
  MergedAxis merged[MAX_AXES];
  plan->batch_axes = collapse_axes(batch->lengths, NULL, batch->ndim,
                                   (const int64_t *[]){a_strides, b_strides}, 2, merged);
  for (int axis = 0; axis < plan->batch_axes; axis++) {
    plan->batch_lengths[axis] = merged[axis].length;
    plan->a.batch_strides[axis] = a_strides[merged[axis].innermost];
    plan->b.batch_strides[axis] = b_strides[merged[axis].innermost];
  }
}

// Stacked matrices that all meet the same one are a single tall matrix.
static void fold_batch_into_rows(MatmulParameters *plan) {
  int64_t axis = plan->batch_axes - 1;
  if (axis < 0 || plan->b.batch_strides[axis] != 0) return;
  int64_t stride = plan->a.batch_strides[axis];
  int64_t row_stride = plan->m == 1 ? stride : plan->a.row_stride;
  if (stride != plan->m * row_stride ||
      !leading_length(2, row_stride, plan->k, plan->a.column_stride))
    return;
  plan->a.row_stride = row_stride;
  plan->m *= plan->batch_lengths[axis];
  plan->batch_axes--;
}

static MatmulParameters plan_product(const Array *const operands[], void *c) {
  const Array *a = operands[0], *b = operands[1];
  Shape batch = batch_shape(a), other = batch_shape(b);
  (void)shape_broadcast(&batch, &other); // which product_shape has tried
  MatmulParameters plan = {
      .a = {array_data(a), stride_from_end(a, 2), stride_from_end(a, 1), {0}},
      .b = {array_data(b), stride_from_end(b, 2), stride_from_end(b, 1), {0}},
      .c = c,
      .m = length_from_end(a, 2),
      .n = length_from_end(b, 1),
      .k = length_from_end(a, 1),
  };
  add_batch_axes(&plan, a, b, &batch);
  fold_batch_into_rows(&plan);
  return plan;
}

// With an empty operand there is nothing to add up, so any elements are zero.
static Status zeros(Context *context, DType dtype, const Shape *shape, Array *out) {
  TRY(gate_new(context, dtype, shape, out));
  size_t bytes = (size_t)(shape_size(shape) * dtype_size(dtype));
  Status status = bytes ? queue_fill(context, array_data(out), 0, 1, bytes) : OK;
  if (status != OK) array_release(out);
  return status;
}

static Status run(const Array *const operands[], const void *details, const Follower chain[],
                  int count, const Array *out) {
  MatmulParameters plan = plan_product(operands, array_data(out));
  ProductJob job = {
      array_context(out), out->dtype, &plan, *(const MatmulOptions *)details, {.scale = 1}};
  epilogue_read(out, chain, count, &job.epilogue);
  return product_run(&job);
}

static int takes(const Array *const operands[], const void *details, const Array *layout,
                 const Follower chain[], int count) {
  (void)operands, (void)details;
  return epilogue_read(layout, chain, count, NULL);
}

// A host may have taken an operand's memory back, which the gate will report.
static bool has_memory(const Array *array) { return array->buffer && array->buffer->block; }

static bool hosts(const Array *const operands[], const Program *program, double work) {
  if (!has_memory(operands[0]) || !has_memory(operands[1])) return false;
  MatmulParameters plan = plan_product(operands, NULL);
  return fused_product_hosts(&plan, program, work);
}

static Status run_hosting(const Array *const operands[], const Program *program) {
  MatmulParameters plan = plan_product(operands, NULL);
  return fused_product_run(&plan, program);
}

static bool suits_hosting(const Array *const operands[]) {
  if (!dtype_is_half(operands[0]->dtype)) return false;
  MatmulParameters plan = plan_product(operands, NULL);
  return fused_product_serves(array_context(operands[0]), &plan);
}

// A product waits only if its kernel could take on what follows. Any other is best started at once.
static Status start(const Array *a, const Array *b, MatmulOptions options, const Shape *shape,
                    Array *out) {
  static const Recipe WITH_VECTOR = {"matmul", .takes = takes, .run = run};
  static const Recipe HOSTING = {"matmul", .run = run, .hosts = hosts, .run_hosting = run_hosting};
  Context *context = array_context(a);
  const Array *operands[] = {a, b};
  bool has_vector = length_from_end(a, 2) == 1 || length_from_end(b, 1) == 1;
  if (context->device->limits.wide && dtype_is_float(a->dtype) && has_vector)
    return defer(&WITH_VECTOR, 2, operands, &options, sizeof options, a->dtype, shape, out);
  if (suits_hosting(operands))
    return defer(&HOSTING, 2, operands, &options, sizeof options, a->dtype, shape, out);
  TRY(gate(a, READ));
  TRY(gate(b, READ));
  TRY(gate_new(context, a->dtype, shape, out));
  Status status = run(operands, &options, NULL, 0, out);
  if (status != OK) array_release(out);
  return status;
}

// Storing such a matrix would cost more than its whole product with a vector. The planner stores
// one that is costly to compute again, or that keeps coming back.
static bool is_chain(const Array *matrix) {
  const Node *node = matrix->buffer->pending;
  return matrix->shape.ndim == 2 && node && node->op >= 0;
}

// Such as a rotation of many points, for which a library's tiles would be almost all padding.
static bool is_thin(const Array *a, const Array *b) {
  enum { DEEPEST = 8, NARROW = 4, LONG = 1 << 14 };
  if (a->shape.ndim != 2 || b->shape.ndim != 2 || a->shape.lengths[1] > DEEPEST) return false;
  int64_t rows = a->shape.lengths[0], columns = b->shape.lengths[1];
  return (rows <= NARROW && columns >= LONG) || (columns <= NARROW && rows >= LONG);
}

// As a sum of elementwise products, which fuses with its operands. `b` is a matrix.
static Status fuse_product(const Array *a, const Array *b, Array *out) {
  Array columns = *a;
  TRY(view_insert_axis(&columns, a->shape.ndim));
  ReduceRequest request = {.kind = REDUCE_SUM, .axes = 1U << (a->shape.ndim - 1)};
  return reduce_dot(&columns, b, &request, out, NULL);
}

Status matmul_with(const Array *a, const Array *b, MatmulOptions options, Array *out) {
  Shape batch, shape;
  TRY(check_operands(a, b));
  TRY(product_shape(a, b, &batch, &shape));
  Context *context = array_context(a);
  DType dtype = dtype_promote(a->dtype, b->dtype);
  if (array_size(a) == 0 || array_size(b) == 0) return zeros(context, dtype, &shape, out);

  if (b->shape.ndim == 1 && is_chain(a) && dtype_is_float(dtype))
    return reduce_dot(a, b, &(ReduceRequest){.kind = REDUCE_SUM, .axes = 2}, out, NULL);
  if ((a->shape.ndim == 1 && is_chain(b) && dtype_is_float(dtype)) ||
      (context->device->limits.wide && dtype_is_inexact(dtype) && is_thin(a, b)))
    return fuse_product(a, b, out);

  Array left = {0}, right = {0};
  Status status = prepare(a, dtype, 0, &left);
  if (status == OK) status = prepare(b, dtype, 1, &right);
  if (status == OK) status = start(&left, &right, options, &shape, out);
  array_release(&left);
  array_release(&right);
  return status;
}

// A sum is wider than its terms, but a product of matrices wraps or rounds to their dtype.
static Status narrow(DType dtype, Scalar *value) {
  if (!dtype_is_integer(dtype)) return scalar_round(value, dtype);
  *value = scalar_load(dtype, &(int64_t){value->integer});
  return OK;
}

Status matmul_vectors(const Array *a, const Array *b, Scalar *value) {
  TRY(check_operands(a, b));
  DType dtype = dtype_promote(a->dtype, b->dtype);
  // One float32 operand keeps the products of halves from being rounded.
  Array wide = {0};
  if (dtype_is_half(dtype)) TRY(convert(a, FLOAT32, &wide));
  ReduceRequest request = {.kind = REDUCE_SUM, .axes = 1};
  Status status = reduce_dot(wide.buffer ? &wide : a, b, &request, NULL, value);
  array_release(&wide);
  return status == OK ? narrow(dtype, value) : status;
}
