// Opens the module: one State for each lua_State, and each part's registration.
#include <string.h>

#include "bind/hosting.h"
#include "bind/world/world.h"
#include "queue/queue.h"
#include "runtime/runtime.h"

// The array class comes first, as the others add to it.
// clang-format off
#define PARTS(X) \
  X(open_array) \
  X(open_creation) \
  X(open_devices) \
  X(open_elementwise) \
  X(open_embedding) \
  X(open_events) \
  X(open_exchange) \
  X(open_fft) \
  X(open_files) \
  X(open_functions) \
  X(open_indexing) \
  X(open_kernels) \
  X(open_linalg) \
  X(open_matmul) \
  X(open_order) \
  X(open_random) \
  X(open_reduce) \
  X(open_scopes) \
  X(open_select) \
  X(open_streams) \
  X(open_terminal) \
  X(open_views) \
  X(open_world) \
  X(builtin_modules_open)
// clang-format on

#define DECLARE(name) void name(lua_State *L, State *state);
PARTS(DECLARE)

// Its address is the state's key in the registry.
static const char STATE_KEY = 0;

void push_state(lua_State *L) { lua_rawgetp(L, LUA_REGISTRYINDEX, &STATE_KEY); }

State *bind_find_state(lua_State *L) {
  push_state(L);
  State *state = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return state;
}

void bind_push_closure(lua_State *L, lua_CFunction function, int extra) {
  push_state(L);
  lua_insert(L, -extra - 1);
  lua_pushcclosure(L, function, extra + 1);
}

void bind_register(lua_State *L, int table, const luaL_Reg *functions) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, table);
  push_state(L);
  luaL_setfuncs(L, functions, 1);
  lua_pop(L, 1);
}

Context *bind_context(lua_State *L, State *state) {
  Context *context;
  BIND_TRY(L, state, runtime_current(state->runtime, &context));
  return context;
}

// Stock Lua starts with warnings off, and has no other way to show this. A host keeps its choice.
static void warn_of_unseen_faults(lua_State *L, const State *state) {
  for (int slot = 0; slot <= MAX_GPUS; slot++) {
    Context *context = state->runtime->contexts[slot];
    if (!context || context->lost) continue;
    // In a forked child, or once the driver has shut down, there is nothing to wait for.
    Device *device = context->device;
    if (device->ops->stream_wait(device, context->main_stream->handle) == FAILED) continue;
    if (queue_wait_all(context) == OK) continue;
    if (state->is_plain_module) lua_warning(L, "@on", 0);
    lua_warning(L, "gpulua: at exit: ", 1);
    lua_warning(L, failure_message(), 0);
  }
}

// Lua finalizes in the reverse order of creation, so this runs after the handles' own finalizers.
static int close_state(lua_State *L) {
  State *state = lua_touserdata(L, 1);
  Runtime *runtime = state->runtime;
  if (!runtime) return 0;
  if (!runtime->capture) warn_of_unseen_faults(L, state);
  objects_close(state);
  world_close(state);
  state->runtime = NULL;
  runtime_destroy(runtime);
  return 0;
}

static State *create_state(lua_State *L) {
  State *state = lua_newuserdatauv(L, sizeof *state, 0);
  *state = (State){0};
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_state);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  host_claim(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &STATE_KEY);
  return state;
}

static int new_table(lua_State *L) {
  lua_newtable(L);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

// An attempt that ran out of memory leaves `ready` unset, and the next one starts over.
State *bind_state(lua_State *L) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  State *state = bind_find_state(L);
  if (!state) state = create_state(L);
  if (state->ready) {
    if (!state->runtime) bind_attend(L, state);
    return state;
  }
  if (!state->runtime && runtime_create(&state->runtime) != OK)
    bind_error(L, "%s", failure_message());
  state->module = new_table(L);
  state->methods = new_table(L);
  state->core = new_table(L);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  lua_pushliteral(L, GPULUA_VERSION);
  lua_setfield(L, -2, "version");
  lua_pop(L, 1);
  collector_open(L, state);
  objects_open(L, state);
  int top = lua_gettop(L);
#define OPEN(name) name(L, state);
  PARTS(OPEN)
  lua_settop(L, top);
  state->ready = true;
  return state;
}

// `require` passes the file that it found, and ":preload:" for an opener that the host gave it.
int open_module(lua_State *L) {
  bool is_plain_module = !bind_find_state(L) && lua_type(L, 2) == LUA_TSTRING &&
                         strcmp(lua_tostring(L, 2), ":preload:") != 0;
  State *state = bind_state(L);
  state->is_plain_module |= is_plain_module;
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  return 1;
}
