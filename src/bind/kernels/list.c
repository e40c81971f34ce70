// gpu.list and gpu.null.
#include "bind/kernels/kernels.h"

static void release_list(void *object) { list_release(*(List **)object); }

static List *check_list(lua_State *L, const State *state) {
  return *(List **)bind_check(L, state, 1, CLASS_LIST);
}

// The user value keeps the script's own handles, so that l[i] == a.
static int gpu_list(lua_State *L) {
  State *state = bind_enter(L);
  if (!lua_istable(L, 1)) bind_type_error(L, 1, "table of arrays");
  lua_settop(L, 1);
  lua_Integer count = luaL_len(L, 1);
  lua_pushnil(L);
  if (count == 0 && lua_next(L, 1))
    bind_argument_error(L, 1, "sequence of arrays expected, got a table with other keys");
  if (count > MAX_TABLE_BYTES / 16)
    bind_argument_error(L, 1, "a list is limited to %d arrays", MAX_TABLE_BYTES / 16);
  lua_settop(L, 1);
  lua_newtable(L);
  List **list = bind_new(L, state, CLASS_LIST, sizeof(List *));
  BIND_TRY(L, state, list_create(list));
  for (lua_Integer i = 1; i <= count; i++) {
    lua_geti(L, 1, i);
    const Array *array = test_array(L, state, -1);
    if (!array)
      bind_argument_error(L, 1, "array expected at [%lld], got %s", (long long)i,
                          luaL_typename(L, -1));
    BIND_TRY(L, state, list_append(*list, array));
    lua_rawseti(L, 2, i);
  }
  lua_pushvalue(L, 2);
  lua_setiuservalue(L, 3, 1);
  return 1;
}

static int list_index(lua_State *L) {
  State *state = bind_enter(L);
  int64_t position, count = (int64_t)check_list(L, state)->count;
  if (!test_integer(L, 2, &position)) return 0;
  if (position < 0) position += count + 1;
  if (position < 1 || position > count) return 0;
  lua_getiuservalue(L, 1, 1);
  lua_rawgeti(L, -1, position);
  const Array *original = test_array(L, state, -1);
  if (original && original->buffer) return 1;
  // The script has freed its handle, but the list still has the array.
  Array *array = push_array(L, state);
  *array = array_share(&check_list(L, state)->arrays[position - 1]);
  return 1;
}

static int list_newindex(lua_State *L) {
  bind_error(L, "a list cannot be changed; make another with gpu.list");
}

static int list_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_list(L, bind_enter(L))->count);
  return 1;
}

static int list_tostring(lua_State *L) {
  lua_pushfstring(L, "gpulua.list: %I arrays", (lua_Integer)check_list(L, bind_enter(L))->count);
  return 1;
}

static int null_tostring(lua_State *L) {
  lua_pushliteral(L, "gpu.null");
  return 1;
}

void list_class_open(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {{"list", gpu_list}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {
      {"__index", list_index}, {"__newindex", list_newindex}, {"__len", list_length},
      {"__pairs", bind_pairs}, {"__tostring", list_tostring}, {NULL, NULL}};
  static const luaL_Reg null_metamethods[] = {{"__tostring", null_tostring}, {NULL, NULL}};
  bind_class(L, state, CLASS_LIST, "gpulua.list", release_list, metamethods, NULL);
  bind_class(L, state, CLASS_NULL, "gpu.null", NULL, null_metamethods, NULL);
  bind_register(L, state->module, functions);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  bind_new(L, state, CLASS_NULL, 0);
  lua_setfield(L, -2, "null");
  lua_pop(L, 1);
}
