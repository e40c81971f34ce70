// Sorts long rows with the device's radix sort. That takes few dtypes and knows nothing of NaN, so
// our own kernels map other elements to unsigned keys before it, or put NaNs right after it.
#include "device/libraries/sort.h"
#include "ops/sort/sort_rows.h"
#include "queue/builtin.h"
#include "sort/parameters.h"

// The library takes about ten launches a row, so the more rows, the longer each must be to pay for
// them; by LONG_ROW they hide behind the work itself.
enum { LENGTH_PER_ROW = 1 << 15, LONG_ROW = 1 << 20, ALIGNMENT = 256 };

// What one row needs besides its input and output; the rows take turns with it.
typedef struct {
  const RowSort *job;
  bool recodes;
  Sort sort;
  LibraryCall call;
  void *keys, *sorted_keys; // if it recodes
  uint32_t *indices;
  RepairState *repair;
} Workspace;

bool radix_sort_suits(const RowSort *job) {
  const SortLibrary *library = job->context->device->libraries.sort;
  return library && job->length <= INT32_MAX &&
         (library->sort_rows || job->length >= LONG_ROW ||
          job->length / LENGTH_PER_ROW >= job->rows);
}

static Status recode(const RowSort *job, const char *name, DType dtype,
                     RecodeParameters parameters) {
  const Builtin *kernel;
  TRY(builtin_get(job->context, &kernel, "sort/recode.cuh", "gpulua::%s<%s>", name,
                  DTYPES[dtype].device_type));
  parameters.count = job->length;
  uint32_t blocks = (uint32_t)divide_up(job->length, (int64_t)RECODE_THREADS * RECODE_ITEMS);
  Geometry geometry = {.grid = {blocks}, .block = {RECODE_THREADS}};
  return builtin_launch(job->context, kernel, geometry, &parameters, sizeof parameters);
}

static Status repair_nans(const Workspace *space, const void *keys, void *out) {
  const RowSort *job = space->job;
  const Builtin *kernel;
  TRY(builtin_get(job->context, &kernel, "sort/repair.cuh", "gpulua::repair_nans<%s>",
                  DTYPES[job->dtype].device_type));
  RepairParameters parameters = {.original = keys,
                                 .sorted = out,
                                 .spare = space->call.workspace,
                                 .state = space->repair,
                                 .count = job->length};
  Geometry geometry = {.grid = {REPAIR_THREADS}, .block = {REPAIR_THREADS}};
  TRY(builtin_launch(job->context, kernel, geometry, &parameters, sizeof parameters));
  parameters.is_second_launch = true;
  return builtin_launch(job->context, kernel, geometry, &parameters, sizeof parameters);
}

static Status submit_sort(const Workspace *space, const void *keys, void *sorted_keys) {
  Sort sort = space->sort;
  sort.keys = keys;
  sort.sorted_keys = sorted_keys;
  LibraryCall call = space->call;
  call.arguments = &sort;
  return queue_call(space->job->context, call, "radix_sort");
}

static Status sort_row(const Workspace *space, const void *keys, void *out) {
  const RowSort *job = space->job;
  if (!space->recodes) {
    TRY(submit_sort(space, keys, out));
    return dtype_is_float(job->dtype) ? repair_nans(space, keys, out) : OK;
  }
  TRY(recode(job, "encode_keys", job->dtype,
             (RecodeParameters){.from = keys, .to = space->keys, .indices = space->indices}));
  TRY(submit_sort(space, space->keys, space->sorted_keys));
  if (job->result == SORT_POSITIONS)
    return recode(job, "decode_positions", UINT32,
                  (RecodeParameters){.from = space->sort.sorted_values, .to = out});
  return recode(job, "decode_keys", job->dtype,
                (RecodeParameters){.from = space->sorted_keys, .to = out});
}

static size_t aligned(size_t bytes) { return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

// Carves the workspace from one block: the library's scratch, then keys and indices or the repair's
// state. The repair also borrows the scratch, for a copy of the row.
static Status allocate(Workspace *space, Block **block) {
  Sort *sort = &space->sort;
  size_t keys = aligned((size_t)sort->count * (size_t)dtype_size(sort->dtype));
  size_t indices = sort->has_values ? aligned((size_t)sort->count * sizeof(uint32_t)) : 0;
  size_t scratch = space->call.workspace_bytes > keys ? aligned(space->call.workspace_bytes) : keys;
  size_t rest = space->recodes ? 2 * (keys + indices) : sizeof(RepairState);
  TRY(scratch_alloc(space->job->context, scratch + rest, block));
  space->call.workspace = (*block)->data;
  char *next = (*block)->data + scratch;
  if (!space->recodes) {
    space->repair = (RepairState *)next;
    return OK;
  }
  space->keys = next;
  space->sorted_keys = next + keys;
  if (sort->has_values) {
    sort->values = space->indices = (uint32_t *)(next + 2 * keys);
    sort->sorted_values = (uint32_t *)(next + 2 * keys + indices);
  }
  return OK;
}

static Status sort_all_rows(const RowSort *job) {
  Device *device = job->context->device;
  SortRows rows = {job->dtype, job->rows, job->length,
                   job->keys,  job->out,  job->result == SORT_POSITIONS};
  LibraryCall call;
  TRY(device->libraries.sort->sort_rows(device, &rows, &call));
  return queue_call(job->context, call, "radix_sort");
}

Status radix_sort(const RowSort *job) {
  Device *device = job->context->device;
  if (device->libraries.sort->sort_rows) return sort_all_rows(job);
  int size = dtype_size(job->dtype);
  bool tracks = job->result == SORT_POSITIONS;
  Workspace space = {
      .job = job,
      .recodes = tracks || size < 4 || DTYPES[job->dtype].kind == KIND_SIGNED,
      .sort = {
          .dtype = job->dtype, .key_bits = 8 * size, .count = job->length, .has_values = tracks}};
  if (space.recodes) space.sort.dtype = size == 8 ? UINT64 : UINT32;
  TRY(fault_check(job->context, device->libraries.sort->sort(device, &space.sort, &space.call)));
  Block *block;
  TRY(allocate(&space, &block));
  int64_t key_bytes = job->length * size, out_bytes = job->length * (tracks ? 8 : size);
  Status status = OK;
  for (int64_t row = 0; row < job->rows && status == OK; row++)
    status = sort_row(&space, job->keys + row * key_bytes, job->out + row * out_bytes);
  block_release(job->context, block);
  return status;
}
