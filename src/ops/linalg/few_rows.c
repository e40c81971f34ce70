#include "ops/linalg/few_rows.h"

// Narrower strips would take less than the 32 bytes that memory serves.
enum { PACK = 4, FEWEST_LANES = 2, SHALLOWEST = 512, DEEPEST = 1 << 24 };

static int64_t count_strips(const MatmulParameters *product, int64_t lanes) {
  return divide_up(product->n, lanes * PACK);
}

static bool fills_device(const Context *context, int64_t strips) {
  return 4 * strips >= 3 * (int64_t)context->device->limits.processors;
}

bool few_rows_serves(const Context *context, DType dtype, const MatmulParameters *product) {
  const MatmulOperand *b = &product->b;
  return context->device->limits.wide && dtype == FLOAT32 && !product->batch_axes &&
         product->m <= FEW_ROWS && product->k >= SHALLOWEST && product->k <= DEEPEST &&
         product->n <= INT32_MAX && product->a.column_stride == 1 && b->column_stride == 1 &&
         (product->n | product->k | product->a.row_stride | b->row_stride) % PACK == 0 &&
         ((uintptr_t)product->a.data | (uintptr_t)b->data) % (PACK * sizeof(float)) == 0 &&
         fills_device(context, count_strips(product, FEWEST_LANES));
}

Status few_rows_run(Context *context, const MatmulParameters *product) {
  uint32_t lanes = FEW_ROWS_LANES;
  while (lanes > FEWEST_LANES && !fills_device(context, count_strips(product, lanes))) lanes /= 2;
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "few_rows.cuh", "gpulua::few_rows<%d>",
                  product->m <= FEW_ROWS / 2 ? FEW_ROWS / 2 : FEW_ROWS));
  Geometry geometry = {.grid = {(uint32_t)count_strips(product, lanes)},
                       .block = {lanes, FEW_ROWS_THREADS / lanes}};
  return builtin_launch(context, kernel, geometry, product, sizeof *product);
}
