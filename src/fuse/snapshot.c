#include "fuse/snapshot.h"

#include "array/mirror.h"
#include "fuse/gate.h"
#include "fuse/map.h"
#include "fuse/store.h"
#include "queue/recording.h"

// A snapshot starts at a multiple of this, so that its readers keep their alignment, and so their
// kernels.
enum { SNAPSHOT_ALIGNMENT = 256 };

typedef struct {
  int count;
  int64_t low, high; // the range that they read between them
  int64_t bytes;     // that they read, one by one
} Moving;

static bool must_move(const Node *reader, const Context *context, const Array *written) {
  return reads_now(reader, context) && (!written || array_may_overlap(&reader->array, written));
}

static Moving find_moving(const Buffer *buffer, const Array *written) {
  Moving moving = {.low = (int64_t)buffer->bytes};
  for (const Node *reader = buffer->readers; reader; reader = reader->next) {
    if (!must_move(reader, buffer->context, written)) continue;
    int64_t from, to;
    array_extent(&reader->array, &from, &to);
    if (from < moving.low) moving.low = from;
    if (to > moving.high) moving.high = to;
    moving.bytes += array_distinct_bytes(&reader->array);
    moving.count++;
  }
  moving.low -= moving.low % SNAPSHOT_ALIGNMENT;
  return moving;
}

// Whether the range is mostly unread, as that of a column is, so that each reader is better off
// with a copy of its own elements.
static bool is_sparse(const Moving *moving) {
  enum { SPARSE = 4, BYTES_FOR_EACH = 2 << 10 };
  return moving->high - moving->low >
         SPARSE * moving->bytes + (int64_t)BYTES_FOR_EACH * moving->count;
}

size_t snapshot_bytes(const Buffer *buffer) {
  Moving moving = find_moving(buffer, NULL);
  if (!moving.count) return 0;
  return (size_t)(is_sparse(&moving) ? moving.bytes : moving.high - moving.low);
}

static Status copy_elements(Node *reader) {
  Context *context = array_context(&reader->array);
  Array distinct = reader->array, copy;
  for (int axis = 0; axis < distinct.shape.ndim; axis++)
    if (!distinct.strides[axis] && distinct.shape.lengths[axis]) distinct.shape.lengths[axis] = 1;
  TRY(block_use(context, distinct.buffer->block, READ));
  TRY(gate_new(context, distinct.dtype, &distinct.shape, &copy));
  uint64_t launches = context->runtime->stats.launches;
  Status status = array_size(&copy) ? map_copy(&copy, &distinct) : OK;
  planner_excuse_launches(context, launches);
  if (status == OK) {
    Array view = copy;
    array_broadcast_strides(&copy, &reader->array.shape, view.strides);
    view.shape = reader->array.shape;
    node_become_load(reader, &view);
  }
  array_release(&copy);
  return status;
}

static Status fill_snapshot(Buffer *snapshot, Buffer *buffer, int64_t low) {
  Context *context = buffer->context;
  TRY(scratch_alloc(context, snapshot->bytes, &snapshot->block));
  TRY(block_use(context, buffer->block, READ));
  Command copy = {
      .kind = COMMAND_COPY,
      .copy = {snapshot->block->data, buffer->block->data + low, .bytes = snapshot->bytes}};
  if (!context->recording)
    return queue_copy(context, copy.copy.to, copy.copy.from, copy.copy.bytes);
  // Most readers are dead temporaries. A graph can wait and see: the copy stays empty, and is
  // dropped, unless the snapshot passes the gate.
  copy.copy.bytes = 0;
  snapshot->unread_copy = context->recording->count + 1;
  return queue_submit(context, &copy, (Origin){0});
}

Status move_readers(Buffer *buffer, const Array *written) {
  Context *context = buffer->context;
  Moving moving = find_moving(buffer, written);
  Buffer *snapshot = NULL;
  Status status = moving.count ? mirror_flush(buffer) : OK;
  if (status == OK && moving.count && (context->recording || !is_sparse(&moving))) {
    TRY(buffer_create(context, (size_t)(moving.high - moving.low), &snapshot));
    planner_note_snapshot(snapshot);
    status = fill_snapshot(snapshot, buffer, moving.low);
  }
  for (Node *reader = buffer->readers, *next; reader && status == OK; reader = next) {
    next = reader->next;
    if (reader->capture && !reads_now(reader, context))
      node_redirect(reader, NULL, 0);
    else if (!moving.count || !must_move(reader, context, written))
      continue;
    else if (snapshot)
      node_redirect(reader, snapshot, moving.low);
    else
      status = copy_elements(reader);
  }
  if (snapshot) buffer_release(snapshot);
  return status;
}
