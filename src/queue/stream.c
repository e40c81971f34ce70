#include "queue/stream.h"

#include "base/memory.h"
#include "queue/queue.h"
#include "queue/recording.h"

static void destroy(Stream *stream) {
  Device *device = stream->context->device;
  block_release(stream->context, stream->tickets);
  if (stream->left) device->ops->event_destroy(device, stream->left);
  if (stream->own_handle) device->ops->stream_destroy(device, stream->own_handle);
  host_free(stream);
}

static Status end_turn(Stream *stream) {
  Device *device = stream->context->device;
  stream->turn++;
  return device->ops->event_record(device, stream->left, stream->handle);
}

static Status start(Stream *stream) {
  Context *context = stream->context;
  Device *device = context->device;
  TRY(device->ops->stream_create(device, &stream->own_handle));
  stream->handle = stream->own_handle;
  TRY(device->ops->event_create(device, false, &stream->left));
  Stream *first = context->main_stream;
  if (!first) return OK;
  // Blocks were not tracked while there was one stream, so follow all that it did until then.
  if (!first->next) TRY(end_turn(first));
  return device->ops->stream_follow(device, stream->handle, first->left);
}

Status stream_acquire(Context *context, Stream **result) {
  if (context->spare_streams) {
    *result = context->spare_streams;
    context->spare_streams = (*result)->next_spare;
    return OK;
  }
  Stream *stream = host_alloc(sizeof *stream);
  if (!stream) return fail_host_memory();
  *stream = (Stream){.context = context, .turn = 1};
  Status status = fault_check(context, start(stream));
  if (status != OK) {
    destroy(stream);
    return status;
  }
  if (context->main_stream) context->tracks_blocks = true;
  Stream **link = context->main_stream ? &context->main_stream->next : &context->main_stream;
  stream->next = *link;
  *result = *link = stream;
  return OK;
}

void stream_release(Stream *stream) {
  stream->next_spare = stream->context->spare_streams;
  stream->context->spare_streams = stream;
}

Status stream_select(Stream *stream) {
  Context *context = stream->context;
  Stream *previous = context->stream;
  if (previous == stream) return OK;
  Status status = context_catch_up(context);
  context->stream = stream;
  TRY(fault_check(context, end_turn(previous)));
  return status;
}

Status stream_adopt(Context *context, DeviceStream *handle) {
  Stream *stream = context->main_stream;
  TRY(queue_wait_stream(stream));
  stream->handle = handle ? handle : stream->own_handle;
  return OK;
}

static Status order(Context *context, DeviceStream *first, DeviceStream *second) {
  if (first == second) return OK;
  Device *device = context->device;
  DeviceEvent *event;
  TRY(fault_check(context, device->ops->event_create(device, false, &event)));
  Status status = device->ops->event_record(device, event, first);
  if (status == OK) status = device->ops->stream_follow(device, second, event);
  device->ops->event_destroy(device, event);
  return fault_check(context, status);
}

Status stream_follow_foreign(Context *context, DeviceStream *foreign) {
  return order(context, foreign, context->stream->handle);
}

Status stream_lead_foreign(Context *context, DeviceStream *foreign) {
  return order(context, context->stream->handle, foreign);
}

static Status follow(Context *context, StreamUse use) {
  Stream *other = use.stream, *current = context->stream;
  if (!other || other == current || use.turn <= other->finished_turn) return OK;
  if (other->follower.stream == current && use.turn <= other->follower.turn) return OK;
  Device *device = context->device;
  TRY(fault_check(context, device->ops->stream_follow(device, current->handle, other->left)));
  other->follower = (StreamUse){current, other->turn - 1};
  return OK;
}

Status block_track(Context *context, Block *block, Access access) {
  if (context->recording) return recording_keep_block(context->recording, block, access);
  StreamUse now = {context->stream, context->stream->turn};
  TRY(follow(context, block->writer));
  if (access == READ) {
    if (block->reader.stream && block->reader.stream != now.stream) block->many_readers = true;
    block->reader = now;
    return OK;
  }
  TRY(follow(context, block->reader));
  if (block->many_readers)
    for (Stream *other = context->main_stream; other; other = other->next)
      TRY(follow(context, (StreamUse){other, other->turn - 1}));
  block->writer = now;
  block->reader = (StreamUse){0};
  block->many_readers = false;
  return OK;
}

Status scratch_alloc(Context *context, size_t bytes, Block **block) {
  TRY(block_alloc(context, bytes, block));
  Status status = block_use(context, *block, WRITE);
  if (status != OK) {
    block_release(context, *block);
    *block = NULL;
  }
  return status;
}

static Status make_tickets(Context *context, Block **tickets) {
  Block *block;
  TRY(scratch_alloc(context, TICKET_COUNT * sizeof(unsigned), &block));
  Status status = queue_fill(context, block->data, 0, sizeof(unsigned), TICKET_COUNT);
  if (status == OK)
    *tickets = block;
  else
    block_release(context, block);
  return status;
}

Status stream_tickets(Context *context, unsigned **tickets) {
  Stream *stream = context->stream;
  if (!stream->tickets) {
    Recording *recording = recording_pause(context);
    Status status = make_tickets(context, &stream->tickets);
    recording_resume(context, recording);
    TRY(status);
    // The runtime's own, for good: a script that holds nothing should see no live bytes.
    context->runtime->stats.live_bytes -= stream->tickets->bytes;
  }
  *tickets = (unsigned *)stream->tickets->data;
  return block_use(context, stream->tickets, WRITE);
}

void streams_drain(Context *context) {
  for (Stream *stream = context->main_stream; stream; stream = stream->next)
    (void)context->device->ops->stream_wait(context->device, stream->handle);
}

void streams_close(Context *context) {
  while (context->main_stream) {
    Stream *stream = context->main_stream;
    context->main_stream = stream->next;
    if (stream->tickets) context->runtime->stats.live_bytes += stream->tickets->bytes;
    destroy(stream);
  }
  context->stream = context->spare_streams = NULL;
}
