#include "ops/random/random.h"

#include <inttypes.h>

#include "fuse/gate.h"
#include "queue/builtin.h"
#include "random_parameters.h"
#include "runtime/capture.h"

Status random_seed(Runtime *runtime, uint64_t seed) {
  if (runtime->capture)
    return fail("a graph draws afresh at each run, so it cannot hold a seed; call gpu.seed before "
                "running it");
  runtime->random.seed = seed;
  runtime->random.counter = 0;
  return OK;
}

// `element` is the type that the kernel writes.
static Status fill(const Array *array, const char *distribution, DType element,
                   RandomParameters parameters) {
  Context *context = array_context(array);
  if (array_size(array) == 0) return OK;
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "random.cuh", "gpulua::fill_random<gpulua::%s, %s>",
                  distribution, DTYPES[element].device_type));
  RandomDraw draw;
  TRY(random_peek(context, &draw));
  parameters.out = array_data(array);
  parameters.size = array_size(array);
  parameters.base = (const unsigned long long *)draw.base;
  parameters.seed = draw.seed;
  parameters.counter = draw.counter;

  int64_t draws = divide_up(parameters.size, dtype_size(element) == 8 ? 2 : 4);
  int64_t blocks = divide_up(draws, (int64_t)RANDOM_THREADS * RANDOM_DRAWS_PER_THREAD);
  Geometry geometry = {.grid = {(uint32_t)blocks}, .block = {RANDOM_THREADS}};
  TRY(builtin_launch(context, kernel, geometry, &parameters, sizeof parameters));
  random_advance(context, (uint64_t)draws);
  return OK;
}

static Status random_floats(Context *context, const char *distribution, DType dtype,
                            const Shape *shape, Array *out) {
  if (!dtype_is_float(dtype))
    return fail("a float dtype is needed here, not %s; gpu.randint draws integers",
                dtype_name(dtype));
  TRY(gate_new(context, dtype, shape, out));
  Status status = fill(out, distribution, dtype, (RandomParameters){0});
  if (status != OK) array_release(out);
  return status;
}

Status random_uniform(Context *context, DType dtype, const Shape *shape, Array *out) {
  return random_floats(context, "Uniform", dtype, shape, out);
}

Status random_normal(Context *context, DType dtype, const Shape *shape, Array *out) {
  return random_floats(context, "Normal", dtype, shape, out);
}

static Status check_ends(DType dtype, int64_t low, int64_t high) {
  if (!dtype_is_integer(dtype))
    return fail("an integer dtype is needed here, not %s; use astype on the result",
                dtype_name(dtype));
  uint64_t element;
  TRY(scalar_store(scalar_integer(low), dtype, &element));
  TRY(scalar_store(scalar_integer(high), dtype, &element));
  if (dtype == UINT64 ? (uint64_t)low <= (uint64_t)high : low <= high) return OK;
  return fail("the range from %" PRId64 " to %" PRId64 " holds no %s; give the lower end first",
              low, high, dtype_name(dtype));
}

Status random_integers(Context *context, DType dtype, const Shape *shape, int64_t low, int64_t high,
                       Array *out) {
  TRY(check_ends(dtype, low, high));
  uint64_t range = (uint64_t)high - (uint64_t)low + 1;
  uint64_t words = dtype_size(dtype) == 8 ? 0 : UINT64_C(1) << 32; // modulo 2^64, as `range` is
  RandomParameters parameters = {
      .least = (uint64_t)low, .range = range, .surplus = range ? (words - range) % range : 0};
  TRY(gate_new(context, dtype, shape, out));
  Status status = fill(out, "Integers", dtype_of_size(dtype_size(dtype)), parameters);
  if (status != OK) array_release(out);
  return status;
}
