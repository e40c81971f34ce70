// Launches the merge sort in kernels/sort/merge.cuh.
#include "ops/sort/sort_rows.h"
#include "queue/builtin.h"
#include "sort/parameters.h"

static Status launch(const RowSort *job, const char *name, const MergeSortParameters *parameters) {
  const Builtin *kernel;
  TRY(builtin_get(job->context, &kernel, "sort/merge.cuh", "gpulua::%s<%s, %s>", name,
                  DTYPES[job->dtype].device_type,
                  job->result == SORT_POSITIONS ? "true" : "false"));
  int64_t rows_per_tile = divide_up(SORT_TILE, parameters->width);
  int64_t tiles = divide_up(job->rows, rows_per_tile) * parameters->tiles_per_row;
  Geometry geometry = {.grid = {(uint32_t)tiles},
                       .block = {job->context->device->limits.wide ? SORT_LANES : 1}};
  return builtin_launch(job->context, kernel, geometry, parameters, sizeof *parameters);
}

// The passes alternate between two sets of rows, and end in the first.
static Status run_passes(const RowSort *job, const SortedRows sets[2]) {
  MergeSortParameters parameters = {.to = {job->keys, NULL},
                                    .rows = job->rows,
                                    .length = job->length,
                                    .tiles_per_row = divide_up(job->length, SORT_TILE),
                                    .width = SORT_ITEMS};
  while (parameters.width < job->length && parameters.width < SORT_TILE) parameters.width *= 2;
  int merges = 0;
  while (parameters.width << merges < job->length) merges++;

  for (int pass = 0; pass <= merges; pass++) {
    parameters.from = parameters.to;
    parameters.to = sets[(merges - pass) % 2];
    if (pass == merges && job->result == SORT_POSITIONS) parameters.to.keys = NULL;
    TRY(launch(job, pass == 0 ? "sort_tiles" : "merge_runs", &parameters));
    if (pass > 0) parameters.width *= 2;
  }
  return OK;
}

Status merge_sort(const RowSort *job) {
  bool tracks = job->result == SORT_POSITIONS;
  SortedRows sets[2] = {{tracks ? NULL : job->out, tracks ? (long long *)job->out : NULL}};
  if (job->length <= SORT_TILE) return run_passes(job, sets);

  size_t count = (size_t)(job->rows * job->length);
  size_t key_bytes = count * (size_t)dtype_size(job->dtype);
  size_t position_bytes = tracks ? count * sizeof(int64_t) : 0;
  Block *spare;
  TRY(scratch_alloc(job->context, position_bytes + (tracks ? 2 : 1) * key_bytes, &spare));
  sets[1] = (SortedRows){spare->data + position_bytes, (long long *)spare->data};
  if (tracks) sets[0].keys = spare->data + position_bytes + key_bytes;
  Status status = run_passes(job, sets);
  block_release(job->context, spare);
  return status;
}
