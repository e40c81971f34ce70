#include "ops/linalg/product.h"

#include "device/libraries/blas.h"
#include "ops/linalg/few_rows.h"
#include "ops/linalg/matvec.h"

// The library takes one batch axis, so others need a call for each position. Past a few calls, that
// pays only if each has this many multiplications to do.
enum { FEW_CALLS = 32, WORTH_A_CALL = 1 << 24 };

bool product_has_library(const Context *context, DType dtype) {
  return dtype_is_inexact(dtype) && context->device->libraries.blas->takes(context->device, dtype);
}

static int64_t count_matrices(const MatmulParameters *plan) {
  int64_t count = 1;
  for (int axis = 0; axis < plan->batch_axes; axis++) count *= plan->batch_lengths[axis];
  return count;
}

static Status run_kernel(Context *context, DType dtype, MatmulParameters plan) {
  const DeviceLimits *limits = &context->device->limits;
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "matmul.cuh", "gpulua::matmul_%s<%s>",
                  limits->wide ? "wide" : "narrow", DTYPES[dtype].device_type));
  plan.tiles =
      count_matrices(&plan) * divide_up(plan.m, MATMUL_TILE) * divide_up(plan.n, MATMUL_TILE);
  uint32_t side = limits->wide ? MATMUL_SIDE : 1;
  uint32_t blocks = plan.tiles < limits->grid[0] ? (uint32_t)plan.tiles : limits->grid[0];
  Geometry geometry = {.grid = {blocks}, .block = {side, side}};
  return builtin_launch(context, kernel, geometry, &plan, sizeof plan);
}

// The matrices from number `first` of the batch to the end of its last axis.
static MatmulMatrices library_operand(const MatmulParameters *plan, const MatmulOperand *operand,
                                      int64_t rows, int64_t columns, DType dtype, int64_t first) {
  int64_t offset = 0;
  for (int64_t axis = plan->batch_axes - 1; axis >= 0; axis--) {
    offset += first % plan->batch_lengths[axis] * operand->batch_strides[axis];
    first /= plan->batch_lengths[axis];
  }
  int64_t by_rows = leading_length(rows, operand->row_stride, columns, operand->column_stride);
  int64_t by_columns = leading_length(columns, operand->column_stride, rows, operand->row_stride);
  return (MatmulMatrices){
      .data = (const char *)operand->data + offset * dtype_size(dtype),
      .transposed = !by_rows,
      .leading = by_rows ? by_rows : by_columns,
      .batch_stride = plan->batch_axes ? operand->batch_strides[plan->batch_axes - 1] : 0,
  };
}

static Matmul library_call(const MatmulParameters *plan, DType dtype, int64_t first) {
  return (Matmul){
      .dtype = dtype,
      .m = plan->m,
      .n = plan->n,
      .k = plan->k,
      .batch = plan->batch_axes ? plan->batch_lengths[plan->batch_axes - 1] : 1,
      .a = library_operand(plan, &plan->a, plan->m, plan->k, dtype, first),
      .b = library_operand(plan, &plan->b, plan->k, plan->n, dtype, first),
      .c = (char *)plan->c + first * plan->m * plan->n * dtype_size(dtype),
  };
}

static bool library_serves(Context *context, DType dtype, const MatmulParameters *plan) {
  if (!product_has_library(context, dtype)) return false;
  Matmul call = library_call(plan, dtype, 0);
  double work = (double)(call.batch * call.m * call.n) * (double)call.k;
  if (count_matrices(plan) / call.batch > FEW_CALLS && work < WORTH_A_CALL) return false;
  return matmul_fits_int(&call);
}

static Status call_library(Context *context, const Matmul *matmul) {
  Device *device = context->device;
  LibraryCall call;
  TRY(fault_check(context, device->libraries.blas->multiply(device, matmul, &call)));
  return queue_call(context, call, "matmul");
}

// A matrix times its own transpose is symmetric, so half of the work is enough. Smaller ones leave
// the device too few tiles, and take longer that way.
static bool has_symmetry_to_use(const Context *context, const Matmul *matmul) {
  enum { SHORTEST_SIDE = 2048, SHALLOWEST = 512 };
  const MatmulMatrices *a = &matmul->a, *b = &matmul->b;
  return context->device->libraries.blas->multiply_half && matmul->dtype == FLOAT32 &&
         !matmul->tf32 && matmul->batch == 1 && a->data == b->data && a->leading == b->leading &&
         a->transposed != b->transposed && matmul->m == matmul->n && matmul->n >= SHORTEST_SIDE &&
         matmul->k >= SHALLOWEST;
}

static Status run_symmetric(Context *context, const Matmul *matmul) {
  Device *device = context->device;
  LibraryCall call;
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "mirror.cuh", "gpulua::mirror"));
  TRY(fault_check(context, device->libraries.blas->multiply_half(device, matmul, &call)));
  TRY(queue_call(context, call, "matmul"));
  MirrorParameters parameters = {matmul->c, matmul->n};
  uint32_t tiles = (uint32_t)divide_up(matmul->n, MIRROR_TILE);
  Geometry geometry = {.grid = {tiles, tiles}, .block = {MIRROR_TILE, MIRROR_ROWS_AT_ONCE}};
  return builtin_launch(context, kernel, geometry, &parameters, sizeof parameters);
}

static Status run_library(const ProductJob *product) {
  for (int64_t first = 0, count = count_matrices(product->plan); first < count;) {
    Matmul part = library_call(product->plan, product->dtype, first);
    part.tf32 = product->options.tf32 && (part.dtype == FLOAT32 || part.dtype == COMPLEX64);
    Status status = has_symmetry_to_use(product->context, &part)
                        ? run_symmetric(product->context, &part)
                        : call_library(product->context, &part);
    // By now the pool is trimmed. If that is not enough, our own kernel needs no room.
    part.is_frugal = status == DEVICE_FULL;
    if (part.is_frugal) status = call_library(product->context, &part);
    TRY(status == DEVICE_FULL ? FAILED : status);
    first += part.batch;
  }
  return OK;
}

static bool epilogue_is_empty(const Epilogue *epilogue) {
  return epilogue->scale == 1 && !epilogue->addends[0].data && !epilogue->rectifies;
}

// A library's own epilogue would round once for all its steps, and may rectify NaN to 0.
static Status finish(const ProductJob *product) {
  const MatmulParameters *plan = product->plan;
  const Builtin *kernel;
  TRY(builtin_get(product->context, &kernel, "matmul.cuh", "gpulua::finish_product<%s>",
                  DTYPES[product->dtype].device_type));
  FinishParameters parameters = {plan->c, count_matrices(plan) * plan->m * plan->n,
                                 product->epilogue};
  Geometry geometry = {.grid = {(uint32_t)divide_up(parameters.size, FINISH_THREADS)},
                       .block = {FINISH_THREADS}};
  return builtin_launch(product->context, kernel, geometry, &parameters, sizeof parameters);
}

Status product_run(const ProductJob *product) {
  Context *context = product->context;
  const Epilogue *epilogue = &product->epilogue;
  Matvec matvec;
  if (matvec_plan(context, product->dtype, product->plan, &matvec)) {
    matvec.parameters.epilogue = *epilogue;
    return matvec_run(context, &matvec);
  }
  Status status = FAILED;
  if (!product->options.tf32 && few_rows_serves(context, product->dtype, product->plan)) {
    status = few_rows_run(context, product->plan);
  } else if (library_serves(context, product->dtype, product->plan)) {
    status = run_library(product);
  }
  TRY(status == FAILED ? run_kernel(context, product->dtype, *product->plan) : status);
  return epilogue_is_empty(epilogue) ? OK : finish(product);
}
