#include "array/buffer.h"

#include <string.h>

#include "array/mirror.h"
#include "array/node.h"
#include "base/memory.h"

Status buffer_create(Context *context, size_t bytes, Buffer **result) {
  Buffer *buffer = spares_take(&context->spare_buffers, sizeof *buffer);
  if (!buffer) return fail_host_memory();
  // In halves, since GCC clears more at once with a string instruction that is slow to start.
  memset(buffer, 0, sizeof *buffer / 2);
  memset((char *)buffer + sizeof *buffer / 2, 0, sizeof *buffer / 2);
  buffer->context = context;
  buffer->capture = context->recording ? context->runtime->capture : 0;
  buffer->references = 1;
  buffer->bytes = bytes;
  buffer->next = context->buffers;
  if (buffer->next) buffer->next->previous = buffer;
  *result = context->buffers = buffer;
  return OK;
}

// Only a flushed buffer has readers for a write through another to disturb.
static void note_aliases(Buffer *buffer) {
  if (!buffer->context->has_flushed_buffers) return;
  for (Buffer *other = buffer->context->shared_buffers; other; other = other->next_shared)
    if (other != buffer && buffers_overlap(buffer, other)) buffer->aliased = other->aliased = true;
}

static void make_shared(Buffer *buffer) {
  buffer->shared = true;
  buffer->capture = 0;
  buffer->shared_link = &buffer->context->shared_buffers;
  buffer->next_shared = *buffer->shared_link;
  if (buffer->next_shared) buffer->next_shared->shared_link = &buffer->next_shared;
  *buffer->shared_link = buffer;
  note_aliases(buffer);
}

static void unlist_shared(Buffer *buffer) {
  *buffer->shared_link = buffer->next_shared;
  if (buffer->next_shared) buffer->next_shared->shared_link = buffer->shared_link;
}

void buffer_allow_late_reads(Buffer *buffer) {
  buffer->flushed = buffer->context->has_flushed_buffers = true;
  note_aliases(buffer);
}

void buffer_expose(Buffer *buffer, bool flushed) {
  bool allowed = flushed && buffer_may_be_read_late(buffer);
  buffer->flushed = false;
  if (!buffer->shared) make_shared(buffer);
  if (allowed) buffer_allow_late_reads(buffer);
}

Status buffer_share(Context *context, Block *block, Buffer **result) {
  TRY(buffer_create(context, block->bytes, result));
  block->references++;
  (*result)->block = block;
  make_shared(*result);
  return OK;
}

Status buffer_wrap(Context *context, void *data, size_t bytes, void (*release)(void *), void *owner,
                   Buffer **result) {
  Buffer *buffer;
  TRY(buffer_create(context, bytes, &buffer));
  Status status = block_wrap(data, bytes, release, owner, &buffer->block);
  if (status != OK) {
    buffer_release(buffer);
    return status;
  }
  make_shared(buffer);
  *result = buffer;
  return OK;
}

Status buffer_check(const Buffer *buffer) {
  if (buffer->revoked)
    return fail("the host program has revoked this array's memory; keep a :copy() of what must "
                "outlast it");
  if (buffer->capture && buffer->capture != buffer->context->runtime->capture)
    return fail("this array was made inside gpu.capture and holds no values; make one before the "
                "capture, and assign to it there");
  return OK;
}

static void release_contents(Buffer *buffer) {
  Node *pending = buffer->pending;
  Block *block = buffer->block;
  if (pending) pending->owner = NULL;
  buffer->pending = NULL;
  buffer->block = NULL;
  if (buffer->mirror) mirror_drop(buffer);
  node_release(buffer->context, pending);
  if (block) block_release(buffer->context, block);
}

void buffer_destroy(Buffer *buffer) {
  *(buffer->previous ? &buffer->previous->next : &buffer->context->buffers) = buffer->next;
  if (buffer->next) buffer->next->previous = buffer->previous;
  if (buffer->shared) unlist_shared(buffer);
  release_contents(buffer);
  spares_give(&buffer->context->spare_buffers, buffer);
}

void buffers_close(Context *context) {
  for (int i = 0; i < MOST_WAITING; i++)
    if (context->waiting[i]) node_stop_waiting(context, context->waiting[i]);
  // Emptying one buffer releases others: hold them all until every one is empty.
  for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next) buffer_retain(buffer);
  for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next) release_contents(buffer);
  for (Buffer *buffer = context->buffers, *next; buffer; buffer = next) {
    next = buffer->next;
    spares_give(&context->spare_buffers, buffer);
  }
  context->buffers = context->shared_buffers = NULL;
}
