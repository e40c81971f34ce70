// DLPack from Lua, for hosts that do not speak C.
#include "runtime/exchange.h"

#include "bind/hosting.h"

static Terms check_terms(lua_State *L, int index) {
  static const char *const KEYS[] = {"fuse", "stream", NULL};
  Terms terms = {0};
  if (!check_options(L, index, KEYS)) return terms;
  if (lua_getfield(L, index, "fuse") != LUA_TNIL && !lua_isboolean(L, -1))
    bind_argument_error(L, index, "'fuse' must be a boolean, got %s", luaL_typename(L, -1));
  terms.flushed = lua_toboolean(L, -1);
  if (lua_getfield(L, index, "stream") != LUA_TNIL && !lua_islightuserdata(L, -1))
    bind_argument_error(L, index, "'stream' must be a cudaStream_t in a light userdata, got %s",
                        luaL_typename(L, -1));
  terms.stream = lua_touserdata(L, -1);
  lua_pop(L, 2);
  return terms;
}

static int from_dlpack(lua_State *L) {
  State *state = bind_enter(L);
  if (!lua_islightuserdata(L, 1)) bind_type_error(L, 1, "light userdata from a DLPack export");
  Terms terms = check_terms(L, 2);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, exchange_import(state->runtime, lua_touserdata(L, 1), terms, out));
  return 1;
}

static int to_dlpack(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  Terms terms = check_terms(L, 2);
  bind_before_write(L, state, array);
  struct DLManagedTensorVersioned *tensor;
  BIND_TRY(L, state, exchange_export(array, terms, &tensor));
  lua_pushlightuserdata(L, tensor);
  return 1;
}

static int flush(lua_State *L) {
  State *state = bind_enter(L);
  refuse_extra(L, 0, "it covers all shared arrays");
  bind_flush(L, state);
  return 0;
}

void open_exchange(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {{"fromdlpack", from_dlpack}, {"flush", flush}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"todlpack", to_dlpack}, {NULL, NULL}};
  bind_register(L, state->module, functions);
  bind_register(L, state->methods, methods);
}
