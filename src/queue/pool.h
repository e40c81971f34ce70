// Device memory, cached by size class. A released block can be reused at once: it remembers the
// streams that last used it, and its next user follows them (see block_use in queue/stream.h).
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

typedef struct Context Context;

typedef enum { READ, WRITE } Access; // WRITE may read too

typedef struct {
  struct Stream *stream;
  uint64_t turn;
} StreamUse;

// The latest capture to keep a block or buffer, and where.
typedef struct {
  uint32_t capture;
  uint32_t index; // in its list
} CaptureMark;

typedef struct Block {
  char *data;
  size_t bytes;
  int references;
  int size_class; // or -1 for a block that is not kept after its release
  struct Block *next;
  struct Slab *slab; // NULL for memory that is not ours
  StreamUse writer, reader;
  bool many_readers;
  bool from_dlpack; // so its release may come late, from any thread, and after the state has closed
  CaptureMark kept;
  uint32_t capture; // the capture that allocated it, else 0
  void (*release)(void *owner);
  void *owner;
} Block;

enum { SIZE_CLASSES = 8 * 48 };

typedef struct {
  Block *idle[SIZE_CLASSES];
  size_t class_bytes[SIZE_CLASSES]; // held from the device
  struct Slab *slabs;
  size_t held_bytes, live_bytes;
  size_t trim_at; // growth past this first gives idle blocks back
} Pool;

// Aligned to 256 bytes, and never NULL, even for no bytes.
Status block_alloc(Context *context, size_t bytes, Block **result);

// Memory from elsewhere. `release`, if any, is called once the device has finished with it.
Status block_wrap(void *data, size_t bytes, void (*release)(void *), void *owner, Block **block);

// Safe as soon as the work that uses the block is queued. Takes NULL.
void block_release(Context *context, Block *block);

// Gives every idle block back to the device.
void pool_trim(Context *context);
