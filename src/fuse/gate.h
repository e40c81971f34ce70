// The one gate. Every use of a buffer's memory, by a kernel, the host or a graph, passes through
// here first. It settles the pending expression, the pending readers, the host's cached pages and
// the last stream, so fusion, element access, streams and capture stay out of each other's code.
// Pass every buffer of an operation, then take addresses, then queue the work.
#pragma once

#include "array/array.h"
#include "queue/queue.h"

Status gate_settle(Buffer *buffer, Access access);

static inline Status gate_buffer(Buffer *buffer, Access access) {
  bool quiet = !buffer->pending && !buffer->mirror && !buffer->capture && !buffer->revoked &&
               !(access == WRITE && (buffer->readers || buffer->aliased)) &&
               !buffer->context->tracks_blocks;
  return quiet ? OK : gate_settle(buffer, access);
}

// Also refuses a freed array, and a write to a read-only one.
static inline Status gate(const Array *array, Access access) {
  if (!array->buffer || (access == WRITE && array->readonly)) {
    TRY(array_check_writable(array));
    __builtin_unreachable();
  }
  return gate_buffer(array->buffer, access);
}

// The gate for a write that keeps to the elements of an array known to be writable. Readers of the
// rest of its buffer need no copy, so filling a matrix row by row takes linear time.
Status gate_part(const Array *array);

// The same for a caller that has made sure that no reader needs what it overwrites.
Status gate_past_readers(const Array *array);

// For use through the host's cached pages, which it leaves in place.
Status gate_host(Buffer *buffer, Access access);

// Computes the array now, if it is still an expression.
Status evaluate(const Array *array);

// The same for several, which then share kernels where they can. Given a text, it only describes
// those kernels there.
Status evaluate_together(const Array *const arrays[], int count, Text *explanation);

// `out` is the array itself if it is contiguous, else a copy; either way past the gate for READ.
Status gate_contiguous(const Array *array, Array *out);

// A new array, past the gate for WRITE.
Status gate_new(Context *context, DType dtype, const Shape *shape, Array *out);

// How many bytes a write to the buffer would have to copy for its pending readers.
size_t gate_write_cost(const Buffer *buffer);
