// Launches kernels/sort/search.cuh.
#include "ops/sort/search.h"

#include "fuse/fused.h"
#include "fuse/gate.h"
#include "sort/search_parameters.h"

enum { BLOCKS_PER_PROCESSOR = 8, RUN = 2 * SEARCH_RUN * SEARCH_THREADS };

static Status launch(const Array *sorted, const Array *values, bool after_equals,
                     const Array *out) {
  const DeviceLimits *limits = &array_context(out)->device->limits;
  int64_t blocks = (int64_t)limits->processors * (limits->wide ? BLOCKS_PER_PROCESSOR : 1);
  SearchParameters p = {.sorted = array_data(sorted),
                        .positions = (long long *)array_data(out),
                        .length = array_size(sorted),
                        .size = array_size(out),
                        .after_equals = after_equals};
  p.share = divide_up(divide_up(p.size, blocks), RUN) * RUN;
  // A tree with more nodes than its block has values would not repay its planting.
  int64_t useful = p.size < p.share ? p.size : p.share;
  if (useful > p.length) useful = p.length;
  while (p.levels < SEARCH_LEVELS && INT64_C(1) << p.levels <= useful) p.levels++;
  p.gap = divide_up(p.length + 1, INT64_C(1) << p.levels);
  FusedKernel kernel = {.name = "search_sorted",
                        .file = "sort/search.cuh",
                        .entry = "gpulua::search_sorted",
                        .geometry = {.grid = {(uint32_t)divide_up(p.size, p.share)},
                                     .block = {limits->wide ? SEARCH_THREADS : 1}},
                        .parameters = &p,
                        .parameter_bytes = sizeof p};
  return fused_launch(values, &kernel);
}

Status search_sorted(const Array *sorted, const Array *values, bool after_equals, Array *out) {
  TRY(array_check(sorted));
  TRY(array_check_context(values, array_context(sorted)));
  TRY(dtype_require_real(sorted->dtype, "searchsorted"));
  if (sorted->dtype != values->dtype || sorted->dtype == BOOL)
    return fail("a search needs numbers of one dtype");
  Array vector = {0};
  Status status = gate_contiguous(sorted, &vector);
  if (status == OK) status = gate_new(array_context(sorted), INT64, &values->shape, out);
  if (status == OK && array_size(out) > 0) status = launch(&vector, values, after_equals, out);
  array_release(&vector);
  if (status != OK) array_release(out);
  return status;
}
