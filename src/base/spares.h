// Records of one size, made by the hundred and kept for reuse. One malloc for each was half the
// cost of a small operation, and more while dead handles wait for an incremental collector.
#pragma once

#include "base/memory.h"

typedef struct Spare {
  struct SpareChunk *chunk;
  struct Spare *next; // while idle; the record starts here
} Spare;

// Start from {0}.
typedef struct {
  Spare *idle;
  struct SpareChunk *chunks;
} Spares;

bool spares_refill(Spares *spares, size_t bytes);

// Frees the chunks whose records are all idle.
void spares_trim(Spares *spares);

// Aligned for a pointer. NULL when the host is out of memory.
static inline void *spares_take(Spares *spares, size_t bytes) {
#ifdef __SANITIZE_ADDRESS__ // so that it sees each leak, and each use after release
  (void)spares;
  return host_alloc(bytes);
#else
  if (!spares->idle && !spares_refill(spares, bytes)) return NULL;
  Spare *spare = spares->idle;
  spares->idle = spare->next;
  __builtin_prefetch(spare->next, 1);
  return &spare->next;
#endif
}

static inline void spares_give(Spares *spares, void *record) {
#ifdef __SANITIZE_ADDRESS__
  (void)spares;
  host_free(record);
#else
  Spare *spare = (Spare *)((char *)record - offsetof(Spare, next));
  spare->next = spares->idle;
  spares->idle = spare;
#endif
}
