// Chooses how an index array is applied: by its positions, by compaction, or elementwise.
#include "ops/select/select.h"

#include "fuse/assign.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "ops/select/mask.h"

Status select_check_mask(const Array *view, int axis, const Array *mask) {
  Shape covered = {0};
  while (covered.ndim < mask->shape.ndim && axis < view->shape.ndim)
    covered.lengths[covered.ndim++] = view->shape.lengths[axis++];
  if (shape_equal(&covered, &mask->shape)) return OK;
  return fail("a mask of shape %s does not match the axes that it covers, of shape %s",
              shape_text(&mask->shape).text, shape_text(&covered).text);
}

static Status check_selector(const Array *view, Positions selector) {
  TRY(array_check(view));
  TRY(array_check_context(selector.array, array_context(view)));
  return selector.array->dtype == BOOL ? select_check_mask(view, selector.axis, selector.array)
                                       : OK;
}

// For what findall gives.
static Positions kept_by(const Array *mask, int axis, const Array *found) {
  return (Positions){.array = found, .axis = axis, .in_rows = mask->shape.ndim != 1};
}

static Status read_by_mask(const Array *view, int axis, const Array *mask, Array *out) {
  // A pending array is stored first, so that a mask made from it reads it and does not repeat it.
  TRY(evaluate(view));
  if (mask->shape.ndim == view->shape.ndim) return mask_compact(view, mask, out);
  Array found = {0};
  TRY(findall(mask, &found));
  Status status = gather(view, kept_by(mask, axis, &found), out);
  array_release(&found);
  return status;
}

Status select_read(const Array *view, Positions selector, Array *out) {
  TRY(check_selector(view, selector));
  if (selector.array->dtype == BOOL)
    TRY(read_by_mask(view, selector.axis, selector.array, out));
  else
    TRY(gather(view, selector, out));
  out->readonly = "a copy made by a mask or an index array";
  return OK;
}

// The mask with an axis of length 1 for each of the view's axes after it.
static Status align_mask(const Array *mask, int trailing, Array *out) {
  if (trailing > 0) TRY(evaluate(mask));
  *out = array_share(mask);
  for (int i = 0; i < trailing; i++) {
    out->strides[out->shape.ndim] = 1;
    out->shape.lengths[out->shape.ndim++] = 1;
  }
  return OK;
}

// Gives the source the view's dtype, so that blending the two leaves the other elements exact.
// `holder` takes any array that this makes.
static Status match_dtype(DType dtype, Operand *source, Array *holder) {
  if (!source->array) return scalar_round(&source->scalar, dtype);
  if (source->array->dtype != dtype) {
    TRY(assign_check_cast(source->array->dtype, dtype));
    TRY(convert(source->array, dtype, holder));
    source->array = holder;
  }
  return OK;
}

static Status blend(const Array *view, const Array *mask, int trailing, Operand source) {
  Array aligned = {0}, converted = {0}, blended = {0};
  Status status = match_dtype(view->dtype, &source, &converted);
  if (status == OK) status = align_mask(mask, trailing, &aligned);
  Operand operands[] = {{.array = &aligned}, source, {.array = view}};
  if (status == OK)
    status = elementwise(array_context(view)->runtime, OP_WHERE, operands, &blended);
  if (status == OK) status = assign(view, (Operand){.array = &blended});
  array_release(&blended);
  array_release(&converted);
  array_release(&aligned);
  return status;
}

// Whether every kept place gets the same from the source, so that their count does not matter.
static bool same_everywhere(const Array *view, int trailing, Operand source) {
  if (!source.array) return true;
  const Shape *shape = &source.array->shape;
  for (int back = 1; back <= shape->ndim; back++) {
    int64_t length = shape->lengths[shape->ndim - back];
    if (length == 1) continue;
    if (back > trailing || length != view->shape.lengths[view->shape.ndim - back]) return false;
  }
  return true;
}

static Status write_by_mask(const Array *view, int axis, const Array *mask, Operand source) {
  int trailing = view->shape.ndim - axis - mask->shape.ndim;
  if (same_everywhere(view, trailing, source)) return blend(view, mask, trailing, source);
  Array found = {0};
  TRY(findall(mask, &found));
  Status status = scatter(view, kept_by(mask, axis, &found), source, SCATTER_REPLACE);
  array_release(&found);
  return status;
}

Status select_write(const Array *view, Positions selector, Operand source) {
  TRY(array_check_writable(view));
  TRY(check_selector(view, selector));
  if (selector.array->dtype == BOOL)
    return write_by_mask(view, selector.axis, selector.array, source);
  return scatter(view, selector, source, SCATTER_REPLACE);
}
