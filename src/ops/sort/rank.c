// Launches the radix selection in kernels/sort/rank.cuh.
#include "ops/sort/rank.h"

#include <math.h>

#include "fuse/gate.h"
#include "queue/builtin.h"
#include "sort/rank_parameters.h"

enum { BLOCKS_PER_PROCESSOR = 8, LEAST_PART = 16384, LEAST_SLACK = 32, MOST_SLACK = 1536 };

typedef struct {
  Context *context;
  DType dtype;
  int64_t searches;
  RankParameters parameters;
} Ranking;

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
  return value < least ? least : value > most ? most : value;
}

// Rows are shared out only while there are too few to fill the device. Placing the candidates
// costs the square of their number, and saves a pass over the row.
static void plan(Ranking *job) {
  RankParameters *p = &job->parameters;
  const DeviceLimits *limits = &job->context->device->limits;
  int64_t blocks = (int64_t)limits->processors * (limits->wide ? BLOCKS_PER_PROCESSOR : 1);
  int64_t parts = clamp(blocks / job->searches, 1, divide_up(p->length, LEAST_PART));
  int64_t run = (int64_t)RANK_THREADS * RANK_BATCH;
  p->part_length = (unsigned)(divide_up(divide_up(p->length, parts), run) * run);
  p->parts = (unsigned)divide_up(p->length, p->part_length);
  p->capacity = p->count + (unsigned)clamp((int64_t)sqrt(p->length) / 2, LEAST_SLACK, MOST_SLACK);
  p->lanes = limits->wide && p->capacity > RANK_THREADS ? 32 : 1;
  p->slots = (uint64_t)job->searches * p->capacity;
  while (p->length >> p->column_bits) p->column_bits++;
}

static Status launch(const Ranking *job, const char *name, int64_t blocks, uint32_t threads) {
  const Builtin *kernel;
  if (blocks > INT32_MAX) return fail("there are too many rows to rank; take them in parts");
  TRY(builtin_get(job->context, &kernel, "sort/rank.cuh", "gpulua::%s<%s>", name,
                  DTYPES[job->dtype == BOOL ? UINT8 : job->dtype].device_type));
  Geometry geometry = {.grid = {(uint32_t)blocks}, .block = {threads}};
  return builtin_launch(job->context, kernel, geometry, &job->parameters, sizeof job->parameters);
}

static Status run_steps(Ranking *job) {
  RankParameters *p = &job->parameters;
  int64_t blocks = job->searches * p->parts;
  uint32_t threads = job->context->device->limits.wide ? RANK_THREADS : 1;
  if (p->parts > 1) {
    TRY(queue_fill(job->context, p->searches, 0, 4,
                   (size_t)(p->columns - (unsigned *)p->searches)));
    // A pass that is not needed ends at once.
    int64_t passes = divide_up(INT64_C(8) * dtype_size(job->dtype), RANK_DIGIT_BITS) +
                     divide_up(p->column_bits, RANK_DIGIT_BITS);
    for (; passes > 0; passes--) TRY(launch(job, "narrow_ranks", blocks, threads));
    p->collects_only = true;
  }
  TRY(launch(job, "narrow_ranks", blocks, threads));
  return launch(job, "place_ranks", divide_up((int64_t)p->slots * p->lanes, RANK_THREADS),
                RANK_THREADS);
}

// `rows` is contiguous, and like the results is past the gate.
static Status run(const Array *rows, RankParameters parameters) {
  Ranking job = {array_context(rows), rows->dtype,
                 rows->shape.lengths[0] * parameters.searches_per_row, parameters};
  RankParameters *p = &job.parameters;
  p->rows = array_data(rows);
  p->length = (unsigned)rows->shape.lengths[1];
  plan(&job);
  size_t searches = (size_t)job.searches, bins = p->parts > 1 ? searches * RANK_BINS : 0;
  Block *scratch;
  TRY(scratch_alloc(job.context,
                    p->slots * (sizeof *p->keys + sizeof *p->columns) +
                        searches * sizeof *p->searches + bins * sizeof *p->bins,
                    &scratch));
  p->keys = (unsigned long long *)scratch->data;
  p->searches = (RankSearch *)(p->keys + p->slots);
  p->bins = (unsigned *)(p->searches + searches);
  p->columns = p->bins + bins;
  Status status = run_steps(&job);
  block_release(job.context, scratch);
  return status;
}

static Status check_matrix(const Array *matrix, int64_t count) {
  TRY(array_check(matrix));
  TRY(dtype_require_real(matrix->dtype, "ranking"));
  const int64_t *lengths = matrix->shape.lengths;
  if (matrix->shape.ndim == 2 && count >= 1 && count <= RANK_LONGEST_ROW && lengths[0] >= 1 &&
      lengths[1] >= 1 && lengths[1] <= RANK_LONGEST_ROW)
    return OK;
  return fail("the rows of shape %s cannot be ranked", shape_text(&matrix->shape).text);
}

Status rank_first(const Array *matrix, int64_t count, bool descending, Array *values,
                  Array *positions) {
  TRY(check_matrix(matrix, count));
  Shape shape = {2, {matrix->shape.lengths[0], count}};
  Array rows = {0};
  Status status = gate_contiguous(matrix, &rows);
  if (status == OK) status = gate_new(array_context(matrix), matrix->dtype, &shape, values);
  if (status == OK) status = gate_new(array_context(matrix), INT64, &shape, positions);
  if (status == OK)
    status = run(&rows, (RankParameters){.values = array_data(values),
                                         .positions = (long long *)array_data(positions),
                                         .count = (unsigned)count,
                                         .searches_per_row = 1,
                                         .descending = descending});
  array_release(&rows);
  if (status == OK) return OK;
  array_release(values);
  array_release(positions);
  return status;
}

Status rank_find(const Array *matrix, const Array *ranks, Array *values) {
  TRY(check_matrix(matrix, ranks->shape.lengths[1]));
  TRY(array_check_context(ranks, array_context(matrix)));
  if (ranks->dtype != INT64 || ranks->shape.ndim != 2 ||
      ranks->shape.lengths[0] != matrix->shape.lengths[0])
    return fail("ranks are an int64 matrix with a row for each row");
  Array rows = {0}, list = {0};
  Status status = gate_contiguous(matrix, &rows);
  if (status == OK) status = gate_contiguous(ranks, &list);
  if (status == OK) status = gate_new(array_context(matrix), matrix->dtype, &ranks->shape, values);
  if (status == OK)
    status = run(&rows, (RankParameters){.ranks = (const long long *)array_data(&list),
                                         .values = array_data(values),
                                         .searches_per_row = (unsigned)ranks->shape.lengths[1]});
  array_release(&rows);
  array_release(&list);
  if (status != OK) array_release(values);
  return status;
}
