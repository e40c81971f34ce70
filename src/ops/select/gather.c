#include "ops/select/gather.h"

#include <inttypes.h>
#include <string.h>

#include "fuse/assign.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "fuse/place.h"
#include "fuse/recipe.h"
#include "ops/select/walk.h"
#include "queue/builtin.h"

enum { WIDEST_WORD = 16, BLOCK_ELEMENTS = GATHER_THREADS * GATHER_BATCH };

// The selected elements, axis by axis, and how each array steps along them in bytes.
typedef struct {
  const Array *indexed;
  Positions positions;
  int covered;
  Shape shape;
  int64_t strides[MAX_AXES][WALK_ARRAYS];
} Selection;

static int64_t byte_stride(const Array *array, int axis) {
  return array->strides[axis] * dtype_size(array->dtype);
}

static void add_axes(Selection *selection, int role, const Array *array, int from, int to) {
  for (int axis = from; axis < to; axis++) {
    selection->strides[selection->shape.ndim][role] = byte_stride(array, axis);
    selection->shape.lengths[selection->shape.ndim++] = array->shape.lengths[axis];
  }
}

static Status add_lines(Selection *selection) {
  const Array *indexed = selection->indexed, *list = selection->positions.array;
  int along = selection->positions.axis;
  Shape expected = indexed->shape;
  expected.lengths[along] = list->shape.lengths[along];
  if (!shape_equal(&expected, &list->shape))
    return fail("positions of shape %s do not lie along axis %d of shape %s",
                shape_text(&list->shape).text, along + 1, shape_text(&indexed->shape).text);
  add_axes(selection, WALK_POSITIONS, list, 0, expected.ndim);
  for (int axis = 0; axis < expected.ndim; axis++)
    if (axis != along) selection->strides[axis][WALK_INDEXED] = byte_stride(indexed, axis);
  return OK;
}

static Status plan_selection(const Array *indexed, Positions positions, Selection *selection) {
  const Array *list = positions.array;
  TRY(array_check(indexed));
  TRY(array_check_context(list, array_context(indexed)));
  int list_axes = list->shape.ndim - positions.in_rows, ndim = indexed->shape.ndim;
  Shape listed = list->shape;
  listed.ndim = list_axes;
  // An empty table makes a float array, which holds no position that is not an integer.
  if (!dtype_is_integer(list->dtype) && (list->dtype == BOOL || shape_size(&listed) > 0))
    return fail("positions must be integers, not %s; use %s", dtype_name(list->dtype),
                list->dtype == BOOL ? "gpu.findall on a mask" : ":astype(\"int64\")");

  int64_t covered = positions.in_rows ? list->shape.lengths[list_axes] : 1;
  if (covered > ndim - positions.axis)
    return fail("positions of shape %s fix too many axes (%" PRId64 ") for an array of shape %s",
                shape_text(&list->shape).text, covered, shape_text(&indexed->shape).text);
  if (!positions.along && ndim - covered + list_axes > MAX_AXES)
    return fail("the selection would have more than %d axes; flatten the positions", MAX_AXES);

  *selection = (Selection){.indexed = indexed, .positions = positions, .covered = (int)covered};
  if (positions.along) {
    TRY(add_lines(selection));
  } else {
    add_axes(selection, WALK_INDEXED, indexed, 0, positions.axis);
    add_axes(selection, WALK_POSITIONS, list, 0, list_axes);
    add_axes(selection, WALK_INDEXED, indexed, positions.axis + selection->covered, ndim);
  }
  TRY(shape_check(&selection->shape));
  if (divide_up(shape_size(&selection->shape), BLOCK_ELEMENTS) > INT32_MAX)
    return fail("a selection of shape %s is too large (the limit is about 2^41 elements)",
                shape_text(&selection->shape).text);
  return OK;
}

// As in NumPy, the values may have spare leading axes of length 1.
static Status check_values_fit(const Shape *values, const Shape *selection) {
  for (int back = 1; back <= values->ndim; back++) {
    int64_t length = values->lengths[values->ndim - back];
    if (length == 1) continue;
    if (back > selection->ndim || length != selection->lengths[selection->ndim - back])
      return fail("values of shape %s do not broadcast to the selection's shape %s",
                  shape_text(values).text, shape_text(selection).text);
  }
  return OK;
}

static void align_values(Selection *selection, const Array *values) {
  for (int back = 1; back <= values->shape.ndim; back++) {
    int axis = values->shape.ndim - back;
    if (values->shape.lengths[axis] != 1)
      selection->strides[selection->shape.ndim - back][WALK_VALUES] = byte_stride(values, axis);
  }
}

// Every array is past the gate. `values` may be NULL.
static GatherParameters describe(Selection *selection, const Array *values) {
  const Array *indexed = selection->indexed, *list = selection->positions.array;
  int first_axis = selection->positions.axis;
  if (values) align_values(selection, values);
  GatherParameters parameters = {
      .indexed = array_data(indexed),
      .positions = array_data(list),
      .values = values ? array_data(values) : NULL,
      .count = shape_size(&selection->shape),
      .covered = selection->covered,
      .first_axis = indexed->shape.ndim == 1 ? -1 : first_axis + 1,
      .position_gap = selection->positions.in_rows ? byte_stride(list, list->shape.ndim - 1) : 0,
      .walk = walk_over(&selection->shape, selection->strides),
      .link = queue_fault_link(array_context(indexed)),
  };
  for (int i = 0; i < selection->covered; i++) {
    parameters.axes[i].length = indexed->shape.lengths[first_axis + i];
    parameters.axes[i].stride = byte_stride(indexed, first_axis + i);
  }
  return parameters;
}

// Where whole rows move, and all of their addresses allow it, has them move in the widest words.
static void widen_rows(GatherParameters *parameters, int element_bytes) {
  Walk *walk = &parameters->walk;
  int last = walk->ndim - 1;
  long long *steps = walk->strides[last];
  if (steps[WALK_INDEXED] != element_bytes || steps[WALK_VALUES] != element_bytes ||
      steps[WALK_POSITIONS] != 0)
    return;

  int64_t row_bytes = walk->lengths[last].value * element_bytes;
  uint64_t mixed =
      (uint64_t)row_bytes | (uintptr_t)parameters->indexed | (uintptr_t)parameters->values;
  for (int i = 0; i < parameters->covered; i++) mixed |= (uint64_t)parameters->axes[i].stride;
  for (int axis = 0; axis < last; axis++)
    mixed |= (uint64_t)(walk->strides[axis][WALK_INDEXED] | walk->strides[axis][WALK_VALUES]);
  if (mixed % WIDEST_WORD != 0) return;

  walk->lengths[last] = walk_length(row_bytes / WIDEST_WORD);
  steps[WALK_INDEXED] = steps[WALK_VALUES] = WIDEST_WORD;
  parameters->count /= WIDEST_WORD / element_bytes;
  parameters->wide_words = true;
}

static Status launch(const Selection *selection, const char *file, const char *name, DType word,
                     const GatherParameters *parameters) {
  Context *context = array_context(selection->indexed);
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, file, "gpulua::%s<%s, %s>", name, DTYPES[word].device_type,
                  DTYPES[selection->positions.array->dtype].device_type));
  Geometry geometry = {.grid = {(uint32_t)divide_up(parameters->count, BLOCK_ELEMENTS)},
                       .block = {GATHER_THREADS}};
  return builtin_launch(context, kernel, geometry, parameters, sizeof *parameters);
}

// Runs the kernel, "gather" or "scatter", that moves elements without looking at them.
static Status move(const Selection *selection, const char *name, GatherParameters *parameters) {
  int element_bytes = dtype_size(selection->indexed->dtype);
  widen_rows(parameters, element_bytes);
  return launch(selection, "select/gather.cuh", name, dtype_of_size(element_bytes), parameters);
}

static Status accumulate(const Selection *selection, ScatterMode mode,
                         const GatherParameters *parameters) {
  DType dtype = selection->indexed->dtype;
  if (mode != SCATTER_ADD)
    return launch(selection, "select/scatter_extreme.cuh",
                  mode == SCATTER_MAX ? "scatter_max" : "scatter_min",
                  dtype == BOOL ? UINT8 : dtype, parameters);
  if (dtype_is_integer(dtype)) dtype = dtype_of_size(dtype_size(dtype));
  return launch(selection, "select/scatter_add.cuh", "scatter_add", dtype, parameters);
}

static Status read_selection(Selection *selection, const Array *out) {
  GatherParameters parameters = describe(selection, out);
  return move(selection, "gather", &parameters);
}

static Status run_gather(const Array *const operands[], const void *details, const Follower chain[],
                         int count, const Array *out) {
  (void)chain, (void)count;
  const GatherDetails *form = details;
  Positions positions = {.array = operands[1], .axis = form->axis, .in_rows = form->in_rows};
  Selection selection;
  TRY(plan_selection(operands[0], positions, &selection));
  return read_selection(&selection, out);
}

static Status gather_lazily(const Selection *selection, Array *out) {
  static const Recipe RECIPE = {"gather", .run = run_gather};
  const Array *table = selection->indexed, *list = selection->positions.array;
  Context *context = array_context(table);
  TRY(evaluate(table));
  Argument arguments[] = {{{.array = table}, table->dtype}, {{.array = list}, list->dtype}};
  Node *node;
  TRY(expression_start(context, NODE_GATHER, table->dtype, &selection->shape, arguments, 2, &node));
  node->gather = (GatherDetails){selection->positions.axis, selection->positions.in_rows};
  node->recipe = &RECIPE;
  node->can_fault = true;
  node->site = context->runtime->site;
  return expression_finish(context, node, out);
}

Status gather(const Array *array, Positions positions, Array *out) {
  Selection selection;
  TRY(plan_selection(array, positions, &selection));
  if (!positions.along && selection.covered > 0 && selection.covered <= MOST_TERMS &&
      array_size(array) > 0 && shape_size(&selection.shape) > 0)
    return gather_lazily(&selection, out);
  TRY(gate(array, READ));
  TRY(gate(positions.array, READ));
  TRY(gate_new(array_context(array), array->dtype, &selection.shape, out));
  Status status = array_size(out) ? read_selection(&selection, out) : OK;
  if (status != OK) array_release(out);
  return status;
}

// The input in that dtype, past the gate, and where a write to the target cannot change it.
static Status secure_input(const Array *input, DType dtype, const Array *target, Array *out) {
  if (input->dtype != dtype || array_may_overlap(input, target))
    TRY(convert(input, dtype, out));
  else
    *out = array_share(input);
  return gate(out, READ);
}

static Status write_selection(const Array *target, Positions positions, const Array *values,
                              Element constant, ScatterMode mode) {
  Selection selection;
  TRY(plan_selection(target, positions, &selection));
  TRY(gate(target, WRITE));
  GatherParameters parameters = describe(&selection, values);
  memcpy(parameters.constant, &constant, sizeof constant);
  return mode == SCATTER_REPLACE ? move(&selection, "scatter", &parameters)
                                 : accumulate(&selection, mode, &parameters);
}

static Status check_source(const Selection *selection, Operand source, Element *constant) {
  const Array *target = selection->indexed;
  if (!source.array) return scalar_store(source.scalar, target->dtype, constant);
  TRY(array_check_context(source.array, array_context(target)));
  if (array_size(source.array)) TRY(assign_check_cast(source.array->dtype, target->dtype));
  return check_values_fit(&source.array->shape, &selection->shape);
}

Status scatter(const Array *target, Positions positions, Operand source, ScatterMode mode) {
  Selection selection;
  Element constant = {0};
  TRY(array_check_writable(target));
  if (mode == SCATTER_MAX || mode == SCATTER_MIN)
    TRY(dtype_require_real(target->dtype, mode == SCATTER_MAX ? "max" : "min"));
  TRY(plan_selection(target, positions, &selection));
  TRY(check_source(&selection, source, &constant));
  if (shape_size(&selection.shape) == 0) return OK;

  Array list = {0}, values = {0};
  Status status = secure_input(positions.array, positions.array->dtype, target, &list);
  if (status == OK && source.array)
    status = secure_input(source.array, target->dtype, target, &values);
  positions.array = &list;
  if (status == OK)
    status = write_selection(target, positions, source.array ? &values : NULL, constant, mode);
  array_release(&list);
  array_release(&values);
  return status;
}
