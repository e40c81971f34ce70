// Chooses between the single-pass scan of rows, which needs a GPU's many threads, and the scan of
// columns, which serves every other axis and the CPU.
#include "ops/scan/scan.h"

#include "fuse/fused.h"
#include "fuse/gate.h"
#include "fuse/reduce.h"
#include "scan/parameters.h"

typedef struct Kernels {
  const char *name, *rows_entry, *columns_entry;
  const struct Kernels *of_totals; // what scans the totals of its chunks
} Kernels;

#define KERNELS(name, type, of_totals)                                                             \
  { name, "gpulua::scan_rows<" type ">", "gpulua::scan_columns<" type ">", of_totals }
static const Kernels SUMS = KERNELS("cumsum", "gpulua::RunningSum", &SUMS);
static const Kernels PRODUCTS_OF_TOTALS =
    KERNELS("cumprod", "gpulua::OfTotals<gpulua::RunningProduct>", &PRODUCTS_OF_TOTALS);
static const Kernels PRODUCTS = KERNELS("cumprod", "gpulua::RunningProduct", &PRODUCTS_OF_TOTALS);

static Status run_scan(const Array *array, const Kernels *kernels, int axis, Array *out);

static DType total_dtype(DType dtype) { return dtype_is_half(dtype) ? FLOAT32 : sum_dtype(dtype); }

// The 32-bit words of the tree in kernels/scan/look_back.cuh.
static size_t tree_words(int64_t tiles, int total_bytes) {
  size_t nodes = 0;
  for (; tiles > 0; tiles >>= SCAN_LEVEL_BITS) nodes += (size_t)tiles;
  return nodes * 2 * (size_t)(total_bytes / 4);
}

static Status scan_rows(const Array *array, const Kernels *kernels, int64_t length,
                        const Array *out) {
  Context *context = array_context(array);
  int total_bytes = dtype_size(total_dtype(array->dtype));
  int64_t tile = SCAN_THREADS * SCAN_THREAD_BYTES / total_bytes;
  int64_t tiles = divide_up(array_size(array), tile);
  RowScanParameters parameters = {
      .out = array_data(out), .size = array_size(array), .length = length};
  FusedKernel kernel = {.name = kernels->name,
                        .file = "scan/rows.cuh",
                        .entry = kernels->rows_entry,
                        .geometry = {.grid = {(uint32_t)tiles}, .block = {SCAN_THREADS}},
                        .parameters = &parameters,
                        .parameter_bytes = sizeof parameters};
  if (tiles == 1 || tile % length == 0) return fused_launch(array, &kernel);

  size_t words = tree_words(tiles, total_bytes);
  Block *tree;
  TRY(scratch_alloc(context, 4 * words, &tree));
  parameters.tree = (unsigned long long *)tree->data;
  Status status = queue_fill(context, tree->data, 0, 4, words);
  if (status == OK) status = fused_launch(array, &kernel);
  block_release(context, tree);
  return status;
}

static Status launch_columns(const Array *array, const Kernels *kernels,
                             ColumnScanParameters parameters) {
  uint32_t blocks = (uint32_t)divide_up(parameters.threads, SCAN_THREADS);
  FusedKernel kernel = {.name = kernels->name,
                        .file = "scan/columns.cuh",
                        .entry = kernels->columns_entry,
                        .geometry = {.grid = {blocks}, .block = {SCAN_THREADS}},
                        .parameters = &parameters,
                        .parameter_bytes = sizeof parameters};
  return fused_launch(array, &kernel);
}

// The scan of each chunk's total.
static Status scan_chunks(const Array *array, const Kernels *kernels, int axis,
                          ColumnScanParameters parameters, Array *out) {
  Shape shape = array->shape;
  shape.lengths[axis] = parameters.chunks;
  Array totals = {0};
  TRY(gate_new(array_context(array), total_dtype(array->dtype), &shape, &totals));
  parameters.totals = array_data(&totals);
  Status status = launch_columns(array, kernels, parameters);
  if (status == OK) status = run_scan(&totals, kernels->of_totals, axis, out);
  array_release(&totals);
  return status;
}

static Status scan_columns(const Array *array, const Kernels *kernels, int axis, int64_t inner,
                           const Array *out) {
  int64_t length = array->shape.lengths[axis], chunks = divide_up(length, SCAN_CHUNK);
  ColumnScanParameters parameters = {.length = length,
                                     .inner = inner,
                                     .chunks = chunks,
                                     .threads = array_size(array) / length * chunks};
  Array carries = {0};
  if (chunks > 1) {
    TRY(scan_chunks(array, kernels, axis, parameters, &carries));
    parameters.totals = array_data(&carries);
  }
  parameters.out = array_data(out);
  Status status = launch_columns(array, kernels, parameters);
  array_release(&carries);
  return status;
}

static Status run_scan(const Array *array, const Kernels *kernels, int axis, Array *out) {
  TRY(array_check(array));
  Context *context = array_context(array);
  TRY(gate_new(context, sum_dtype(array->dtype), &array->shape, out));
  if (array_size(array) == 0) return OK;
  int64_t inner = out->strides[axis];
  Status status = inner == 1 && context->device->limits.wide
                      ? scan_rows(array, kernels, array->shape.lengths[axis], out)
                      : scan_columns(array, kernels, axis, inner, out);
  if (status != OK) array_release(out);
  return status;
}

Status scan(const Array *array, Scan kind, int axis, Array *out) {
  return run_scan(array, kind == SCAN_SUM ? &SUMS : &PRODUCTS, axis, out);
}
