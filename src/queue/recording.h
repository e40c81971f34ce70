// The commands of a capture, and all that must outlive them. We record our own list rather than
// capture the live stream, which would collide with finalizers that free memory.
#pragma once

#include "queue/context.h"

typedef struct {
  void *object;
  Access access;
  void (*release)(void *object);
} Kept;

typedef struct {
  Kept *items;
  size_t count, capacity;
} KeptList;

struct Recording {
  uint32_t number;
  Command *commands; // each launch owns its parameters
  Origin *origins;
  size_t count, command_capacity, origin_capacity;
  KeptList blocks;
  KeptList buffers; // those from outside the capture, pinned
  KeptList objects;
  Block *idle[SIZE_CLASSES]; // its own temporaries that are free for reuse
  Block *random_base;        // see RandomDraw
  uint64_t random_counters;  // used by one run
};

Status recording_add(Recording *recording, const Command *command, Origin origin);
Status recording_keep_block(Recording *recording, Block *block, Access access);
// Lists the object once, with its strongest access, and adds to `references` the first time.
Status recording_keep(const Recording *recording, KeptList *list, CaptureMark *mark, Kept kept,
                      int *references);
Status recording_keep_object(Recording *recording, void (*release)(void *), void *object);
void recording_free(Context *context, Recording *recording);

// Between these two, work runs at once, as it must for what belongs outside the capture.
static inline Recording *recording_pause(Context *context) {
  Recording *recording = context->recording;
  context->recording = NULL;
  if (recording) context->runtime->capture = 0;
  return recording;
}

static inline void recording_resume(Context *context, Recording *recording) {
  context->recording = recording;
  if (recording) context->runtime->capture = recording->number;
}
