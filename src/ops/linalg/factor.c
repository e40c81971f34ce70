// Small matrices go to our own kernels, which take a whole batch at once, and the rest to the
// device's library, one after another.
#include "ops/linalg/factor.h"

#include "fuse/gate.h"
#include "ops/linalg/blocked_lu.h"
#include "ops/linalg/tiled_cholesky.h"
#include "queue/builtin.h"

// Counts of elements: up to the first a thread has a matrix to itself; up to the second, or in a
// batch the third, a block does. Rotations take longer than factors, so they stop at a quarter.
enum { TINY = 36, SMALL = 32 * 32, MEDIUM = 128 * 128, FEW_MATRICES = 4 };
enum { SMALL_SOLVE_ROWS = 8, SMALL_SOLVE_BYTES = 512, REPORT_BLOCKS = 128 };

static const struct {
  const char *name, *file; // no file where we have no kernel
  unsigned fault;          // for a matrix whose info is not 0
} ROUTINES[ROUTINE_COUNT] = {
    [ROUTINE_LU] = {"lu", "linalg/factor.cuh", FAULT_SINGULAR},
    [ROUTINE_LU_SOLVE] = {"solve_lu", "linalg/solve.cuh", FAULT_NONE},
    [ROUTINE_TRIANGULAR] = {"solve_triangular", "linalg/solve.cuh", FAULT_NONE},
    [ROUTINE_CHOLESKY] = {"cholesky", "linalg/factor.cuh", FAULT_NOT_POSITIVE},
    [ROUTINE_QR] = {"qr", "linalg/factor.cuh", FAULT_NONE},
    [ROUTINE_FORM_Q] = {"form_q", "linalg/factor.cuh", FAULT_NONE},
    [ROUTINE_EIGH] = {"eigh", "linalg/jacobi.cuh", FAULT_NO_CONVERGENCE},
    [ROUTINE_SVD] = {"svd", "linalg/jacobi.cuh", FAULT_NO_CONVERGENCE},
    [ROUTINE_EIG] = {"eig", NULL, FAULT_NO_CONVERGENCE},
    [ROUTINE_ORDER_ROWS] = {"order_rows", "linalg/factor.cuh", FAULT_NONE},
};

// For a kernel whose threads stride over `items`.
static Geometry striding(const Context *context, int64_t items, int64_t most_blocks) {
  int64_t blocks = divide_up(items, LINALG_THREADS);
  return (Geometry){.grid = {(uint32_t)(blocks < most_blocks ? blocks : most_blocks)},
                    .block = {context->device->limits.wide ? LINALG_THREADS : 1}};
}

static Status report(Context *context, const int *info, int64_t batch, unsigned kind) {
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "linalg/check.cuh", "gpulua::report_failure"));
  ReportParameters parameters = {info, batch, NULL, kind, queue_fault_link(context)};
  TRY(stream_tickets(context, &parameters.tickets));
  return builtin_launch(context, kernel, striding(context, batch, REPORT_BLOCKS), &parameters,
                        sizeof parameters);
}

static Status get_check(Context *context, const char *name, DType dtype, const Builtin **kernel) {
  return builtin_get(context, kernel, "linalg/check.cuh", "gpulua::%s<%s>", name,
                     DTYPES[dtype].device_type);
}

// Sets p.info for each matrix, from a test of `items` of its elements.
static Status flag(Context *context, const char *name, DType dtype, Matrices p, int64_t items) {
  const Builtin *kernel;
  TRY(get_check(context, name, dtype, &kernel));
  TRY(queue_fill(context, p.info, 0, sizeof *p.info, (size_t)p.batch));
  const DeviceLimits *limits = &context->device->limits;
  Geometry geometry =
      striding(context, p.batch * items, limits->wide ? 16 * limits->processors : 1);
  return builtin_launch(context, kernel, geometry, &p, sizeof p);
}

// Reports a matrix that the routine cannot take.
static Status screen(Context *context, const Problem *problem) {
  Matrices p = problem->matrices;
  Routine routine = problem->routine;
  if (routine == ROUTINE_TRIANGULAR && !p.unit) {
    TRY(flag(context, "flag_zero_diagonal", problem->dtype, p, p.n));
    return report(context, p.info, p.batch, FAULT_SINGULAR);
  }
  p.upper = routine == ROUTINE_CHOLESKY || routine == ROUTINE_EIGH;
  if (!p.upper && routine != ROUTINE_SVD && routine != ROUTINE_EIG) return OK;
  TRY(flag(context, "flag_not_finite", problem->dtype, p, (int64_t)p.m * p.n));
  return report(context, p.info, p.batch, FAULT_NOT_FINITE);
}

static bool suits_kernel(const Context *context, const Problem *problem) {
  const Matrices *p = &problem->matrices;
  if (problem->routine == ROUTINE_ORDER_ROWS) return true;
  if (!ROUTINES[problem->routine].file || !context->device->limits.wide) return false;
  int64_t cost = (int64_t)p->m * p->n * (problem->routine >= ROUTINE_EIGH ? 4 : 1);
  return cost <= (p->batch < FEW_MATRICES ? SMALL : MEDIUM);
}

static Status run_kernel(Context *context, const Problem *problem) {
  Matrices p = problem->matrices;
  Routine routine = problem->routine;
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, ROUTINES[routine].file, "gpulua::%s<%s>",
                  ROUTINES[routine].name, DTYPES[problem->dtype].device_type));
  int64_t elements = (int64_t)p.m * p.n, tasks = p.batch;
  bool alone = elements <= TINY || !context->device->limits.wide;
  if (routine == ROUTINE_LU_SOLVE || routine == ROUTINE_TRIANGULAR)
    tasks *= divide_up(p.k, alone ? 1 : LINALG_TEAM_COLUMNS);
  uint32_t team = alone ? 1 : elements <= SMALL ? 32 : routine >= ROUTINE_EIGH ? 64 : 256;
  uint32_t teams = alone ? LINALG_THREADS : 1;
  Geometry geometry = {.grid = {(uint32_t)divide_up(tasks, teams)}, .block = {team, teams}};
  // It builds eigenvectors apart, and then moves them to where the libraries leave theirs.
  Block *spare = NULL;
  if (routine == ROUTINE_EIGH && p.vectors) {
    TRY(scratch_alloc(context, (size_t)(p.batch * elements * dtype_size(problem->dtype)), &spare));
    p.b = spare->data;
  }
  Status status = builtin_launch(context, kernel, geometry, &p, sizeof p);
  block_release(context, spare);
  return status;
}

static Status run_library(Context *context, const Problem *problem) {
  Device *device = context->device;
  LibraryCall call;
  TRY(fault_check(context, device->libraries.solver->solve(device, problem, &call)));
  return queue_call(context, call, ROUTINES[problem->routine].name);
}

// cuSOLVER takes a NaN for zero, and would give the finite factors of another matrix.
static Status run_library_lu(Context *context, const Problem *problem) {
  Matrices p = problem->matrices, flags = p;
  flags.info += p.batch;
  flags.unit = true;
  const Builtin *spread;
  TRY(get_check(context, "spread_nan", problem->dtype, &spread));
  TRY(flag(context, "flag_not_finite", problem->dtype, flags, (int64_t)p.m * p.n));
  TRY(run_library(context, problem));
  Geometry geometry = striding(context, (int64_t)p.m * p.n, context->device->limits.processors);
  geometry.grid[1] = p.batch < FEW_MATRICES ? (uint32_t)p.batch : FEW_MATRICES;
  return builtin_launch(context, spread, geometry, &p, sizeof p);
}

static Status run(Context *context, const Problem *problem, unsigned fault) {
  // Whatever can find the device full must do so before the matrices are overwritten.
  const Builtin *reporter;
  unsigned *tickets;
  if (fault) {
    TRY(builtin_get(context, &reporter, "linalg/check.cuh", "gpulua::report_failure"));
    TRY(stream_tickets(context, &tickets));
  }
  TRY(screen(context, problem));
  if (suits_kernel(context, problem))
    TRY(run_kernel(context, problem));
  else if (blocked_lu_serves(context, problem))
    TRY(blocked_lu_run(context, problem));
  else if (tiled_cholesky_serves(context, problem))
    TRY(tiled_cholesky_run(context, problem->matrices));
  else if (problem->routine == ROUTINE_LU && context->device->limits.wide)
    TRY(run_library_lu(context, problem));
  else
    TRY(run_library(context, problem));
  return fault ? report(context, problem->matrices.info, problem->matrices.batch, fault) : OK;
}

static int64_t from_end(const Array *array, int place) {
  return array->shape.lengths[array->shape.ndim - place];
}

static int64_t matrix_size(const Array *array) { return from_end(array, 1) * from_end(array, 2); }

static Status check_size(int64_t batch, int64_t elements) {
  if (batch <= INT32_MAX && elements <= INT32_MAX) return OK;
  return fail("gpu.linalg takes at most %d matrices, of at most as many elements; work in pieces",
              INT32_MAX);
}

static void *data_of(const Array *array) { return array ? array_data(array) : NULL; }

Status factor(const Factoring *job) {
  const Array *a = job->a, *arrays[] = {a, job->b, job->c, job->values, job->pivots};
  TRY(array_check(a));
  Context *context = array_context(a);
  if (array_size(a) == 0 || (job->b && array_size(job->b) == 0)) return OK;
  int64_t batch = array_size(a) / matrix_size(a);
  TRY(check_size(batch, matrix_size(a)));
  if (job->b) TRY(check_size(batch, matrix_size(job->b)));
  for (size_t i = 0; i < sizeof arrays / sizeof(Array *); i++) {
    if (!arrays[i]) continue;
    TRY(array_check_context(arrays[i], context));
    TRY(gate(arrays[i], WRITE));
  }
  Block *info;
  TRY(scratch_alloc(context, 2 * (size_t)batch * sizeof(int), &info)); // and as many flags
  int64_t k = job->b ? from_end(job->b, 2) : job->values ? from_end(job->values, 1) : 0;
  Problem problem = {job->routine,
                     a->dtype,
                     {.a = array_data(a),
                      .b = data_of(job->b),
                      .c = data_of(job->c),
                      .values = data_of(job->values),
                      .pivots = data_of(job->pivots),
                      .info = (int *)info->data,
                      .batch = batch,
                      .m = (int)from_end(a, 1),
                      .n = (int)from_end(a, 2),
                      .k = (int)k,
                      .upper = job->upper,
                      .unit = job->unit,
                      .vectors = job->vectors}};
  Status status =
      run(context, &problem, job->allows_singular ? FAULT_NONE : ROUTINES[job->routine].fault);
  block_release(context, info);
  return status;
}

bool solve_is_small(DType dtype, int64_t n) {
  return n <= SMALL_SOLVE_ROWS && n * n * dtype_size(dtype) <= SMALL_SOLVE_BYTES;
}

static StridedMatrices strided(const Array *array) {
  return (StridedMatrices){array_data(array), array->strides[0], array->strides[1],
                           array->strides[2]};
}

static Status launch_small(const Array *a, const Array *b, const Array *out) {
  Context *context = array_context(a);
  int64_t batch = from_end(b, 3), columns = from_end(b, 1);
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "linalg/solve.cuh", "gpulua::solve_small<%s, %d>",
                  DTYPES[a->dtype].device_type, (int)from_end(a, 1)));
  Block *info;
  TRY(scratch_alloc(context, (size_t)batch * sizeof(int), &info));
  SmallSystems systems = {strided(a),        strided(b), array_data(out),
                          (int *)info->data, batch,      columns};
  int64_t threads = batch * divide_up(columns, LINALG_SMALL_COLUMNS);
  Geometry geometry = {.grid = {(uint32_t)divide_up(threads, LINALG_THREADS)},
                       .block = {LINALG_THREADS}};
  Status status = builtin_launch(context, kernel, geometry, &systems, sizeof systems);
  if (status == OK) status = report(context, systems.info, batch, FAULT_SINGULAR);
  block_release(context, info);
  return status;
}

Status solve_small(const Array *a, const Array *b, Array *out) {
  TRY(array_check(a));
  TRY(array_check_context(b, array_context(a)));
  TRY(check_size(from_end(b, 3), 0));
  TRY(gate(a, READ));
  TRY(gate(b, READ));
  TRY(gate_new(array_context(a), a->dtype, &b->shape, out));
  Status status = array_size(b) ? launch_small(a, b, out) : OK;
  if (status != OK) array_release(out);
  return status;
}
