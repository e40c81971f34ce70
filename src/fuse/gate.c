#include "fuse/gate.h"

#include "array/mirror.h"
#include "array/node.h"
#include "fuse/expression.h"
#include "fuse/map.h"
#include "queue/recording.h"

// A snapshot starts at a multiple of this, so that its readers keep their alignment, and so their
// kernels.
enum { SNAPSHOT_ALIGNMENT = 256 };

static Status compute(Buffer *buffer) {
  Node *node = buffer->pending;
  Array result = {.buffer = buffer, .dtype = node->array.dtype, .shape = node->array.shape};
  row_major_strides(&result.shape, result.strides);
  TRY(scratch_alloc(buffer->context, buffer->bytes, &buffer->block));
  Status status = map_node(node, &result);
  if (status != OK) {
    block_release(buffer->context, buffer->block);
    buffer->block = NULL;
    return status;
  }
  buffer->pending = NULL;
  // Larger expressions that hold this one now read its result.
  if (node->references > 1) node_become_load(node, &result);
  node_release(buffer->context, node);
  return OK;
}

static Status store_pending(Buffer *buffer) {
  if (!buffer->pending) return OK;
  if (buffer->capture) return compute(buffer);
  // An expression from before a capture is no part of it.
  Recording *recording = recording_pause(buffer->context);
  Status status = compute(buffer);
  recording_resume(buffer->context, recording);
  return status;
}

Status evaluate(const Array *array) {
  TRY(array_check(array));
  return store_pending(array->buffer);
}

// Only readers of the present moment need a snapshot. Those from before a capture move when the
// graph runs, and those of a finished capture are never computed.
static bool reads_now(const Node *reader, const Context *context) {
  return reader->capture == context->runtime->capture;
}

// `written` is the part of the buffer that changes, or NULL for all of it.
static bool must_move(const Node *reader, const Context *context, const Array *written) {
  return reads_now(reader, context) && (!written || array_may_overlap(&reader->array, written));
}

static bool readers_extent(const Buffer *buffer, const Array *written, int64_t *low,
                           int64_t *high) {
  bool found = false;
  *low = (int64_t)buffer->bytes;
  *high = 0;
  for (const Node *reader = buffer->readers; reader; reader = reader->next) {
    if (!must_move(reader, buffer->context, written)) continue;
    int64_t from, to;
    array_extent(&reader->array, &from, &to);
    if (from < *low) *low = from;
    if (to > *high) *high = to;
    found = true;
  }
  *low -= *low % SNAPSHOT_ALIGNMENT;
  return found;
}

size_t gate_write_cost(const Buffer *buffer) {
  int64_t low, high;
  return readers_extent(buffer, NULL, &low, &high) ? (size_t)(high - low) : 0;
}

static Status fill_snapshot(Buffer *snapshot, Buffer *buffer, int64_t low) {
  Context *context = buffer->context;
  TRY(scratch_alloc(context, snapshot->bytes, &snapshot->block));
  TRY(block_use(context, buffer->block, READ));
  Command copy = {.kind = COMMAND_COPY,
                  .copy = {snapshot->block->data, buffer->block->data + low, snapshot->bytes}};
  if (!context->recording)
    return queue_copy(context, copy.copy.to, copy.copy.from, copy.copy.bytes);
  // Most readers are dead temporaries. A graph can wait and see: the copy stays empty, and is
  // dropped, unless the snapshot passes the gate.
  copy.copy.bytes = 0;
  snapshot->unread_copy = context->recording->count + 1;
  return queue_submit(context, &copy, (Origin){0});
}

// A write never evaluates the pending readers: they move, once, to a copy of what they read.
static Status move_readers(Buffer *buffer, const Array *written) {
  Context *context = buffer->context;
  Buffer *snapshot = NULL;
  int64_t low, high;
  if (readers_extent(buffer, written, &low, &high)) {
    TRY(mirror_flush(buffer));
    TRY(buffer_create(context, (size_t)(high - low), &snapshot));
    Status status = fill_snapshot(snapshot, buffer, low);
    if (status != OK) {
      buffer_release(snapshot);
      return status;
    }
  }
  for (Node *reader = buffer->readers, *next; reader; reader = next) {
    next = reader->next;
    if (must_move(reader, context, written))
      node_redirect(reader, snapshot, low);
    else if (reader->capture && !reads_now(reader, context))
      node_redirect(reader, NULL, 0);
  }
  if (snapshot) buffer_release(snapshot);
  return OK;
}

Status gate_host(Buffer *buffer, Access access) {
  TRY(buffer_check(buffer));
  TRY(store_pending(buffer));
  return access == WRITE && buffer->readers ? move_readers(buffer, NULL) : OK;
}

static void unpin(void *object) {
  Buffer *buffer = object;
  buffer->pins--;
  buffer_release(buffer);
}

// Pins a buffer from outside a capture for as long as the recording lasts.
static Status keep_for_graph(Recording *recording, Buffer *buffer, Access access) {
  bool first = buffer->kept.capture != recording->number;
  TRY(recording_keep(recording, &recording->buffers, &buffer->kept, (Kept){buffer, access, unpin},
                     &buffer->references));
  buffer->pins += first;
  return OK;
}

// A host can lend the same memory twice, and a write through one buffer then changes the other.
static Status move_readers_of_aliases(const Buffer *buffer) {
  for (Buffer *other = buffer->context->shared_buffers, *next; other; other = next) {
    Status status = OK;
    buffer_retain(other); // its readers may be all that holds it
    if (other != buffer && other->readers && buffers_overlap(buffer, other))
      status = move_readers(other, NULL);
    next = other->next_shared;
    buffer_release(other);
    TRY(status);
  }
  return OK;
}

static Status hand_to_device(Buffer *buffer, Access access) {
  if (access == WRITE && buffer->aliased) TRY(move_readers_of_aliases(buffer));
  TRY(mirror_flush(buffer));
  if (access == WRITE) mirror_drop(buffer);
  Recording *recording = buffer->context->recording;
  if (recording && !buffer->capture) TRY(keep_for_graph(recording, buffer, access));
  if (recording && buffer->unread_copy) {
    recording->commands[buffer->unread_copy - 1].copy.bytes = buffer->bytes;
    buffer->unread_copy = 0;
  }
  return block_use(buffer->context, buffer->block, access);
}

Status gate_settle(Buffer *buffer, Access access) {
  TRY(gate_host(buffer, access));
  return hand_to_device(buffer, access);
}

// Each write looks again at the readers that stay, so they stay only while that beats a copy.
static bool readers_may_stay(const Buffer *buffer) {
  enum { BYTES_FOR_EACH = 16 << 10, MOST_THAT_STAY = 256 };
  size_t count = 0;
  for (const Node *reader = buffer->readers; reader; reader = reader->next)
    if (++count > MOST_THAT_STAY || count * BYTES_FOR_EACH > buffer->bytes) return false;
  return count > 0;
}

Status gate_part(const Array *array) {
  if (!readers_may_stay(array->buffer)) return gate(array, WRITE);
  TRY(move_readers(array->buffer, array));
  return hand_to_device(array->buffer, WRITE);
}

Status gate_past_readers(const Array *array) { return hand_to_device(array->buffer, WRITE); }

static Status gate_or_release(Array *array, Access access) {
  Status status = gate(array, access);
  if (status != OK) array_release(array);
  return status;
}

Status gate_contiguous(const Array *array, Array *out) {
  TRY(array_check(array));
  if (array_is_contiguous(array))
    *out = array_share(array);
  else
    TRY(convert(array, array->dtype, out));
  return gate_or_release(out, READ);
}

Status gate_new(Context *context, DType dtype, const Shape *shape, Array *out) {
  TRY(array_create(context, dtype, shape, out));
  return gate_or_release(out, WRITE);
}
