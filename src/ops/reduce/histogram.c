#include "ops/reduce/histogram.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "fuse/expression.h"
#include "fuse/fused.h"
#include "fuse/gate.h"
#include "fuse/reduce.h"
#include "histogram_parameters.h"

enum { MAX_BINS = 1 << 24, LEAST_SHARE = 8192, BLOCKS_PER_PROCESSOR = 12 };

#define GREATEST_SHARE (INT64_C(1) << 31)

static double rounded(DType dtype, double value) {
  Scalar scalar = scalar_float(value);
  (void)scalar_round(&scalar, dtype); // a float type takes any number
  return scalar.real;
}

// A bound on the gap between neighbouring values of a float type, up to that magnitude.
static double spacing(DType dtype, double magnitude) {
  switch (dtype) {
  case FLOAT16: return fmax(magnitude * 0x1p-10, 0x1p-24);
  case BFLOAT16: return fmax(magnitude * 0x1p-7, 0x1p-133);
  case FLOAT32: return fmax(magnitude * FLT_EPSILON, FLT_TRUE_MIN);
  default: return fmax(magnitude * DBL_EPSILON, DBL_TRUE_MIN);
  }
}

static bool edges_increase(const HistogramParameters *plan, DType edge_type) {
  double above = rounded(edge_type, plan->high);
  for (int bin = plan->bins - 1; bin >= 0; bin--) {
    double edge = rounded(edge_type, bin * plan->step + plan->low);
    if (edge >= above) return false;
    above = edge;
  }
  return true;
}

static Status plan_bins(DType dtype, int64_t bins, double low, double high,
                        HistogramParameters *plan) {
  if (bins < 1 || bins > MAX_BINS)
    return fail("a histogram has from 1 to %d bins, not %" PRId64, MAX_BINS, bins);
  if (!isfinite(low) || !isfinite(high) || low > high)
    return fail("a histogram's range must be finite and run upwards, not from %g to %g", low, high);
  if (low == high) {
    low -= 0.5;
    high += 0.5;
  }
  *plan = (HistogramParameters){.bins = (int)bins,
                                .low = low,
                                .high = high,
                                .step = (high - low) / (double)bins,
                                .scale = (double)bins / (high - low)};

  DType edge_type = dtype_is_float(dtype) ? dtype : FLOAT64;
  DType working_type = edge_type == FLOAT64 ? FLOAT64 : FLOAT32;
  const char *remedy = edge_type == FLOAT64 ? "" : ", or use :astype(\"float64\")";
  double width = rounded(edge_type, high) - rounded(edge_type, low);
  if (!isfinite(rounded(working_type, width)))
    return fail("the range from %g to %g is too wide for %s; narrow it%s", low, high,
                dtype_name(edge_type), remedy);

  // An edge and the low end are each rounded, and so is each step of finding a value's place.
  double edge_error = 2 * spacing(edge_type, fmax(fabs(low), fabs(high))) * plan->scale;
  plan->margin = edge_error + 4 * spacing(working_type, (double)bins);
  if (!isfinite(rounded(working_type, plan->scale)) ||
      (edge_error >= 1 && !edges_increase(plan, edge_type)))
    return fail("%" PRId64 " bins from %g to %g are too narrow for %s; ask for fewer%s", bins, low,
                high, dtype_name(edge_type), remedy);
  return OK;
}

// Each block counts one stretch, which is long enough to repay adding its counts to the result.
static Geometry share_out(const DeviceLimits *limits, HistogramParameters *plan) {
  int64_t blocks = (int64_t)limits->processors * (limits->wide ? BLOCKS_PER_PROCESSOR : 1);
  int64_t share = divide_up(divide_up(plan->size, blocks), LEAST_SHARE) * LEAST_SHARE;
  plan->share = share < GREATEST_SHARE ? share : GREATEST_SHARE;
  return (Geometry){.grid = {(uint32_t)divide_up(plan->size, plan->share)},
                    .block = {limits->wide ? HISTOGRAM_THREADS : 1}};
}

static Status count_into(const Array *array, HistogramParameters *plan, const Array *counts) {
  Context *context = array_context(array);
  TRY(queue_fill(context, array_data(counts), 0, 4, 2 * (size_t)plan->bins));
  plan->counts = array_data(counts);
  plan->size = array_size(array);
  if (plan->size == 0) return OK;
  FusedKernel kernel = {.name = "histogram",
                        .file = "histogram.cuh",
                        .entry = !plan->weights       ? "gpulua::histogram<void>"
                                 : plan->wide_weights ? "gpulua::histogram<double>"
                                                      : "gpulua::histogram<float>",
                        .geometry = share_out(&context->device->limits, plan),
                        .parameters = plan,
                        .parameter_bytes = sizeof *plan};
  return fused_launch(array, &kernel);
}

// Weights of any dtype are summed as float64. The caller releases the two arrays in `steps`.
static Status weigh(const Array *array, const Array *weights, HistogramParameters *plan,
                    Array steps[2], Array *out) {
  TRY(array_check_context(weights, array_context(array)));
  TRY(dtype_require_real(weights->dtype, "histogram"));
  if (!shape_equal(&weights->shape, &array->shape))
    return fail("weights of shape %s do not match the array's shape %s",
                shape_text(&weights->shape).text, shape_text(&array->shape).text);
  DType dtype = dtype_promote(weights->dtype, FLOAT32);
  TRY(dtype == weights->dtype ? gate_contiguous(weights, &steps[0])
                              : convert(weights, dtype, &steps[0]));
  TRY(gate(&steps[0], READ));
  TRY(gate_new(array_context(array), FLOAT64, &(Shape){1, {plan->bins}}, &steps[1]));
  if (array_size(array)) plan->weights = array_data(&steps[0]);
  plan->wide_weights = dtype == FLOAT64;
  TRY(count_into(array, plan, &steps[1]));
  return convert(&steps[1], sum_dtype(weights->dtype), out);
}

Status histogram(const Array *array, const Array *weights, int64_t bins, double low, double high,
                 Array *out) {
  HistogramParameters plan;
  TRY(array_check(array));
  TRY(dtype_require_real(array->dtype, "histogram"));
  TRY(plan_bins(array->dtype, bins, low, high, &plan));
  if (weights) {
    Array steps[2] = {0};
    Status status = weigh(array, weights, &plan, steps, out);
    array_release(&steps[0]);
    array_release(&steps[1]);
    return status;
  }
  TRY(gate_new(array_context(array), INT64, &(Shape){1, {bins}}, out));
  Status status = count_into(array, &plan, out);
  if (status != OK) array_release(out);
  return status;
}

static Status extreme(const Array *array, Reduction kind, double *value) {
  Scalar found;
  ReduceRequest request = {.kind = kind, .axes = (1u << array->shape.ndim) - 1};
  TRY(reduce_to_scalar(array, &request, &found));
  *value = found.kind == SCALAR_FLOAT ? found.real
           : array->dtype == UINT64   ? (double)(uint64_t)found.integer
                                      : (double)found.integer;
  return OK;
}

Status histogram_range(const Array *array, double *low, double *high) {
  *low = 0;
  *high = 1;
  TRY(array_check(array));
  TRY(dtype_require_real(array->dtype, "histogram"));
  if (array_size(array) == 0) return OK;
  TRY(queue_refuse_capture(array_context(array), "a histogram with no range given"));
  TRY(extreme(array, REDUCE_MIN, low));
  TRY(extreme(array, REDUCE_MAX, high));
  if (isfinite(*low) && isfinite(*high)) return OK;
  return fail("the array holds NaN or an infinity, so it has no range; give the histogram one");
}
