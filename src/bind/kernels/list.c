// gpu.list and gpu.null.
#include "bind/arrays/list_math.h"
#include "bind/kernels/kernels.h"
#include "ops/list/value.h"

static void release_list(void *object) { list_value_release(object); }

static lua_Integer check_count(lua_State *L, const State *state) {
  return (lua_Integer)list_count(bind_check(L, state, 1, CLASS_LIST));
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
  ListValue *list = bind_new(L, state, CLASS_LIST, sizeof *list);
  BIND_TRY(L, state, list_create(&list->stored));
  for (lua_Integer i = 1; i <= count; i++) {
    lua_geti(L, 1, i);
    const Array *array = test_array(L, state, -1);
    if (!array)
      bind_argument_error(L, 1, "array expected at [%lld], got %s", (long long)i,
                          luaL_typename(L, -1));
    BIND_TRY(L, state, list_append(list->stored, array));
    lua_rawseti(L, 2, i);
  }
  lua_pushvalue(L, 2);
  lua_setiuservalue(L, 3, 1);
  return 1;
}

// Upvalue 2 holds the methods.
static int list_index(lua_State *L) {
  if (lua_type(L, 2) == LUA_TSTRING) {
    lua_settop(L, 2);
    lua_rawget(L, lua_upvalueindex(2));
    return 1;
  }
  State *state = bind_enter(L);
  int64_t position, count = check_count(L, state);
  if (!test_integer(L, 2, &position)) return 0;
  if (position < 0) position += count + 1;
  if (position < 1 || position > count) return 0;
  const List *list = test_list(L, state, 1);
  if (lua_getiuservalue(L, 1, 1) == LUA_TTABLE) lua_rawgeti(L, -1, position);
  const Array *original = test_array(L, state, -1);
  if (original && original->buffer) return 1;
  // The list was computed, or the script has freed its handle; the list has the array either way.
  Array *array = push_array(L, state);
  *array = array_share(&list->arrays[position - 1]);
  return 1;
}

static int list_newindex(lua_State *L) {
  bind_error(L, "a list cannot be changed; make another with gpu.list");
}

static int list_length(lua_State *L) {
  lua_pushinteger(L, check_count(L, bind_enter(L)));
  return 1;
}

static int list_tostring(lua_State *L) {
  lua_pushfstring(L, "gpulua.list: %I arrays", check_count(L, bind_enter(L)));
  return 1;
}

static int null_tostring(lua_State *L) {
  lua_pushliteral(L, "gpu.null");
  return 1;
}

void list_class_open(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {{"list", gpu_list}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__newindex", list_newindex},
                                         {"__len", list_length},
                                         {"__pairs", bind_pairs},
                                         {"__tostring", list_tostring},
                                         {NULL, NULL}};
  static const luaL_Reg null_metamethods[] = {{"__tostring", null_tostring}, {NULL, NULL}};
  bind_class(L, state, CLASS_LIST, "gpulua.list", release_list, metamethods, NULL);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[CLASS_LIST].metatable);
  list_math_open(L, state);
  bind_push_closure(L, list_index, 1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  bind_class(L, state, CLASS_NULL, "gpu.null", NULL, null_metamethods, NULL);
  bind_register(L, state->module, functions);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  bind_new(L, state, CLASS_NULL, 0);
  lua_setfield(L, -2, "null");
  lua_pop(L, 1);
}
