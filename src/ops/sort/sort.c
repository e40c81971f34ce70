// Brings any axis of any array into contiguous rows, has them sorted, and puts the axis back.
#include "ops/sort/sort.h"

#include "array/view.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "ops/sort/sort_rows.h"

static void swap_with_last_axis(Array *view, int axis) {
  int order[MAX_AXES], last = view->shape.ndim - 1;
  for (int i = 0; i <= last; i++) order[i] = i == axis ? last : i == last ? axis : i;
  view_permute(view, order);
}

static DType result_dtype(const Array *array, SortResult result) {
  return result == SORT_POSITIONS ? INT64 : array->dtype;
}

// Leaves `out` for the caller to release, even on failure.
static Status sort_rows(const Array *rows, SortResult result, Array *out) {
  Context *context = array_context(rows);
  TRY(gate_new(context, result_dtype(rows, result), &rows->shape, out));
  int64_t length = rows->shape.lengths[rows->shape.ndim - 1];
  RowSort job = {.context = context,
                 .dtype = rows->dtype == BOOL ? UINT8 : rows->dtype,
                 .result = result,
                 .rows = array_size(rows) / length,
                 .length = length,
                 .keys = array_data(rows),
                 .out = array_data(out)};
  if (!radix_sort_suits(&job)) return merge_sort(&job);
  Status status = radix_sort(&job);
  // The device learns only by trying whether its library can run.
  return status == FAILED && !radix_sort_suits(&job) ? merge_sort(&job) : status;
}

Status sort(const Array *array, SortResult result, int axis, Array *out) {
  TRY(array_check(array));
  TRY(dtype_require_real(array->dtype, result == SORT_POSITIONS ? "argsort" : "sort"));
  if (array_size(array) == 0)
    return gate_new(array_context(array), result_dtype(array, result), &array->shape, out);
  // Only a stored array has views.
  TRY(evaluate(array));
  Array turned = *array, rows = {0}, sorted = {0};
  swap_with_last_axis(&turned, axis);
  TRY(gate_contiguous(&turned, &rows));
  Status status = sort_rows(&rows, result, &sorted);
  array_release(&rows);
  if (status == OK) {
    swap_with_last_axis(&sorted, axis);
    status = gate_contiguous(&sorted, out);
  }
  array_release(&sorted);
  return status;
}

Status sort_descending(const Array *array, SortResult result, int axis, Array *out) {
  TRY(array_check(array));
  TRY(evaluate(array));
  Array reversed = *array, sorted = {0};
  view_flip(&reversed, axis);
  TRY(sort(&reversed, result, axis, &sorted));
  Status status = evaluate(&sorted);
  view_flip(&sorted, axis);
  Operand from_end[MAX_OPERANDS] = {{.scalar = scalar_integer(array->shape.lengths[axis] + 1)},
                                    {.array = &sorted}};
  if (status == OK)
    status = result == SORT_VALUES
                 ? convert(&sorted, sorted.dtype, out)
                 : elementwise(array_context(array)->runtime, OP_SUBTRACT, from_end, out);
  array_release(&sorted);
  return status;
}
