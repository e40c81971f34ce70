#include "fuse/gate.h"

#include "array/mirror.h"
#include "array/node.h"
#include "fuse/expression.h"
#include "fuse/snapshot.h"
#include "fuse/store.h"
#include "fuse/waiting.h"
#include "queue/recording.h"

static Status store_pending(Buffer *buffer) {
  if (!buffer->pending) return OK;
  Node *node = buffer->pending;
  if (buffer->capture) return store_nodes(buffer->context, &node, 1);
  // An expression from before a capture is no part of it.
  Recording *recording = recording_pause(buffer->context);
  Status status = store_nodes(buffer->context, &node, 1);
  recording_resume(buffer->context, recording);
  return status;
}

Status evaluate(const Array *array) {
  TRY(array_check(array));
  return store_pending(array->buffer);
}

Status evaluate_together(const Array *const arrays[], int count, Text *explanation) {
  Node *nodes[WIDEST_CUT];
  for (int i = 0; i < count; i++) TRY(array_check(arrays[i]));
  for (int next = 0; next < count;) {
    Context *context = array_context(arrays[next]);
    int found = 0;
    for (; next < count && found < WIDEST_CUT && array_context(arrays[next]) == context; next++) {
      Buffer *buffer = arrays[next]->buffer;
      if (!explanation && buffer->capture != context->runtime->capture) TRY(store_pending(buffer));
      if (buffer->pending) nodes[found++] = buffer->pending;
    }
    if (found)
      TRY(explanation ? explain_nodes(context, nodes, found, explanation)
                      : store_nodes(context, nodes, found));
  }
  return OK;
}

size_t gate_write_cost(const Buffer *buffer) { return snapshot_bytes(buffer); }

static Status clear_readers(Buffer *buffer, const Array *written) {
  TRY(waiting_before_write(buffer, written, NULL));
  return move_readers(buffer, written);
}

Status gate_host(Buffer *buffer, Access access) {
  TRY(buffer_check(buffer));
  TRY(store_pending(buffer));
  return access == WRITE && buffer->readers ? clear_readers(buffer, NULL) : OK;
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

// Each write looks again at the readers that stay, so they stay only while they are few.
static bool readers_may_stay(const Buffer *buffer) {
  enum { MOST_THAT_STAY = 256 };
  size_t count = 0;
  for (const Node *reader = buffer->readers; reader; reader = reader->next)
    if (++count > MOST_THAT_STAY) return false;
  return count > 0;
}

Status gate_part(const Array *array) {
  if (!readers_may_stay(array->buffer)) return gate(array, WRITE);
  TRY(clear_readers(array->buffer, array));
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
