#include "queue/borrowed.h"

#include "base/memory.h"
#include "queue/stream.h"

// A block that waits for an event on each of its streams.
typedef struct Parting {
  struct Parting *next;
  Block *block;
  size_t count;
  DeviceEvent *events[];
} Parting;

// The stream after `previous` (NULL at first) that may have work on the block. Uses are not noted
// while there is one stream, but every later stream starts by following that one.
static Stream *next_user(const Context *context, const Block *block, const Stream *previous) {
  if (block->many_readers) return previous ? previous->next : context->main_stream;
  Stream *writer = block->writer.stream, *reader = block->reader.stream;
  if (!previous) return writer ? writer : reader ? reader : context->main_stream;
  return previous == writer && reader != writer ? reader : NULL;
}

void borrowed_wait(Context *context, const Block *block) {
  if (!context->main_stream) return; // the streams were drained as they closed
  for (Stream *user = NULL; (user = next_user(context, block, user));)
    (void)context->device->ops->stream_wait(context->device, user->handle);
}

static void give_back(Block *block) {
  if (block->release) block->release(block->owner);
  host_free(block);
}

static void free_parting(Device *device, Parting *parting) {
  for (size_t i = 0; i < parting->count; i++)
    device->ops->event_destroy(device, parting->events[i]);
  host_free(parting);
}

static Status mark_users(Context *context, Parting *parting) {
  Device *device = context->device;
  for (Stream *user = NULL; (user = next_user(context, parting->block, user));) {
    DeviceEvent *event;
    TRY(device->ops->event_create(device, false, &event));
    parting->events[parting->count++] = event;
    TRY(device->ops->event_record(device, event, user->handle));
  }
  return OK;
}

static bool put_aside(Context *context, Block *block) {
  size_t users = 0;
  for (Stream *user = NULL; (user = next_user(context, block, user));) users++;
  Parting *parting = host_zalloc(1, sizeof *parting + users * sizeof(DeviceEvent *));
  if (!parting) return false;
  parting->block = block;
  if (mark_users(context, parting) != OK) {
    free_parting(context->device, parting);
    return false;
  }
  *(context->partings ? &context->last_parting->next : &context->partings) = parting;
  context->last_parting = parting;
  return true;
}

void borrowed_release(Context *context, Block *block) {
  if (block->from_dlpack) context->runtime->imported_bytes -= block->bytes;
  if (block->from_dlpack && context->main_stream && put_aside(context, block)) {
    borrowed_collect(context);
    return;
  }
  borrowed_wait(context, block);
  give_back(block);
}

// A device that cannot answer is lost, and will touch nothing more.
static bool has_finished(Device *device, const Parting *parting) {
  bool done = true;
  for (size_t i = 0; done && i < parting->count; i++)
    if (device->ops->event_done(device, parting->events[i], &done) != OK) return true;
  return done;
}

void borrowed_collect(Context *context) {
  while (context->partings && has_finished(context->device, context->partings)) {
    Parting *parting = context->partings;
    Block *block = parting->block;
    context->partings = parting->next;
    free_parting(context->device, parting);
    give_back(block);
  }
}
