// Streams, and the ordering of blocks that move between them.
#pragma once

#include "queue/context.h"

// A stream is never destroyed before its context, since blocks point at it: one that the script
// has dropped is handed out again.
struct Stream {
  DeviceStream *handle; // the host's own after stream_adopt
  DeviceStream *own_handle;
  Context *context;
  Stream *next, *next_spare;
  DeviceEvent *left;      // recorded each time it stops being current
  uint64_t turn;          // counts those times, from 1
  uint64_t finished_turn; // the host has seen this turn end
  StreamUse follower;     // the latest stream to follow it, and through which turn
  Block *tickets;
};

Status stream_acquire(Context *context, Stream **result);
void stream_release(Stream *stream);

// Makes it its context's current stream. The switch happens even when an error is returned.
Status stream_select(Stream *stream);

// Waits, then has the main stream's work go to the host's stream; NULL returns to our own.
Status stream_adopt(Context *context, DeviceStream *handle);

// Order the current stream after, and before, one that is not ours.
Status stream_follow_foreign(Context *context, DeviceStream *foreign);
Status stream_lead_foreign(Context *context, DeviceStream *foreign);

Status block_track(Context *context, Block *block, Access access);

// Call before queuing work on a block; the gate does so for buffers. It orders the current stream
// after the block's conflicting uses, or during a capture has the recording keep the block.
static inline Status block_use(Context *context, Block *block, Access access) {
  return context->tracks_blocks ? block_track(context, block, access) : OK;
}

// A block for one operation's own use, ready to be written on the current stream.
Status scratch_alloc(Context *context, size_t bytes, Block **block);

// TICKET_COUNT zeroed words for the blocks of one launch to count themselves with.
// The launch must leave them zeroed.
enum { TICKET_COUNT = 4096 };
Status stream_tickets(Context *context, unsigned **tickets);

// Waits for every stream, for clean-up: a fault stays for the next wait to report.
void streams_drain(Context *context);
void streams_close(Context *context);
