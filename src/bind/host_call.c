// How the calls of gpulua.h reach a state. A process can hold two copies of the library, when the
// host links one and `require` finds another. The first to open a state serves it for both.
#include <string.h>

#include "bind/hosting.h"

// Every release must keep these first two fields.
typedef struct {
  const char *version;
  lua_CFunction open;
  lua_CFunction run;
} Copy;

// A registry key that all copies know, and that takes no memory to look up: "gpulua" in ASCII.
#define COPY_KEY ((const void *)0x6770756c7561)

static int run_body(lua_State *L) {
  const Call *call = lua_touserdata(L, 1);
  State *state = bind_state(L);
  state->is_plain_module = false;
  if (call->kind != CALL_DESCRIBE) bind_attend(L, state);
  CALL_BODIES[call->kind](L, state, call);
  return call->gives_array;
}

static const Copy THIS_COPY = {GPULUA_VERSION, open_module, run_body};

void host_claim(lua_State *L) {
  lua_pushlightuserdata(L, (void *)&THIS_COPY);
  lua_rawsetp(L, LUA_REGISTRYINDEX, COPY_KEY);
}

// Even the registry's index differs between versions of Lua, so that check comes first.
static const Copy *serving_copy(lua_State *L) {
  if (lua_version(L) != LUA_VERSION_NUM)
    luaL_error(L, "gpulua needs Lua 5.4, and this is Lua %d.%d; run it with lua5.4",
               (int)lua_version(L) / 100, (int)lua_version(L) % 100);
  luaL_checkversion(L);
  lua_rawgetp(L, LUA_REGISTRYINDEX, COPY_KEY);
  const Copy *copy = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return copy ? copy : &THIS_COPY;
}

int luaopen_gpulua(lua_State *L) { return serving_copy(L)->open(L); }

static int dispatch(lua_State *L) {
  const Copy *copy = serving_copy(L);
  if (strcmp(copy->version, GPULUA_VERSION) != 0)
    luaL_error(L,
               "this state runs gpulua %s, and the host links %s; have the host call "
               "luaopen_gpulua before any script requires gpulua",
               copy->version, GPULUA_VERSION);
  return copy->run(L);
}

// A coroutine that has yielded or died cannot call a function, so the main thread does it.
static lua_State *thread_for_calls(lua_State *L) {
  if (lua_status(L) == LUA_OK || lua_version(L) != LUA_VERSION_NUM) return L;
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_State *main = lua_tothread(L, -1);
  lua_pop(L, 1);
  return main;
}

static int protect(lua_State *L, Call call) {
  enum { SLOTS = 4 };
  lua_State *runner = lua_checkstack(L, SLOTS) ? thread_for_calls(L) : NULL;
  if (!runner || !lua_checkstack(runner, SLOTS)) {
    if (lua_checkstack(L, 1)) lua_pushnil(L);
    return LUA_ERRMEM;
  }
  int top = lua_gettop(L), index = lua_absindex(L, call.index);
  bool exists = call.takes_array && call.index != 0 &&
                (call.index <= LUA_REGISTRYINDEX || (index >= 1 && index <= top));
  lua_pushcfunction(L, dispatch);
  lua_pushlightuserdata(L, &call);
  if (exists)
    lua_pushvalue(L, index);
  else
    lua_pushnil(L);
  lua_xmove(L, runner, 3);
  int status = lua_pcall(runner, 2, call.gives_array, 0);
  lua_xmove(runner, L, status != LUA_OK || call.gives_array);
  return status;
}

int gpulua_pushcopy(lua_State *L, const gpulua_desc *d) {
  return protect(L, (Call){CALL_PUSHCOPY, .name = __func__, .gives_array = true, .description = d});
}

int gpulua_wrap(lua_State *L, const gpulua_desc *d, void (*release)(void *), void *ud) {
  return protect(L, (Call){CALL_WRAP, .name = __func__, .gives_array = true, .description = d,
                           .release = release, .pointer = ud});
}

int gpulua_read(lua_State *L, int idx, void *host, size_t bytes) {
  return protect(L, (Call){CALL_READ, .name = __func__, .takes_array = true, .index = idx,
                           .pointer = host, .bytes = bytes});
}

int gpulua_readinto(lua_State *L, int idx, const gpulua_desc *d) {
  return protect(L, (Call){CALL_READINTO, .name = __func__, .takes_array = true, .index = idx,
                           .description = d});
}

int gpulua_describe(lua_State *L, int idx, gpulua_desc *out) {
  return protect(L, (Call){CALL_DESCRIBE, .name = __func__, .takes_array = true, .index = idx,
                           .pointer = out});
}

int gpulua_expose(lua_State *L, int idx, gpulua_desc *out) {
  return protect(
      L, (Call){CALL_EXPOSE, .name = __func__, .takes_array = true, .index = idx, .pointer = out});
}

int gpulua_revoke(lua_State *L, int idx) {
  return protect(L, (Call){CALL_REVOKE, .name = __func__, .takes_array = true, .index = idx});
}

int gpulua_pushdlpack(lua_State *L, struct DLManagedTensorVersioned *tensor) {
  return protect(L,
                 (Call){CALL_PUSHDLPACK, .name = __func__, .gives_array = true, .pointer = tensor});
}

int gpulua_todlpack(lua_State *L, int idx, struct DLManagedTensorVersioned **out) {
  return protect(L, (Call){CALL_TODLPACK, .name = __func__, .takes_array = true, .index = idx,
                           .pointer = out});
}

int gpulua_setstream(lua_State *L, void *custream) {
  return protect(L, (Call){CALL_SETSTREAM, .name = __func__, .pointer = custream});
}

int gpulua_setoption(lua_State *L, const char *name, const char *value) {
  return protect(L, (Call){CALL_SETOPTION, .name = __func__, .option = name, .value = value});
}

int gpulua_setworld(lua_State *L, const void *mpi_comm) {
  return protect(L, (Call){CALL_SETWORLD, .name = __func__, .pointer = (void *)mpi_comm});
}

int gpulua_flush(lua_State *L) { return protect(L, (Call){CALL_FLUSH, .name = __func__}); }

int gpulua_sync(lua_State *L) { return protect(L, (Call){CALL_SYNC, .name = __func__}); }
