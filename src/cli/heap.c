// Arrays' handles die by the hundred, and malloc keeps only a few of each size at hand. Going past
// those took a tenth of the time of a loop of small operations, and their finalizers another.
#include "cli/heap.h"

#include <stdlib.h>

#include "bind/bind.h"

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

static void give(void *block, size_t bytes) {
  Idle *list = idle_of(bytes);
  if (!list || list->count == MOST_IDLE) {
    free(block);
    return;
  }
  *(void **)block = list->first;
  list->first = block;
  list->count++;
}

// ---- Handles that Lua has freed
//
// Lua frees memory at more points than it runs finalizers, and the binding expects arrays to go
// only at those. So each waits until the binding asks, or a full collection ends.

static struct {
  uintptr_t mark;
  size_t bytes; // of a userdata that holds a handle, which lies at its end
  void *first;  // linked as idle blocks are
} dead;

static Handle *handle_in(void *block) { return (Handle *)((char *)block + dead.bytes) - 1; }

static void release_dead(bool has_runtime) {
  while (dead.first) {
    void *block = dead.first;
    dead.first = *(void **)block;
    handle_in(block)->mark = 0;
    if (has_runtime) array_release(&handle_in(block)->array);
    give(block, dead.bytes);
  }
}

static void release_dead_arrays(void) { release_dead(true); }

// The finalizer of an object that dies in every full collection, so that after one a host has its
// memory back with no further call.
static int end_collection(lua_State *L) {
  const State *state = lua_touserdata(L, lua_upvalueindex(1));
  release_dead(state->runtime != NULL);
  lua_getmetatable(L, 1);
  lua_setmetatable(L, 1);
  lua_pushnil(L);
  lua_replace(L, 1); // or it could live on in a register of the script's frame
  return 0;
}

static size_t heap_bytes(lua_State *L) {
  return (size_t)lua_gc(L, LUA_GCCOUNT) * 1024 + (size_t)lua_gc(L, LUA_GCCOUNTB);
}

void heap_release_handles(lua_State *L) {
  State *state = bind_state(L);
  size_t before = heap_bytes(L);
  ((Handle *)lua_newuserdatauv(L, sizeof(Handle), 0))->mark = 0;
  dead.bytes = heap_bytes(L) - before;
  dead.mark = handle_mark(state);
  lua_newtable(L);
  bind_push_closure(L, end_collection, 0);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
  bind_leave_handles_to_host(L, state, release_dead_arrays);
}

// ---- The allocator

static void *allocate(void *unused, void *block, size_t old_bytes, size_t bytes) {
  (void)unused;
  if (bytes) {
    Idle *list = block ? NULL : idle_of(bytes);
    return list && list->first ? take(list) : realloc(block, bytes);
  }
  if (!block) return NULL;
  if (old_bytes == dead.bytes && handle_in(block)->mark == dead.mark) {
    *(void **)block = dead.first;
    dead.first = block;
  } else {
    give(block, old_bytes);
  }
  return NULL;
}

void heap_adopt(lua_State *L) {
  owns_lists = true;
  lua_setallocf(L, allocate, NULL);
}

void heap_close(void) {
  release_dead(false);
  for (Idle *list = idle; list < idle + SIZES; list++)
    while (list->first) free(take(list));
}
