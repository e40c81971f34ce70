// A write never evaluates the chains that have yet to read a buffer: they move, once, to a copy of
// what they read.
#pragma once

#include "array/node.h"

// Only readers of the present moment need a snapshot. Those from before a capture move when the
// graph runs, and those of a finished capture are never computed.
static inline bool reads_now(const Node *reader, const Context *context) {
  return reader->capture == context->runtime->capture;
}

// `written` is the part of the buffer that changes, or NULL for all of it.
Status move_readers(Buffer *buffer, const Array *written);

// How many bytes that would copy for a write to all of it.
size_t snapshot_bytes(const Buffer *buffer);
