#include "ops/linalg/blocked_lu.h"

// With longer rows on the right-hand side, the library's products of tiles win.
enum { MOST_ROW_BYTES = 8192, WARP = 32 };
static const char FILE_NAME[] = "linalg/blocked_lu.cuh";

static int64_t count_strips(const Matrices *p, int columns) {
  return p->batch * divide_up(columns, BLOCKED_LU_STRIP);
}

bool blocked_lu_serves(const Context *context, const Problem *problem) {
  const Matrices *p = &problem->matrices;
  if (!context->device->limits.wide || p->m != p->n || p->n > BLOCKED_LU_ROWS) return false;
  if (problem->routine == ROUTINE_LU) return count_strips(p, p->n) <= INT32_MAX;
  return problem->routine == ROUTINE_LU_SOLVE &&
         p->k <= MOST_ROW_BYTES / dtype_size(problem->dtype) && count_strips(p, p->k) <= INT32_MAX;
}

static Status launch(Context *context, const Builtin *kernel, int64_t blocks, int rows,
                     const Matrices *p) {
  Geometry geometry = {.grid = {(uint32_t)blocks},
                       .block = {(uint32_t)divide_up(rows, WARP) * WARP}};
  return builtin_launch(context, kernel, geometry, p, sizeof *p);
}

static Status factor_in_panels(Context *context, DType dtype, Matrices p) {
  const char *type = DTYPES[dtype].device_type;
  int width = dtype == COMPLEX128 ? 16 : 32; // what a thread's registers hold
  const Builtin *factor, *apply;
  TRY(builtin_get(context, &factor, FILE_NAME, "gpulua::factor_panel<%s, %d>", type, width));
  TRY(builtin_get(context, &apply, FILE_NAME, "gpulua::apply_panel<%s, %d>", type, width));
  for (p.k = 0; p.k < p.n; p.k += width) {
    TRY(launch(context, factor, p.batch, p.n - p.k, &p));
    TRY(launch(context, apply, count_strips(&p, p.n), p.n - p.k, &p));
  }
  return OK;
}

Status blocked_lu_run(Context *context, const Problem *problem) {
  const Matrices *p = &problem->matrices;
  if (problem->routine == ROUTINE_LU) return factor_in_panels(context, problem->dtype, *p);
  const Builtin *solve;
  TRY(builtin_get(context, &solve, FILE_NAME, "gpulua::solve_strips<%s>",
                  DTYPES[problem->dtype].device_type));
  return launch(context, solve, count_strips(p, p->k), p->n, p);
}
