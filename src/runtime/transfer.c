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

// Makes the current stream of one context follow all that is queued on that of another.
static Status follow_context(Context *follower, Context *leader) {
  Device *device = leader->device;
  DeviceEvent *event;
  TRY(fault_check(leader, device->ops->event_create(device, false, &event)));
  Status status =
      fault_check(leader, device->ops->event_record(device, event, leader->stream->handle));
  if (status == OK)
    status = fault_check(follower, follower->device->ops->stream_follow(
                                       follower->device, follower->stream->handle, event));
  device->ops->event_destroy(device, event);
  return status;
}

// The source's stream waits in turn, since its memory may be reused as soon as this returns.
static Status copy_from_peer(const Array *packed, const Array *out) {
  Context *source = array_context(packed), *target = array_context(out);
  TRY(queue_refuse(source));
  TRY(fault_check(target, target->device->ops->reach(target->device, source->device)));
  TRY(gate(out, WRITE));
  TRY(follow_context(target, source));
  Command copy = {.kind = COMMAND_COPY,
                  .copy = {array_data(out), array_data(packed), byte_count(out), true}};
  if (copy.copy.bytes) TRY(queue_submit(target, &copy, (Origin){0}));
  return follow_context(source, target);
}

static Status move_directly(const Array *array, const Array *out) {
  TRY(queue_refuse_capture(array_context(array), "copying between GPUs"));
  Array packed = {0};
  TRY(gate_contiguous(array, &packed));
  Status status = copy_from_peer(&packed, out);
  array_release(&packed);
  return status;
}

static Status move_through_host(const Array *array, const Array *out) {
  void *host = host_alloc(byte_count(array));
  Status status = host ? array_read(array, host) : fail_host_memory();
  if (status == OK) status = array_write(out, host);
  host_free(host);
  return status;
}

Status array_move(const Array *array, Context *context, Array *out) {
  TRY(array_check(array));
  if (array_context(array) == context) return convert(array, array->dtype, out);
  // Refuses an absurd size on the device's terms before the host is asked for it.
  TRY(array_create(context, array->dtype, &array->shape, out));
  const DeviceOps *ops = context->device->ops;
  bool are_peers = ops->reach && ops->reach == array_context(array)->device->ops->reach;
  Status status = are_peers ? move_directly(array, out) : move_through_host(array, out);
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
