#include "ops/linalg/tiled_cholesky.h"

// The largest size that was measured against the library.
enum { MOST_ROWS = 8192 };

static int64_t count_blocks(const Matrices *p) {
  int64_t tiles = divide_up(p->n, CHOLESKY_TILE);
  return p->batch * (tiles * (tiles + 1) / 2);
}

bool tiled_cholesky_serves(const Context *context, const Problem *problem) {
  const Matrices *p = &problem->matrices;
  return context->device->limits.wide && problem->routine == ROUTINE_CHOLESKY &&
         problem->dtype == FLOAT32 && p->n <= MOST_ROWS && count_blocks(p) <= INT32_MAX;
}

Status tiled_cholesky_run(Context *context, Matrices p) {
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "linalg/tiled_cholesky.cuh", "gpulua::tiled::cholesky"));
  size_t counters = (size_t)(p.batch * divide_up(p.n, CHOLESKY_TILE));
  Block *block;
  TRY(scratch_alloc(context, counters * sizeof *p.pivots, &block));
  p.pivots = (int *)block->data;
  Geometry geometry = {.grid = {(uint32_t)count_blocks(&p)}, .block = {CHOLESKY_THREADS}};
  Status status = queue_fill(context, p.pivots, 0, sizeof *p.pivots, counters);
  if (status == OK) status = builtin_launch(context, kernel, geometry, &p, sizeof p);
  block_release(context, block);
  return status;
}
