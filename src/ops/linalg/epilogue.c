#include "ops/linalg/epilogue.h"

// After how many of the result's elements the array repeats, if it is dense until then; else 0.
static int64_t period_of(const Array *array, const Shape *shape) {
  int64_t strides[MAX_AXES], period = 1;
  array_broadcast_strides(array, shape, strides);
  bool repeats = false;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    if (shape->lengths[axis] == 1) continue;
    repeats |= strides[axis] == 0;
    if (strides[axis] != (repeats ? 0 : period)) return 0;
    if (!repeats) period *= shape->lengths[axis];
  }
  return period;
}

static bool has_constant(const Follower *follower, Op op) {
  return follower->op == op && !follower->array;
}

int epilogue_read(const Array *result, const Follower chain[], int count, Epilogue *epilogue) {
  Epilogue found = {.scale = 1};
  int taken = 0;
  if (taken < count && has_constant(&chain[taken], OP_MULTIPLY))
    found.scale = scalar_load(result->dtype, &chain[taken++].constant).real;
  for (int i = 0; i < EPILOGUE_ADDENDS && taken < count; i++, taken++) {
    const Array *addend = chain[taken].op == OP_ADD ? chain[taken].array : NULL;
    int64_t period = addend ? period_of(addend, &result->shape) : 0;
    if (!period) break;
    found.addends[i] = (Addend){epilogue ? array_data(addend) : NULL, period};
  }
  // With the operands the other way round, or against -0, the maximum may be -0.
  if (taken < count && has_constant(&chain[taken], OP_MAXIMUM) && chain[taken].result_first) {
    Scalar floor = scalar_load(result->dtype, &chain[taken].constant);
    taken += found.rectifies = floor.real == 0 && !__builtin_signbit(floor.real);
  }
  if (epilogue) *epilogue = found;
  return taken;
}
