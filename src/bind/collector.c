// Device bytes drive Lua's collector, which sees only the small handles.
//
// In generational mode a step is a young collection: a few microseconds, and it frees the dead
// temporaries. In incremental mode a step costs far more and frees nothing. The mode is the host's
// and cannot be read without changing it, so we try a step now and then and see whether it pays.
// A full collection costs time in proportion to the Lua heap, so its threshold grows with the heap.
#include <math.h>

#include "base/clock.h"
#include "bind/internal.h"
#include "fuse/expression.h"
#include "fuse/gate.h"

enum {
  STEP_SLACK = 8 << 20,
  STEP_HANDLES = 128,
  FULL_SLACK = 64 << 20,
  BYTES_PER_HEAP_BYTE = 32,
  LARGE_COPY = 1 << 20,
  REPORTED_AT_ONCE = 16 << 10,
};

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

// Early steps let the next operations reuse memory that is still in the caches. A step can be slow,
// say while a script fills a huge table, so the next waits for work that takes longer than it did.
static void plan_step(State *state) {
  static const double BYTES_A_SECOND = 1e12, HANDLES_A_SECOND = 7e5;
  // One slow step says little: it may have had a huge string to free.
  double seconds = fmin(state->collector.step_seconds[0], state->collector.step_seconds[1]);
  uint64_t full_at = state->collector.full_at;
  uint64_t step_at =
      state->runtime->stats.live_bytes + larger(STEP_SLACK, (uint64_t)(seconds * BYTES_A_SECOND));
  bool pays = state->collector.steps_pay;
  state->collector.step_at = pays && step_at < full_at ? step_at : full_at;
  state->collector.handles_left =
      pays ? (int64_t)larger(STEP_HANDLES, (uint64_t)(seconds * HANDLES_A_SECOND)) : INT64_MAX;
}

static void plan_full_collection(State *state, uint64_t heap_bytes) {
  const Runtime *runtime = state->runtime;
  uint64_t live = runtime->stats.live_bytes;
  uint64_t slack = larger(FULL_SLACK, BYTES_PER_HEAP_BYTE * heap_bytes);
  uint64_t memory = runtime->settings.memory_limit;
  if (!memory && runtime->current) memory = runtime->current->device->info.memory;
  if (memory && slack > memory / 8) slack = memory / 8;
  state->collector.full_at = live + larger(live / 2, slack);
  state->collector.steps_pay = true;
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
  plan_full_collection(state, 0);
  plan_step(state);
}

// Whether one step clears a value that died young from a weak table.
static void step(lua_State *L, State *state) {
  luaL_checkstack(L, 3, NULL);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->collector.canary);
  lua_newtable(L);
  lua_rawseti(L, -2, 1);
  double start = clock_seconds();
  lua_gc(L, LUA_GCSTEP, 0);
  state->collector.step_seconds[1] = state->collector.step_seconds[0];
  state->collector.step_seconds[0] = clock_seconds() - start;
  state->collector.steps_pay = lua_rawgeti(L, -1, 1) == LUA_TNIL;
  lua_pop(L, 2);
}

static void collect_all(lua_State *L, State *state, bool ran_out) {
  lua_gc(L, LUA_GCCOLLECT);
  if (expressions_compact(state->runtime, ran_out) != OK) bind_error(L, "%s", failure_message());
  plan_full_collection(state, (uint64_t)lua_gc(L, LUA_GCCOUNT) << 10);
}

// Lua starts a sweep by freeing everything newer than its newest live object, in one go, and takes
// those bytes as leave to put off the next cycle. Finalized handles count as new, so without a live
// object after them each cycle would be half as long again as the last.
static void renew_anchor(lua_State *L, const State *state) {
  lua_newtable(L);
  lua_rawseti(L, LUA_REGISTRYINDEX, state->collector.anchor);
}

void collector_charge(lua_State *L, State *state, size_t bytes) {
  if ((state->collector.unreported += bytes) < REPORTED_AT_ONCE) return;
  int kibibytes = (int)(state->collector.unreported >> 10);
  state->collector.unreported = 0;
  if (lua_gc(L, LUA_GCISRUNNING) != 1) return;
  renew_anchor(L, state);
  lua_gc(L, LUA_GCSTEP, kibibytes);
}

void bind_attend(lua_State *L, State *state) {
  const Runtime *runtime = state->runtime;
  if (!runtime) bind_error(L, "gpulua has shut down, as this Lua state is closing");
  // Its work would be recorded, and run again with the graph instead of now.
  if (runtime->capture && !state->finalizer_captures && bind_in_finalizer(L))
    bind_error(L, "a finalizer cannot start work in the middle of gpu.capture; only free arrays "
                  "in it, and leave the rest for later");
  if (collection_is_due(state) && !bind_in_finalizer(L)) {
    // A host that has stopped the collector is overruled only for the sake of device memory.
    bool wanted =
        runtime->stats.live_bytes > state->collector.step_at || lua_gc(L, LUA_GCISRUNNING);
    if (wanted && state->collector.steps_pay) step(L, state);
    if (runtime->stats.live_bytes > state->collector.full_at) collect_all(L, state, false);
    plan_step(state);
  }
  if (runtime->settings.profile) bind_mark_site(L, state);
}

void bind_before_write(lua_State *L, State *state, const Array *array) {
  const Buffer *buffer = array->buffer;
  if (buffer && buffer->readers && state->collector.steps_pay &&
      gate_write_cost(buffer) >= LARGE_COPY && !bind_in_finalizer(L))
    step(L, state);
}

void bind_recover(lua_State *L, State *state, Status status, int attempt) {
  // The second collection frees what the finalizers of the first let go.
  if (status != DEVICE_FULL || attempt == 2 || bind_in_finalizer(L))
    bind_error(L, "%s", failure_message());
  collect_all(L, state, true);
  plan_step(state);
}
