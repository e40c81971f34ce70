// Counts the values of a range on the host, and has the device write them.
#include "ops/ramp/ramp.h"

#include <float.h>
#include <math.h>

#include "fuse/gate.h"
#include "queue/builtin.h"
#include "ramp_parameters.h"

enum { WIDE_THREADS = 256, WIDE_RUN = 8 * WIDE_THREADS, NARROW_RUN = 1 << 16 };

static Status check_ends_fit(const RampParameters *ramp, DType dtype) {
  if (!dtype_is_integer(dtype) || ramp->count == 0) return OK;
  uint64_t element, span = (uint64_t)(ramp->count - 1) * (uint64_t)ramp->whole_step;
  if (ramp->is_whole) {
    TRY(scalar_store(scalar_integer(ramp->whole_first), dtype, &element));
    return scalar_store(scalar_integer((int64_t)((uint64_t)ramp->whole_first + span)), dtype,
                        &element);
  }
  TRY(scalar_store(scalar_float(floor(ramp->first)), dtype, &element));
  return scalar_store(scalar_float(floor(ramp->last)), dtype, &element);
}

static Status launch_ramp(RampParameters ramp, const Array *out) {
  Context *context = array_context(out);
  const DeviceLimits *limits = &context->device->limits;
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "ramp.cuh", "gpulua::ramp<%s>",
                  DTYPES[out->dtype].device_type));
  ramp.out = array_data(out);
  ramp.rounds_down = dtype_is_integer(out->dtype);
  ramp.per_block = limits->wide ? WIDE_RUN : NARROW_RUN;
  while (divide_up(ramp.count, ramp.per_block) > limits->grid[0]) ramp.per_block *= 2;
  Geometry geometry = {.grid = {(uint32_t)divide_up(ramp.count, ramp.per_block)},
                       .block = {limits->wide ? WIDE_THREADS : 1}};
  return builtin_launch(context, kernel, geometry, &ramp, sizeof ramp);
}

static Status make_ramp(Context *context, DType dtype, RampParameters ramp, Array *out) {
  Shape shape = {1, {ramp.count}};
  TRY(shape_check(&shape));
  TRY(check_ends_fit(&ramp, dtype));
  TRY(gate_new(context, dtype, &shape, out));
  Status status = ramp.count ? launch_ramp(ramp, out) : OK;
  if (status != OK) array_release(out);
  return status;
}

static Status refuse_endless(void) {
  return fail("the range has more than 2^56 values; use a larger step or nearer ends");
}

// How far rounding may have put a value past an end that whole steps reach.
static double slack(double first, double last, double step) {
  return fmin(4 * DBL_EPSILON * fmax(fabs(first), fabs(last)), fabs(step) / 1024);
}

static Status plan_whole(int64_t first, Scalar last, int64_t step, RampParameters *ramp) {
  *ramp = (RampParameters){.whole_first = first, .whole_step = step, .is_whole = true};
  bool forward = step > 0;
  int64_t limit = last.integer;
  if (last.kind == SCALAR_FLOAT) {
    double spare = slack((double)first, last.real, 1);
    double rounded = forward ? floor(last.real + spare) : ceil(last.real - spare);
    if (rounded < -0x1p63 || rounded >= 0x1p63)
      return (rounded > 0) == forward ? fail("the range runs past int64; start it at a float") : OK;
    limit = (int64_t)rounded;
  }
  if (forward ? first > limit : first < limit) return OK;
  uint64_t steps = forward ? ((uint64_t)limit - (uint64_t)first) / (uint64_t)step
                           : ((uint64_t)first - (uint64_t)limit) / -(uint64_t)step;
  if (steps >= MAX_ELEMENTS) return refuse_endless();
  ramp->count = (int64_t)steps + 1;
  return OK;
}

static Status plan_real(double first, double last, double step, RampParameters *ramp) {
  *ramp = (RampParameters){.first = first, .step = step};
  double direction = step > 0 ? 1 : -1, spare = slack(first, last, step);
  if (direction * (first - last) > spare) return OK;
  // The quotient is rounded, so it may be one out either way.
  double steps = floor((last - first) / step) + 1;
  if (steps >= (double)MAX_ELEMENTS) return refuse_endless();
  if (first + (steps - 1) * step == last) steps--;
  for (int tries = 0; tries < 2 && direction * (first + steps * step - last) > spare; tries++)
    steps--;
  ramp->count = (int64_t)steps + 1;
  ramp->last = first + steps * step;
  if (direction * ramp->last > direction * last) ramp->last = last;
  return OK;
}

Status ramp_range(Context *context, DType dtype, Scalar first, Scalar last, Scalar step,
                  Array *out) {
  if (!isfinite(scalar_real(first)) || !isfinite(scalar_real(last)) || !isfinite(scalar_real(step)))
    return fail("a range's ends and step must be finite");
  if (scalar_real(step) == 0) return fail("a range's step is 0; use a positive or a negative one");
  RampParameters ramp;
  if (first.kind == SCALAR_FLOAT || step.kind == SCALAR_FLOAT)
    TRY(plan_real(scalar_real(first), scalar_real(last), scalar_real(step), &ramp));
  else
    TRY(plan_whole(first.integer, last, step.integer, &ramp));
  return make_ramp(context, dtype, ramp, out);
}

Status ramp_linspace(Context *context, DType dtype, double first, double last, int64_t count,
                     bool has_last, Array *out) {
  RampParameters ramp = {.count = count, .first = first, .last = count > 1 ? last : first};
  if (count > 1) ramp.step = (last - first) / (double)(count - has_last);
  if (count > 1 && !has_last) ramp.last = first + (double)(count - 1) * ramp.step;
  return make_ramp(context, dtype, ramp, out);
}
