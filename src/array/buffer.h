// A buffer is the identity that an array shares with its views. Its contents may be an expression
// not yet computed, and its block may be swapped for another: take addresses only after the gate.
#pragma once

#include "queue/context.h"

// The planner's note of the new kernels behind some values; see is_restless.
typedef struct {
  uint8_t run;    // how many for long chains came one after another
  uint8_t family; // shared by arrays that come from one another, or 0
} Novelty;

typedef struct Buffer {
  Context *context;
  Block *block;          // NULL while pending
  struct Node *pending;  // the expression that it will hold
  struct Node *readers;  // expressions that have yet to read it
  struct Mirror *mirror; // the host's cached pages
  uint32_t capture;      // the capture that made it, else 0
  bool shared;           // changes without the gate, so it is never cached or moved
  bool flushed;          // shared, but its host calls gpulua_flush before each change
  bool aliased;          // shared, and has overlapped another such buffer
  bool revoked;          // the host has taken its memory back
  bool abandoned;        // only its readers hold it, as of the last expressions_compact
  bool is_large_snapshot;
  Novelty novelty;
  int references;
  int pins; // holders of its address (graphs, lists); while any remain it never swaps
  size_t bytes;
  CaptureMark kept;
  size_t unread_copy; // of a snapshot in a capture: 1 + its command's index, until it is read
  struct Buffer *previous, *next;
  struct Buffer *next_shared, **shared_link;
} Buffer;

// With no block yet.
Status buffer_create(Context *context, size_t bytes, Buffer **result);

// A shared buffer, not flushed, over memory from elsewhere: the host's, or a module's variable.
// `release` is called after the last use, and not if this fails.
Status buffer_wrap(Context *context, void *data, size_t bytes, void (*release)(void *), void *owner,
                   Buffer **result);

// Another over the block of such a buffer.
Status buffer_share(Context *context, Block *block, Buffer **result);

// Marks a shared buffer as flushed.
void buffer_allow_late_reads(Buffer *buffer);

// Lets the host see a stored buffer. It counts as flushed while every host to see it has said so.
void buffer_expose(Buffer *buffer, bool flushed);

// Whether an expression over it may stay pending after the call that builds it.
static inline bool buffer_may_be_read_late(const Buffer *buffer) {
  return !buffer->shared || buffer->flushed;
}

// Of two shared buffers.
static inline bool buffers_overlap(const Buffer *a, const Buffer *b) {
  uintptr_t a_start = (uintptr_t)a->block->data, b_start = (uintptr_t)b->block->data;
  return a_start < b_start + b->bytes && b_start < a_start + a->bytes;
}

static inline Buffer *buffer_retain(Buffer *buffer) {
  buffer->references++;
  return buffer;
}
void buffer_destroy(Buffer *buffer);
static inline void buffer_release(Buffer *buffer) {
  if (--buffer->references == 0) buffer_destroy(buffer);
}

// Refuses a buffer that was revoked, or made in a finished capture.
Status buffer_check(const Buffer *buffer);

// Frees the buffers whose handles were never finalized.
void buffers_close(Context *context);
