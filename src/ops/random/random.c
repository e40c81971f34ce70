#include "ops/random/random.h"

#include <inttypes.h>

#include "fuse/expression.h"
#include "fuse/program.h"
#include "fuse/recipe.h"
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

static int64_t count_draws(DType dtype, const Shape *shape) {
  return divide_up(shape_size(shape), dtype_size(dtype) == 8 ? 2 : 4);
}

static Status fill(const Array *const operands[], const void *details, const Follower chain[],
                   int count, const Array *out) {
  (void)operands, (void)chain, (void)count;
  const RandomDetails *random = details;
  int distribution = random->distribution & ~DRAWN_IN_GRAPH;
  DType element = distribution == INTEGERS ? dtype_of_size(dtype_size(out->dtype)) : out->dtype;
  const Builtin *kernel;
  TRY(builtin_get(array_context(out), &kernel, "random.cuh", "gpulua::fill_random<gpulua::%s, %s>",
                  distribution_type(distribution), DTYPES[element].device_type));
  RandomParameters parameters = {array_data(out), array_size(out), random->draw};
  int64_t blocks = divide_up(count_draws(out->dtype, &out->shape),
                             (int64_t)RANDOM_THREADS * RANDOM_DRAWS_PER_THREAD);
  Geometry geometry = {.grid = {(uint32_t)blocks}, .block = {RANDOM_THREADS}};
  return builtin_launch(array_context(out), kernel, geometry, &parameters, sizeof parameters);
}

// The array takes its place in the sequence now, whenever and however often it is computed.
static Status draw(Context *context, Distribution distribution, DType dtype, const Shape *shape,
                   DrawParameters parameters, Array *out) {
  static const Recipe RECIPE = {"rand", .run = fill};
  TRY(shape_check(shape));
  RandomDraw start;
  TRY(random_peek(context, &start));
  parameters.base = (const unsigned long long *)start.base;
  parameters.seed = start.seed;
  parameters.counter = start.counter;
  Node *node;
  TRY(expression_start(context, NODE_RANDOM, dtype, shape, NULL, 0, &node));
  node->recipe = &RECIPE;
  node->random = (RandomDetails){parameters, (int)distribution | (start.base ? DRAWN_IN_GRAPH : 0)};
  TRY(expression_finish(context, node, out));
  random_advance(context, (uint64_t)count_draws(dtype, shape));
  return OK;
}

static Status random_floats(Context *context, Distribution distribution, DType dtype,
                            const Shape *shape, Array *out) {
  if (!dtype_is_float(dtype))
    return fail("a float dtype is needed here, not %s; gpu.randint draws integers",
                dtype_name(dtype));
  return draw(context, distribution, dtype, shape, (DrawParameters){0}, out);
}

Status random_uniform(Context *context, DType dtype, const Shape *shape, Array *out) {
  return random_floats(context, UNIFORM, dtype, shape, out);
}

Status random_normal(Context *context, DType dtype, const Shape *shape, Array *out) {
  return random_floats(context, NORMAL, dtype, shape, out);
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
  DrawParameters parameters = {
      .least = (uint64_t)low, .range = range, .surplus = range ? (words - range) % range : 0};
  return draw(context, INTEGERS, dtype, shape, parameters, out);
}
