// Reduces every element of a list to one value, in one launch.
#include "fuse/gate.h"
#include "ops/list/launch.h"
#include "ops/list/value.h"

enum { BLOCKS_PER_PROCESSOR = 8 };

static Status choose_kernel(const ListValue *list, Reduction kind, ListKernel *kernel) {
  DType dtype = list->dtype, inexact = dtype_is_inexact(dtype) ? dtype : FLOAT64;
  switch (kind) {
  case REDUCE_SUM: *kernel = (ListKernel){"list sum", "Sum", .output = sum_dtype(dtype)}; break;
  case REDUCE_MEAN: *kernel = (ListKernel){"list mean", "Sum", .output = inexact}; break;
  case REDUCE_NORM:
    *kernel = (ListKernel){"list norm", "Norm", .output = dtype_real(inexact)};
    break;
  case REDUCE_MIN: *kernel = (ListKernel){"list min", "Minimum", .output = dtype}; break;
  case REDUCE_MAX: *kernel = (ListKernel){"list max", "Maximum", .output = dtype}; break;
  case REDUCE_ANY: *kernel = (ListKernel){"list any", "Any", .output = BOOL}; break;
  default: *kernel = (ListKernel){"list all", "All", .output = BOOL}; break;
  }
  kernel->parameters.divisor = kind == REDUCE_MEAN ? (double)list->tiling->size : 1;
  int64_t most = (int64_t)list->tiling->context->device->limits.processors * BLOCKS_PER_PROCESSOR;
  kernel->blocks = (uint32_t)(list->tiling->tile_count < most ? list->tiling->tile_count : most);
  if (kind != REDUCE_MIN && kind != REDUCE_MAX) return OK;
  return dtype_require_real(dtype, kind == REDUCE_MIN ? "min" : "max");
}

static Status launch(ListValue *list, ListKernel *kernel, void *result) {
  Context *context = list->tiling->context;
  Term *step;
  TRY(list_step(&(ListOperand){.list = list}, context, list->dtype, &step));
  Block *partials = NULL;
  Status status = stream_tickets(context, &kernel->parameters.ticket);
  if (status == OK)
    status = scratch_alloc(context, (size_t)kernel->blocks * LIST_STATE_BYTES, &partials);
  if (status == OK) {
    kernel->parameters.result = result;
    kernel->parameters.partials = partials->data;
    TermWalk walk;
    walk_start(&walk, context);
    walk_add(&walk, step);
    status = list_launch(&walk, list->tiling, kernel);
  }
  block_release(context, partials);
  term_release(step);
  return status;
}

Status list_reduce(ListValue *list, Reduction kind, Array *out, Scalar *value) {
  Context *context = list->tiling->context;
  ListKernel kernel;
  TRY(choose_kernel(list, kind, &kernel));
  if (out) {
    TRY(gate_new(context, kernel.output, &(Shape){1, {1}}, out));
    Status status = launch(list, &kernel, array_data(out));
    if (status != OK) array_release(out);
    return status;
  }
  TRY(queue_refuse_capture(context, "a reduction to a Lua value (see keepdims)"));
  void *slot = context->device->mailbox->results;
  TRY(launch(list, &kernel, slot));
  TRY(queue_wait(context));
  *value = scalar_load(kernel.output, slot);
  return OK;
}
