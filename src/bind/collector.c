// Device bytes drive Lua's collector, which sees only the small handles.
//
// In generational mode a step is a young collection: a few microseconds, and it frees the dead
// temporaries. In incremental mode a step costs far more and frees nothing. The mode is the host's
// and cannot be read without changing it, so we try a step now and then and see whether it pays.
//
// Either kind can cost time in proportion to the Lua heap, so both follow one budget of bytes that
// grows with it. A step comes once a budget has been allocated. A full collection comes after
// several budgets; or after one, if that took so many operations that its cost is spread thin.
// Beside much live memory it waits longer, until the pool's growth has cost as much as it would.
#include <string.h>

#include "base/hash.h"
#include "bind/hosting.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "runtime/runtime.h"

enum {
  LEAST_BUDGET = 8 << 20, // early steps let operations reuse memory that is still in the caches
  BUDGET_PER_HEAP_BYTE = 4,
  BUDGETS_PER_FULL = 8,
  MANY_HANDLES = 128,         // as good as the least budget
  HEAP_PER_GROWTH = 64 << 10, // marking this much takes as long as a call to the driver's allocator
  SMALL_HEAP = 1 << 20,       // for which one such call, which stalls the launches too, is enough
};

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

// Inside a finalizer Lua gives -1.
static uint64_t heap_bytes(lua_State *L) {
  int kibibytes = lua_gc(L, LUA_GCCOUNT);
  return (uint64_t)(kibibytes > 0 ? kibibytes : 0) << 10;
}

static uint64_t budget(lua_State *L) {
  return larger(LEAST_BUDGET, BUDGET_PER_HEAP_BYTE * heap_bytes(L));
}

static void plan_step(lua_State *L, State *state) {
  uint64_t bytes = collectable_bytes(state->runtime), allowed = budget(L);
  uint64_t next_full =
      bytes <= state->collector.full_at ? state->collector.full_at : state->collector.overdue_at;
  state->collector.step_at = smaller(bytes + allowed, next_full);
  int64_t handles = (int64_t)(allowed / (LEAST_BUDGET / MANY_HANDLES));
  state->collector.patience -= handles - state->collector.handles_left;
  state->collector.handles_left = handles;
}

// A GPU works through a large array in less time than it takes to mark a small heap, so a few of
// them may wait.
static uint64_t room_for_large_arrays(lua_State *L, const Runtime *runtime) {
  enum { ARRAYS = 8, PER_HEAP_BYTE = 256, MOST = 512 << 20 };
  if (!runtime->current || !runtime->current->device->limits.wide) return 0;
  return smaller(smaller(MOST, PER_HEAP_BYTE * heap_bytes(L)),
                 ARRAYS * runtime->stats.largest_block);
}

static void plan_full_collection(lua_State *L, State *state) {
  Runtime *runtime = state->runtime;
  uint64_t memory = runtime->settings.memory_limit;
  if (!memory && runtime->current) memory = runtime->current->device->info.memory;
  uint64_t most = memory ? memory / BUDGETS_PER_FULL : UINT64_MAX;
  uint64_t least =
      larger(BUDGETS_PER_FULL * (uint64_t)LEAST_BUDGET, room_for_large_arrays(L, runtime));
  uint64_t timely = smaller(most, larger(least, budget(L)));
  runtime->stats.largest_block = 0;
  uint64_t bytes = collectable_bytes(runtime);
  state->collector.early_at = bytes + timely;
  state->collector.early_after = runtime->stats.pool_growths +
                                 (larger(heap_bytes(L), SMALL_HEAP) - SMALL_HEAP) / HEAP_PER_GROWTH;
  state->collector.full_at = bytes + larger(bytes / 2, timely);
  state->collector.overdue_at =
      bytes + larger(bytes / 2, smaller(most, larger(least, BUDGETS_PER_FULL * budget(L))));
  state->collector.patience = MANY_HANDLES - state->collector.handles_left;
  state->collector.steps_pay = true;
}

static bool full_collection_is_due(const State *state) {
  bool timely = state->collector.patience + state->collector.handles_left <= 0;
  bool early = state->runtime->stats.pool_growths > state->collector.early_after;
  return collectable_bytes(state->runtime) > (early    ? state->collector.early_at
                                              : timely ? state->collector.full_at
                                                       : state->collector.overdue_at);
}

static bool has_finalizer_frame(lua_State *L) {
  lua_Debug frame;
  for (int level = 0; lua_getstack(L, level, &frame); level++)
    if (lua_getinfo(L, "n", &frame) && strcmp(frame.namewhat, "metamethod") == 0 &&
        strcmp(frame.name, "__gc") == 0)
      return true;
  return false;
}

// Before 5.4.4, Lua only pauses the collector there, as a host may too. It has no way to ask for
// its release, and may differ from the one that gpulua was built with.
bool bind_in_finalizer(lua_State *L) {
  int running = lua_gc(L, LUA_GCISRUNNING);
  return running < 0 || (running == 0 && has_finalizer_frame(L));
}

int new_weak_table(lua_State *L, const char *mode) {
  lua_createtable(L, 1, 0);
  lua_createtable(L, 0, 1);
  lua_pushstring(L, mode);
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

void collector_open(lua_State *L, State *state) {
  state->collector.canary = new_weak_table(L, "v");
  lua_newtable(L);
  state->collector.anchor = luaL_ref(L, LUA_REGISTRYINDEX);
  plan_full_collection(L, state);
  plan_step(L, state);
}

// Whether one step clears a value that died young from a weak table.
static void step(lua_State *L, State *state) {
  luaL_checkstack(L, 3, NULL);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->collector.canary);
  lua_newtable(L);
  lua_rawseti(L, -2, 1);
  lua_gc(L, LUA_GCSTEP, 0);
  state->collector.steps_pay = lua_rawgeti(L, -1, 1) == LUA_TNIL;
  lua_pop(L, 2);
  bind_release_dead_arrays(state);
}

// With no finalizer of its own, an array outlasts a finalized object that holds it by a collection.
static void collect_all(lua_State *L, State *state, CompactionCause cause) {
  if (cause != COMPACT_ROUTINELY && state->release_dead_arrays) lua_gc(L, LUA_GCCOLLECT);
  lua_gc(L, LUA_GCCOLLECT);
  bind_release_dead_arrays(state);
  runtime_collect(state->runtime);
  if (expressions_compact(state->runtime, cause) != OK) bind_error(L, "%s", failure_message());
  plan_full_collection(L, state);
  plan_step(L, state);
}

void bind_collect(lua_State *L, State *state) { collect_all(L, state, COMPACT_AS_ASKED); }

// Lua starts a sweep by freeing everything newer than its newest live object, in one go, and takes
// those bytes as leave to put off the next cycle. Finalized handles count as new, so without a live
// object after them each cycle would be half as long again as the last.
static void renew_anchor(lua_State *L, const State *state) {
  lua_newtable(L);
  lua_rawseti(L, LUA_REGISTRYINDEX, state->collector.anchor);
}

void collector_charge(lua_State *L, State *state, size_t bytes) {
  enum { REPORTED_AT_ONCE = 16 << 10 };
  if ((state->collector.unreported += bytes) < REPORTED_AT_ONCE) return;
  int kibibytes = (int)(state->collector.unreported >> 10);
  state->collector.unreported = 0;
  if (lua_gc(L, LUA_GCISRUNNING) != 1) return;
  renew_anchor(L, state);
  lua_gc(L, LUA_GCSTEP, kibibytes);
}

void bind_attend(lua_State *L, State *state) {
  Runtime *runtime = state->runtime;
  if (!runtime) bind_error(L, "gpulua has shut down, as this Lua state is closing");
  // Its work would be recorded, and run again with the graph instead of now.
  if (runtime->capture && !state->finalizer_captures && bind_in_finalizer(L))
    bind_error(L, "a finalizer cannot start work in the middle of gpu.capture; only free arrays "
                  "in it, and leave the rest for later");
  bind_release_dead_arrays(state);
  if (collection_is_due(state) && !bind_in_finalizer(L)) {
    // A host that has stopped the collector is overruled only for the sake of device memory.
    bool wanted =
        collectable_bytes(runtime) > state->collector.step_at || lua_gc(L, LUA_GCISRUNNING);
    if (wanted && state->collector.steps_pay) step(L, state);
    runtime_collect(runtime);
    if (full_collection_is_due(state))
      collect_all(L, state, COMPACT_ROUTINELY);
    else
      plan_step(L, state);
  }
  if (runtime->settings.profile) bind_mark_site(L, state);
}

static bool may_spare_copy(lua_State *L, const State *state, size_t bytes) {
  return bytes >= LEAST_BUDGET / BUDGETS_PER_FULL && state->collector.steps_pay &&
         !bind_in_finalizer(L);
}

static int count_readers(const Array *array) {
  int count = 0;
  for (const Node *reader = array->buffer ? array->buffer->readers : NULL; reader;
       reader = reader->next)
    count++;
  return count;
}

// A dead value can linger in a register of the script's frame. Steps then only make it old, after
// which it holds its memory until a full collection. So a write in a loop stops trying for a while.
void bind_before_write_at(lua_State *L, State *state, const Array *array, int64_t offset) {
  enum { WRITES_BETWEEN_TRIES = 32, SMALL_COPY = 2 * LEAST_BUDGET };
  const Buffer *buffer = array->buffer;
  if (!buffer || !buffer->readers || !state->collector.steps_pay) return;
  size_t bytes = gate_write_cost(buffer);
  if (!may_spare_copy(L, state, bytes)) return;
  const int64_t key[] = {(intptr_t)buffer, offset};
  uint32_t place = (uint32_t)hash_bytes(key, sizeof key);
  FutileWrite *futile = &state->collector.futile[place % FUTILE_WRITES];
  if (futile->place == place && futile->turns_left && futile->turns_left--) return;
  int readers = count_readers(array);
  step(L, state);
  if (count_readers(array) == readers && bytes <= SMALL_COPY)
    *futile = (FutileWrite){place, WRITES_BETWEEN_TRIES};
}

void collector_before_copy(lua_State *L, State *state, size_t bytes) {
  if (may_spare_copy(L, state, bytes)) step(L, state);
  // A copy this large would bring on the same collection right afterwards.
  if (!state->collector.steps_pay &&
      collectable_bytes(state->runtime) + bytes > state->collector.overdue_at &&
      !bind_in_finalizer(L))
    collect_all(L, state, COMPACT_ROUTINELY);
}

void bind_recover(lua_State *L, State *state, Status status, int attempt) {
  // The second collection frees what the finalizers of the first let go.
  if (status != DEVICE_FULL || attempt == 2 || bind_in_finalizer(L))
    bind_error(L, "%s", failure_message());
  collect_all(L, state, COMPACT_FOR_ROOM);
}
