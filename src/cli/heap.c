// Arrays' handles die by the hundred, and malloc keeps only a few of each size at hand. Going past
// those took a tenth of the time of a loop of small operations.
#include "cli/heap.h"

#include <stdbool.h>
#include <stdlib.h>

enum { GRAIN = sizeof(void *), SIZES = 32, MOST_IDLE = 1024 };

typedef struct {
  void *first; // each block starts with the next one's address
  int count;
} Idle;

static Idle idle[SIZES];
// A C module may give this allocator to a state on another thread.
static _Thread_local bool owns_lists;

static Idle *idle_of(size_t bytes) {
#ifdef __SANITIZE_ADDRESS__ // so that it sees each use after release
  bytes = 0;
#endif
  bool is_kept = bytes && bytes % GRAIN == 0 && bytes / GRAIN < SIZES && owns_lists;
  return is_kept ? &idle[bytes / GRAIN] : NULL;
}

static void *take(Idle *list) {
  void *block = list->first;
  list->first = *(void **)block;
  list->count--;
  return block;
}

static void *allocate(void *unused, void *block, size_t old_bytes, size_t bytes) {
  (void)unused;
  if (bytes) {
    Idle *list = block ? NULL : idle_of(bytes);
    return list && list->first ? take(list) : realloc(block, bytes);
  }
  Idle *list = block ? idle_of(old_bytes) : NULL;
  if (list && list->count < MOST_IDLE) {
    *(void **)block = list->first;
    list->first = block;
    list->count++;
  } else {
    free(block);
  }
  return NULL;
}

void heap_adopt(lua_State *L) {
  owns_lists = true;
  lua_setallocf(L, allocate, NULL);
}

void heap_close(void) {
  for (Idle *list = idle; list < idle + SIZES; list++)
    while (list->first) free(take(list));
}
