#include "base/spares.h"

#include <stdint.h>
#include <sys/mman.h>

enum { CHUNK_BYTES = 120 << 10, PAGE_BYTES = 4096 };

typedef struct SpareChunk {
  struct SpareChunk *next;
  size_t count, idle; // of records; `idle` is counted only while trimming
  char records[];
} SpareChunk;

// One call costs less than a fault for each page. It is only a hint, which old kernels refuse.
static void populate(char *memory, size_t bytes) {
#ifdef MADV_POPULATE_WRITE
  size_t skipped = -(uintptr_t)memory % PAGE_BYTES;
  madvise(memory + skipped, bytes - skipped, MADV_POPULATE_WRITE);
#else
  (void)memory, (void)bytes;
#endif
}

bool spares_refill(Spares *spares, size_t bytes) {
  SpareChunk *chunk = host_alloc(CHUNK_BYTES);
  if (!chunk) return false;
  populate((char *)chunk, CHUNK_BYTES);
  size_t stride = offsetof(Spare, next) + bytes;
  *chunk = (SpareChunk){.next = spares->chunks, .count = (CHUNK_BYTES - sizeof *chunk) / stride};
  spares->chunks = chunk;
  for (size_t i = chunk->count; i-- > 0;) {
    Spare *spare = (Spare *)(chunk->records + i * stride);
    *spare = (Spare){.chunk = chunk, .next = spares->idle};
    spares->idle = spare;
  }
  return true;
}

static bool is_unused(const SpareChunk *chunk) { return chunk->idle == chunk->count; }

void spares_trim(Spares *spares) {
  for (Spare *spare = spares->idle; spare; spare = spare->next) spare->chunk->idle++;
  for (Spare **link = &spares->idle; *link;) {
    if (is_unused((*link)->chunk))
      *link = (*link)->next;
    else
      link = &(*link)->next;
  }
  for (SpareChunk **link = &spares->chunks; *link;) {
    SpareChunk *chunk = *link;
    if (is_unused(chunk)) {
      *link = chunk->next;
      host_free(chunk);
    } else {
      chunk->idle = 0;
      link = &chunk->next;
    }
  }
}
