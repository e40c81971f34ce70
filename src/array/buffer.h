// A buffer is the identity that an array shares with its views. Its contents may be an expression
// not yet computed, and its block may be swapped for another: take addresses only after the gate.
#pragma once

#include "queue/context.h"

typedef struct Buffer {
  Context *context;
  Block *block;          // NULL while pending
  struct Node *pending;  // the expression that it will hold
  struct Node *readers;  // expressions that have yet to read it
  struct Mirror *mirror; // the host's cached pages
  uint32_t capture;      // the capture that made it, else 0
  bool shared;           // changes without the gate, so it is never cached or read late
  bool revoked;          // the host has taken its memory back
  bool abandoned;        // only its readers hold it, as of the last expressions_compact
  int references;
  int pins; // holders of its address (graphs, lists); while any remain it never swaps
  size_t bytes;
  CaptureMark kept;
  size_t unread_copy; // of a snapshot in a capture: 1 + its command's index, until it is read
  struct Buffer *previous, *next;
} Buffer;

// With no block yet.
Status buffer_create(Context *context, size_t bytes, Buffer **result);

// A shared buffer over memory from elsewhere: the host's, or a module's variable. `release` is
// called after the last use, and not if this fails.
Status buffer_wrap(Context *context, void *data, size_t bytes, void (*release)(void *), void *owner,
                   Buffer **result);

// Another over the block of such a buffer.
Status buffer_share(Context *context, Block *block, Buffer **result);

static inline Buffer *buffer_retain(Buffer *buffer) {
  buffer->references++;
  return buffer;
}
void buffer_release(Buffer *buffer);

// Refuses a buffer that was revoked, or made in a finished capture.
Status buffer_check(const Buffer *buffer);

// Frees the buffers whose handles were never finalized.
void buffers_close(Context *context);
