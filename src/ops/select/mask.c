// One pass computes the mask, fused, and packs it into bits; the host learns the count and makes
// the result; another pass fills that from the bits.
#include "ops/select/mask.h"

#include "fuse/expression.h"
#include "fuse/fused.h"
#include "fuse/gate.h"
#include "ops/select/walk.h"

typedef struct {
  Context *context;
  Block *scratch;
  MaskBits bits;
  int64_t tiles, count;
} PackedMask;

static Geometry block_per_tile(const PackedMask *packed) {
  uint32_t threads = packed->context->device->limits.wide ? MASK_THREADS : 1;
  return (Geometry){.grid = {(uint32_t)packed->tiles}, .block = {threads}};
}

static Status allocate_bits(PackedMask *packed) {
  size_t slots = (size_t)divide_up(packed->tiles, MASK_SCAN_BATCH) * MASK_SCAN_BATCH;
  size_t words = (size_t)packed->tiles * MASK_THREADS;
  MaskBits *bits = &packed->bits;
  size_t bytes = (words + slots) * sizeof *bits->bits + slots * sizeof *bits->starts;
  TRY(scratch_alloc(packed->context, bytes, &packed->scratch));
  bits->bits = (unsigned *)packed->scratch->data;
  bits->counts = bits->bits + words;
  bits->starts = (long long *)(bits->counts + slots);
  bits->total = (long long *)packed->context->device->mailbox->results;
  return OK;
}

static Status scan_tiles(const PackedMask *packed) {
  const Builtin *kernel;
  TRY(builtin_get(packed->context, &kernel, "select/compact.cuh", "gpulua::scan_tiles"));
  if (packed->tiles == 1) return OK; // compiled all the same, so that no later size has to wait
  int64_t threads = 32 * divide_up(packed->tiles, INT64_C(32) * MASK_SCAN_BATCH);
  Geometry geometry = {.block = {threads < MASK_SCAN_THREADS ? threads : MASK_SCAN_THREADS}};
  return builtin_launch(packed->context, kernel, geometry, &packed->bits, sizeof packed->bits);
}

// The caller releases the scratch block, whatever is returned.
static Status pack_mask(const Array *mask, PackedMask *packed) {
  Context *context = array_context(mask);
  int64_t size = array_size(mask);
  *packed = (PackedMask){context, .bits.size = size, .tiles = divide_up(size, MASK_TILE)};
  TRY(queue_refuse_capture(context, "counting what a mask keeps"));
  if (size == 0) return OK;

  TRY(allocate_bits(packed));
  FusedKernel kernel = {.name = "pack_mask",
                        .file = "select/pack_mask.cuh",
                        .entry = "gpulua::pack_mask",
                        .geometry = block_per_tile(packed),
                        .parameters = &packed->bits,
                        .parameter_bytes = sizeof packed->bits};
  TRY(fused_launch(mask, &kernel));
  TRY(scan_tiles(packed));
  TRY(queue_wait(context));
  packed->count = *packed->bits.total;
  return OK;
}

static Status write_positions(const PackedMask *packed, const Shape *shape, Array *out) {
  Shape rows = {shape->ndim == 1 ? 1 : 2, {packed->count, shape->ndim}};
  TRY(gate_new(packed->context, INT64, &rows, out));
  if (array_size(out) == 0) return OK;

  MaskParameters parameters = {packed->bits, .out = array_data(out), .walk.ndim = shape->ndim};
  for (int axis = 0; axis < shape->ndim; axis++)
    parameters.walk.lengths[axis] = walk_length(shape->lengths[axis]);
  const Builtin *kernel;
  TRY(builtin_get(packed->context, &kernel, "select/compact.cuh", "gpulua::findall"));
  return builtin_launch(packed->context, kernel, block_per_tile(packed), &parameters,
                        sizeof parameters);
}

static Status write_elements(const PackedMask *packed, const Array *array, Array *out) {
  TRY(gate(array, READ));
  TRY(gate_new(packed->context, array->dtype, &(Shape){1, {packed->count}}, out));
  if (packed->count == 0) return OK;

  int element_bytes = dtype_size(array->dtype);
  int64_t strides[MAX_AXES][WALK_ARRAYS] = {0};
  for (int axis = 0; axis < array->shape.ndim; axis++)
    strides[axis][WALK_INDEXED] = array->strides[axis] * element_bytes;
  MaskParameters parameters = {packed->bits, array_data(array), array_data(out),
                               walk_over(&array->shape, strides)};
  const Builtin *kernel;
  TRY(builtin_get(packed->context, &kernel, "select/compact.cuh", "gpulua::compact<%s>",
                  DTYPES[dtype_of_size(element_bytes)].device_type));
  return builtin_launch(packed->context, kernel, block_per_tile(packed), &parameters,
                        sizeof parameters);
}

static Status find_true(const Array *mask, Array *out) {
  PackedMask packed;
  Status status = pack_mask(mask, &packed);
  if (status == OK) status = write_positions(&packed, &mask->shape, out);
  if (status != OK) array_release(out);
  block_release(packed.context, packed.scratch);
  return status;
}

Status findall(const Array *mask, Array *out) {
  TRY(array_check(mask));
  if (mask->dtype == BOOL) return find_true(mask, out);
  Array truths = {0};
  TRY(convert(mask, BOOL, &truths));
  Status status = find_true(&truths, out);
  array_release(&truths);
  return status;
}

Status mask_compact(const Array *array, const Array *mask, Array *out) {
  PackedMask packed;
  Status status = pack_mask(mask, &packed);
  if (status == OK) status = write_elements(&packed, array, out);
  if (status != OK) array_release(out);
  block_release(packed.context, packed.scratch);
  return status;
}
