#include "runtime/transfer.h"

#include "array/mirror.h"
#include "base/memory.h"
#include "fuse/assign.h"
#include "fuse/expression.h"
#include "fuse/gate.h"

static size_t byte_count(const Array *array) {
  return (size_t)array_size(array) * (size_t)dtype_size(array->dtype);
}

Status array_upload(Context *context, DType dtype, const Shape *shape, const void *host,
                    Array *out) {
  TRY(gate_new(context, dtype, shape, out));
  Status status = queue_upload(context, array_data(out), host, byte_count(out));
  if (status != OK) array_release(out);
  return status;
}

Status array_read(const Array *array, void *host) {
  TRY(array_check(array));
  TRY(queue_refuse_capture(array_context(array), "reading a value"));
  Array packed = {0};
  TRY(gate_contiguous(array, &packed));
  Status status =
      queue_download(array_context(array), host, array_data(&packed), byte_count(array));
  array_release(&packed);
  return status;
}

Status array_write(const Array *array, const void *host) {
  TRY(array_check_writable(array));
  if (array_is_contiguous(array)) {
    TRY(gate(array, WRITE));
    return queue_upload(array_context(array), array_data(array), host, byte_count(array));
  }
  Array packed = {0};
  TRY(array_upload(array_context(array), array->dtype, &array->shape, host, &packed));
  Status status = assign(array, (Operand){.array = &packed});
  array_release(&packed);
  return status;
}

Status array_move(const Array *array, Context *context, Array *out) {
  TRY(array_check(array));
  if (array_context(array) == context) return convert(array, array->dtype, out);
  // Refuses an absurd size on the device's terms before the host is asked for it.
  TRY(array_create(context, array->dtype, &array->shape, out));
  void *host = host_alloc(byte_count(array));
  Status status = host ? array_read(array, host) : fail_host_memory();
  if (status == OK) status = array_write(out, host);
  host_free(host);
  if (status != OK) array_release(out);
  return status;
}

// The element as an array with no axes, which borrows the buffer.
static Array element_of(const Array *array, int64_t offset) {
  return (Array){.buffer = array->buffer,
                 .offset = array->offset + offset * dtype_size(array->dtype),
                 .dtype = array->dtype};
}

Status element_read(const Array *array, int64_t offset, Scalar *value) {
  TRY(array_check(array));
  Buffer *buffer = array->buffer;
  int64_t size = dtype_size(array->dtype);
  Element bits = {0};
  if (buffer->shared || buffer->context->runtime->capture) {
    Array element = element_of(array, offset);
    TRY(array_read(&element, &bits));
  } else {
    TRY(gate_host(buffer, READ));
    TRY(mirror_read(buffer, (size_t)(array->offset + offset * size), &bits, (size_t)size));
  }
  *value = scalar_load(array->dtype, &bits);
  return OK;
}

Status element_write(const Array *array, int64_t offset, Scalar value) {
  TRY(array_check_writable(array));
  Buffer *buffer = array->buffer;
  if (buffer->shared || buffer->context->runtime->capture) {
    Array element = element_of(array, offset);
    return assign(&element, (Operand){.scalar = value});
  }
  int64_t size = dtype_size(array->dtype);
  Element bits = {0};
  TRY(scalar_store(value, array->dtype, &bits));
  TRY(gate_host(buffer, WRITE));
  return mirror_write(buffer, (size_t)(array->offset + offset * size), &bits, (size_t)size);
}
