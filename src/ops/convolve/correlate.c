// Chooses the tiles of kernels/correlate.cuh, and launches it.
#include "ops/convolve/correlate.h"

#include "fuse/gate.h"
#include "queue/builtin.h"

_Static_assert((int)CORRELATE_AXES == (int)MAX_AXES, "the parameters hold any shape");

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

typedef struct {
  int run_bits, tap_rows, tap_columns;
  int64_t across, down; // tiles
  double cost;
} Tiling;

// For tiles of `runs` runs that are 2^run_bits wide: the largest piece of the taps whose patch
// fits in `room` runs, and about how many runs all the tiles together then load and sum.
static Tiling tile(const CorrelateAxis *down, const CorrelateAxis *across, int runs, int room,
                   int run_bits) {
  int64_t width = 1 << run_bits, height = runs >> run_bits;
  int64_t all_tap_runs = divide_up(across->taps, CORRELATE_RUN);
  int64_t tap_runs =
      least(least(all_tap_runs, CORRELATE_TAPS / CORRELATE_RUN), room / height - width);
  if (tap_runs < 1) return (Tiling){0};
  int64_t tap_rows = least(least(down->taps, CORRELATE_TAPS / CORRELATE_RUN / tap_runs),
                           room / (width + tap_runs) - height + 1);
  Tiling tiling = {run_bits,
                   (int)tap_rows,
                   (int)tap_runs * CORRELATE_RUN,
                   divide_up(across->results, width * CORRELATE_RUN),
                   divide_up(down->results, height),
                   0};
  double pieces =
      (double)divide_up(down->taps, tap_rows) * (double)divide_up(all_tap_runs, tap_runs);
  double patch = (double)((height + tap_rows - 1) * (width + tap_runs));
  double sums = runs * (double)down->taps * (double)all_tap_runs;
  // A load from device memory costs about as much as four rounds of products.
  tiling.cost = (double)tiling.across * (double)tiling.down * (4 * pieces * patch + sums);
  return tiling;
}

static Tiling cheapest_tiling(const CorrelateParameters *p, DType dtype) {
  int run_bytes = CORRELATE_RUN * (dtype_size(dtype) == 8 ? 8 : 4);
  int runs = CORRELATE_TILE_BYTES / run_bytes;
  Tiling best = {0};
  for (int run_bits = 0; runs >> run_bits; run_bits++) {
    Tiling next = tile(&p->axes[MAX_AXES - 2], &p->axes[MAX_AXES - 1], runs,
                       CORRELATE_PATCH_BYTES / run_bytes, run_bits);
    if (next.cost > 0 && (best.cost == 0 || next.cost <= best.cost)) best = next;
  }
  return best;
}

static Status launch(const Array *array, const Array *weights, const Correlation *request,
                     const Array *out) {
  Context *context = array_context(array);
  CorrelateParameters p = {array_data(array),         array_data(weights),
                           array_data(out),           .outer_taps = 1,
                           .ndim = array->shape.ndim, .edge = (int)request->edge};
  TRY(scalar_store(request->constant, array->dtype, &p.constant)); // real, so it fits
  int64_t planes = 1;
  for (int slot = 0, axis = p.ndim - MAX_AXES; slot < MAX_AXES; slot++, axis++) {
    p.axes[slot] = (CorrelateAxis){.length = 1, .stride = 1, .taps = 1, .results = 1};
    if (axis >= 0)
      p.axes[slot] = (CorrelateAxis){array->shape.lengths[axis],   array->strides[axis],
                                     weights->shape.lengths[axis], weights->strides[axis],
                                     out->shape.lengths[axis],     request->before[axis]};
    if (slot >= MAX_AXES - 2) continue;
    p.outer_taps *= p.axes[slot].taps;
    planes *= p.axes[slot].results;
  }
  Tiling tiling = cheapest_tiling(&p, array->dtype);
  int64_t blocks = planes * tiling.down * tiling.across;
  if (blocks > INT32_MAX)
    return fail("a result of shape %s has too many planes to correlate; take it in parts",
                shape_text(&out->shape).text);
  p.tiles_across = (unsigned)tiling.across;
  p.tiles_down = (unsigned)tiling.down;
  p.run_bits = tiling.run_bits;
  p.tap_rows = tiling.tap_rows;
  p.tap_columns = tiling.tap_columns;
  p.pitch_inverse =
      (unsigned)divide_up(INT64_C(1) << 32, (CORRELATE_RUN << p.run_bits) + p.tap_columns);

  const Builtin *kernel;
  uint32_t threads = context->device->limits.wide ? CORRELATE_THREADS : 1;
  TRY(builtin_get(context, &kernel, "correlate.cuh", "gpulua::correlate<%s, %u>",
                  DTYPES[array->dtype].device_type, threads));
  Geometry geometry = {.grid = {(uint32_t)blocks}, .block = {threads}};
  return builtin_launch(context, kernel, geometry, &p, sizeof p);
}

Status correlate(const Array *array, const Array *weights, const Correlation *request, Array *out) {
  TRY(array_check(array));
  TRY(array_check_context(weights, array_context(array)));
  TRY(dtype_require_real(array->dtype, "correlate"));
  int ndim = request->shape.ndim;
  if (array->dtype != weights->dtype || array->shape.ndim != ndim || weights->shape.ndim != ndim ||
      array_size(array) == 0 || array_size(weights) == 0)
    return fail("a correlation needs arrays of one dtype and number of axes, that are not empty");
  TRY(gate(array, READ));
  TRY(gate(weights, READ));
  TRY(gate_new(array_context(array), array->dtype, &request->shape, out));
  Status status = array_size(out) ? launch(array, weights, request, out) : OK;
  if (status != OK) array_release(out);
  return status;
}
