#include "runtime/foreign.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fuse/gate.h"
#include "runtime/transfer.h"

typedef struct {
  int64_t number;
  void (*release)(void *);
  void *owner;
} Loan;

static Status check_strides(const Array *layout) {
  int64_t reach = 0;
  for (int axis = 0; axis < layout->shape.ndim; axis++) {
    int64_t stride = layout->strides[axis], step;
    if (stride < -MAX_ELEMENTS || stride > MAX_ELEMENTS ||
        __builtin_mul_overflow(llabs(stride), layout->shape.lengths[axis], &step) ||
        step > MAX_ELEMENTS || (reach += step) > 2 * MAX_ELEMENTS)
      return fail("strides[%d] reaches past 2^56 elements; strides count elements", axis);
  }
  return OK;
}

Status foreign_describe(void *data, DType dtype, int ndim, const int64_t shape[],
                        const int64_t strides[], Foreign *foreign) {
  if (ndim < 0 || ndim > MAX_AXES) return fail("ndim is %d; give 0 to %d", ndim, MAX_AXES);
  *foreign = (Foreign){.data = data, .layout = {.dtype = dtype, .shape = {ndim, {0}}}};
  Array *layout = &foreign->layout;
  for (int axis = 0; axis < ndim; axis++) {
    layout->shape.lengths[axis] = shape[axis];
    if (strides) layout->strides[axis] = strides[axis];
  }
  TRY(shape_check(&layout->shape));
  if (!strides) row_major_strides(&layout->shape, layout->strides);
  TRY(check_strides(layout));
  int64_t low, high;
  array_extent(layout, &low, &high);
  if (!data && high > low) return fail("data is NULL; point it at the first element");
  layout->offset = -low;
  foreign->bytes = (size_t)(high - low);
  return OK;
}

static void pack(const Foreign *foreign, char *packed) {
  const Array *layout = &foreign->layout;
  int64_t size = dtype_size(layout->dtype), position[MAX_AXES] = {0}, at = 0;
  for (int64_t left = array_size(layout); left > 0; left--, packed += size) {
    memcpy(packed, foreign->data + at * size, (size_t)size);
    if (layout->dtype == BOOL) *packed = (char)(*packed != 0);
    for (int axis = layout->shape.ndim - 1; axis >= 0; axis--) {
      at += layout->strides[axis];
      if (++position[axis] < layout->shape.lengths[axis]) break;
      at -= position[axis] * layout->strides[axis];
      position[axis] = 0;
    }
  }
}

static Status copy_from_host(const Foreign *foreign, Context *target, Array *out) {
  const Array *layout = &foreign->layout;
  if (array_is_contiguous(layout) && layout->dtype != BOOL)
    return array_upload(target, layout->dtype, &layout->shape, foreign->data, out);
  TRY(array_create(target, layout->dtype, &layout->shape, out));
  char *packed = host_alloc(out->buffer->bytes);
  if (packed) pack(foreign, packed);
  Status status = packed ? array_write(out, packed) : fail_host_memory();
  host_free(packed);
  if (status != OK) array_release(out);
  return status;
}

// Whether two positions could name one element, judging by the strides alone.
static bool repeats_elements(const Array *layout) {
  for (int axis = 0; axis < layout->shape.ndim; axis++) {
    if (layout->shape.lengths[axis] <= 1) continue;
    int64_t stride = llabs(layout->strides[axis]), inner_reach = 0;
    for (int other = 0; other < layout->shape.ndim; other++)
      if (other != axis && llabs(layout->strides[other]) <= stride)
        inner_reach += llabs(layout->strides[other]) * (layout->shape.lengths[other] - 1);
    if (stride <= inner_reach) return true;
  }
  return false;
}

Status foreign_wrap(const Foreign *foreign, Context *context, void (*release)(void *), void *owner,
                    Array *out) {
  Array array = foreign->layout;
  if ((uintptr_t)foreign->data % (uintptr_t)dtype_size(array.dtype))
    return fail("data is not aligned for %s; align it to %d bytes", dtype_name(array.dtype),
                dtype_size(array.dtype));
  char *lowest = array.offset ? foreign->data - array.offset : foreign->data;
  Device *device = context->device;
  if (foreign->bytes)
    TRY(fault_check(context, device->ops->check_memory(device, lowest, foreign->bytes)));
  else
    lowest = (char *)device->mailbox; // never touched, and not NULL
  TRY(buffer_wrap(context, lowest, foreign->bytes, release, owner, &array.buffer));
  if (!array.readonly && array_size(&array) > 0 && repeats_elements(&array))
    array.readonly = "wrapped memory whose strides overlap";
  *out = array;
  return OK;
}

Status foreign_copy(const Foreign *foreign, Context *source, Context *target, Array *out) {
  if (!source) return copy_from_host(foreign, target, out);
  TRY(queue_refuse_capture(source, "copying the host's device memory"));
  Array view = {0};
  TRY(foreign_wrap(foreign, source, NULL, NULL, &view));
  Status status = array_move(&view, target, out);
  array_release(&view);
  return status;
}

static Status flush_context(const Context *context) {
  for (Buffer *buffer = context->shared_buffers, *next; buffer; buffer = next) {
    buffer_retain(buffer); // its readers may be all that holds it
    Status status = buffer->readers && !buffer->revoked ? gate_buffer(buffer, WRITE) : OK;
    next = buffer->next_shared;
    buffer_release(buffer);
    TRY(status);
  }
  return OK;
}

Status foreign_flush(Runtime *runtime) {
  for (int slot = 0; slot <= MAX_GPUS; slot++) {
    const Context *context = runtime->contexts[slot];
    if (!context || !context->has_flushed_buffers) continue;
    TRY(queue_refuse_capture(context, "flushing"));
    TRY(flush_context(context));
  }
  return OK;
}

size_t foreign_flush_cost(const Runtime *runtime) {
  size_t bytes = 0;
  for (int slot = 0; slot <= MAX_GPUS; slot++) {
    const Context *context = runtime->contexts[slot];
    if (!context || !context->has_flushed_buffers) continue;
    for (const Buffer *buffer = context->shared_buffers; buffer; buffer = buffer->next_shared)
      if (buffer->readers) bytes += gate_write_cost(buffer);
  }
  return bytes;
}

static void give_back(Loan *loan) {
  if (loan->release) loan->release(loan->owner);
  loan->release = NULL;
}

static void end_loan(void *loan) {
  give_back(loan);
  host_free(loan);
}

Status loan_begin(const Foreign *foreign, Context *context, void (*release)(void *), void *owner,
                  Array *out) {
  static _Atomic int64_t last_number;
  Loan *loan = host_alloc(sizeof *loan);
  if (!loan) return fail_host_memory();
  *loan = (Loan){++last_number, release, owner};
  Status status = foreign_wrap(foreign, context, end_loan, loan, out);
  if (status != OK) host_free(loan);
  return status;
}

int64_t loan_of(const Buffer *buffer) {
  const Block *block = buffer->block;
  return block && block->release == end_loan ? ((const Loan *)block->owner)->number : 0;
}

// NULL once the memory has gone back.
static Buffer *find_loan(const Runtime *runtime, int64_t number) {
  for (int slot = 0; slot <= MAX_GPUS; slot++) {
    const Context *context = runtime->contexts[slot];
    if (!context) continue;
    for (Buffer *buffer = context->shared_buffers; buffer; buffer = buffer->next_shared)
      if (loan_of(buffer) == number) return buffer->revoked ? NULL : buffer;
  }
  return NULL;
}

size_t loan_revoke_cost(const Runtime *runtime, int64_t number) {
  const Buffer *buffer = find_loan(runtime, number);
  return buffer ? gate_write_cost(buffer) : 0;
}

void loan_revoke(Runtime *runtime, int64_t number) {
  Buffer *buffer = find_loan(runtime, number);
  if (!buffer) return;
  buffer_retain(buffer);
  // The host gets its memory back whatever happens: a reader left with no copy is refused later.
  if (buffer->readers && !runtime->capture) (void)gate_buffer(buffer, WRITE);
  buffer->revoked = true;
  streams_drain(buffer->context);
  give_back(buffer->block->owner);
  buffer_release(buffer);
}
