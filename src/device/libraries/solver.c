#include "device/libraries/solver.h"

static void *advance(void *data, int64_t bytes) { return data ? (char *)data + bytes : NULL; }

Matrices problem_from(const Problem *problem, int64_t index) {
  Matrices rest = problem->matrices;
  Routine routine = problem->routine;
  int64_t m = rest.m, n = rest.n, shorter = m < n ? m : n, size = dtype_size(problem->dtype);
  int64_t real_size = dtype_size(dtype_real(problem->dtype));
  int64_t value_bytes = routine == ROUTINE_QR       ? shorter * size
                        : routine == ROUTINE_FORM_Q ? rest.k * size
                        : routine == ROUTINE_EIG    ? 2 * n * real_size
                                                    : n * real_size;
  rest.a = advance(rest.a, index * m * n * size);
  rest.b = advance(rest.b, index * n * rest.k * size);
  rest.c = advance(rest.c, index * n * n * size);
  rest.values = advance(rest.values, index * value_bytes);
  rest.pivots = advance(rest.pivots, index * shorter * (int64_t)sizeof(int));
  rest.info += index;
  rest.batch -= index;
  return rest;
}
