// A few parts make a pending array, which fuses. Many are copied at once, through a table.
#include "array/view.h"
#include "base/memory.h"
#include "fuse/assign.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "join_parameters.h"
#include "ops/rearrange/rearrange.h"
#include "ops/select/walk.h"
#include "queue/builtin.h"

enum { LARGE_PART = 4 << 20, LONG_RUN = 128 };

typedef struct {
  const Array *parts;
  size_t count;
  int axis;
  DType dtype;
  Shape shape;
  int64_t outer, inner; // the sizes of the axes before and after
} Joining;

static Status join_lazily(const Joining *joining, Array *out) {
  Context *context = array_context(joining->parts);
  Argument arguments[MOST_FUSED_PARTS];
  int count = 0;
  for (const Array *part = joining->parts; part < joining->parts + joining->count; part++)
    if (array_size(part) > 0) arguments[count++] = (Argument){{.array = part}, joining->dtype};
  if (count == 1) return convert(arguments->operand.array, joining->dtype, out);
  Node *node;
  TRY(expression_start(context, NODE_JOIN, joining->dtype, &joining->shape, arguments, count,
                       &node));
  node->join_axis = joining->axis;
  return expression_finish(context, node, out);
}

// False for a part that does better with a kernel of its own, which may compute it as well.
static bool describe_part(const Joining *joining, const Array *part, JoinPart *entry) {
  int64_t length = part->shape.lengths[joining->axis];
  Array view = *part;
  if (part->buffer->pending || part->dtype != joining->dtype ||
      (array_distinct_bytes(part) >= LARGE_PART && length * joining->inner >= LONG_RUN) ||
      !view_reshape(&view, &(Shape){3, {joining->outer, length, joining->inner}}))
    return false;
  for (int axis = 0; axis < 3; axis++) entry->strides[axis] = view.strides[axis];
  return true;
}

static Status copy_listed(const Joining *joining, const JoinPart table[], size_t count,
                          const Array *out) {
  Context *context = array_context(out);
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "join.cuh", "gpulua::join<%s>",
                  DTYPES[dtype_of_size(dtype_size(out->dtype))].device_type));
  TRY(gate(out, WRITE));
  Shape shape = {3, {joining->outer, joining->shape.lengths[joining->axis], joining->inner}};
  int64_t coordinates[MAX_AXES][WALK_ARRAYS] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  Block *block;
  TRY(scratch_alloc(context, count * sizeof *table, &block));
  JoinParameters parameters = {
      array_data(out), (const JoinPart *)block->data,          (long long)count,
      array_size(out), (float)count / (float)shape.lengths[1], walk_over(&shape, coordinates)};
  Geometry geometry = {
      .grid = {(uint32_t)divide_up(parameters.size, (int64_t)JOIN_THREADS * JOIN_BATCH)},
      .block = {JOIN_THREADS}};
  Status status = queue_upload(context, block->data, table, count * sizeof *table);
  if (status == OK)
    status = builtin_launch(context, kernel, geometry, &parameters, sizeof parameters);
  block_release(context, block);
  return status;
}

static Status fill_parts(const Joining *joining, JoinPart table[], const Array *out) {
  size_t count = 0;
  int64_t start = 0;
  bool any_listed = false;
  for (const Array *part = joining->parts; part < joining->parts + joining->count; part++) {
    int64_t length = part->shape.lengths[joining->axis];
    if (length == 0) continue;
    JoinPart *entry = &table[count++];
    entry->start = start;
    if (describe_part(joining, part, entry)) {
      TRY(gate(part, READ));
      entry->data = array_data(part);
      any_listed = true;
    } else {
      Array place = *out;
      view_range(&place, joining->axis, start, length, 1);
      TRY(assign(&place, (Operand){.array = part}));
    }
    start += length;
  }
  return any_listed ? copy_listed(joining, table, count, out) : OK;
}

static Status join_now(const Joining *joining, Array *out) {
  TRY(array_create(array_context(joining->parts), joining->dtype, &joining->shape, out));
  if (array_size(out) == 0) return OK;
  JoinPart *table = host_zalloc(joining->count, sizeof *table);
  Status status = table ? fill_parts(joining, table, out) : fail_host_memory();
  host_free(table);
  if (status != OK) array_release(out);
  return status;
}

Status join(const Array parts[], size_t count, int axis, Array *out) {
  TRY(array_check(parts));
  Joining joining = {parts, count, axis, parts->dtype, parts->shape, 1, 1};
  int64_t *length = &joining.shape.lengths[axis];
  for (size_t i = 1; i < count; i++) {
    TRY(array_check_context(&parts[i], array_context(parts)));
    joining.dtype = dtype_promote(joining.dtype, parts[i].dtype);
    if (*length <= MAX_ELEMENTS) *length += parts[i].shape.lengths[axis];
  }
  TRY(shape_check(&joining.shape));
  for (int other = 0; other < joining.shape.ndim; other++)
    if (other != axis)
      *(other < axis ? &joining.outer : &joining.inner) *= joining.shape.lengths[other];
  bool is_lazy = count <= MOST_FUSED_PARTS && shape_size(&joining.shape) > 0;
  return is_lazy ? join_lazily(&joining, out) : join_now(&joining, out);
}
