#include "ops/sparse/product.h"

#include "fuse/gate.h"
#include "queue/builtin.h"
#include "sparse_parameters.h"

static Status launch(const Array *out, const char *name, int64_t blocks,
                     const SparseParameters *p) {
  Context *context = array_context(out);
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "sparse.cuh", "gpulua::sparse_%s<%s>", name,
                  DTYPES[out->dtype].device_type));
  Geometry geometry = {.grid = {(uint32_t)blocks}, .block = {SPARSE_THREADS}};
  return builtin_launch(context, kernel, geometry, p, sizeof *p);
}

static Status multiply(const SparseMatrix *matrix, const Array *dense, const Array *out) {
  Context *context = array_context(out);
  SparseParameters p = {.starts = (const int *)array_data(matrix->starts),
                        .columns = (const int *)array_data(matrix->columns),
                        .tile_rows = (const int *)array_data(matrix->tile_rows),
                        .values = array_data(matrix->values),
                        .dense = array_data(dense),
                        .out = array_data(out),
                        .width = array_size(out) / out->shape.lengths[0],
                        .rows = (int)out->shape.lengths[0],
                        .entries = (int)array_size(matrix->values),
                        .tiles = (int)array_size(matrix->tile_rows) - 1};
  // A row that is split between tiles would round a half twice.
  if (p.width > 1 || !context->device->limits.wide || dtype_is_half(out->dtype))
    return launch(out, "rows", divide_up(array_size(out), SPARSE_THREADS), &p);
  Block *carries;
  TRY(scratch_alloc(context, (size_t)p.tiles * sizeof(Element), &carries));
  p.carries = carries->data;
  Status status = launch(out, "tiles", p.tiles, &p);
  if (status == OK && p.tiles > 1)
    status = launch(out, "carries", divide_up(p.tiles, SPARSE_THREADS), &p);
  block_release(context, carries);
  return status;
}

Status sparse_product(const SparseMatrix *matrix, const Array *dense, Array *out) {
  const Array *parts[] = {matrix->starts, matrix->columns, matrix->tile_rows, matrix->values};
  TRY(array_check(matrix->starts));
  Context *context = array_context(matrix->starts);
  TRY(array_check_context(dense, context));
  Shape shape = dense->shape;
  shape.lengths[0] = array_size(matrix->starts) - 1;
  TRY(shape_check(&shape));
  Array packed = {0};
  Status status = gate_contiguous(dense, &packed);
  for (size_t i = 0; status == OK && i < sizeof parts / sizeof(Array *); i++)
    status = gate(parts[i], READ);
  if (status == OK) status = gate_new(context, dense->dtype, &shape, out);
  if (status == OK && shape_size(&shape)) status = multiply(matrix, &packed, out);
  if (status != OK) array_release(out);
  array_release(&packed);
  return status;
}
