// gpu.save. The name's ending chooses the format; between .npy and .npz, the value does.
#include <string.h>

#include "bind/files/files.h"
#include "bind/warnings.h"

// The key and the value are on top of the stack.
static void check_entry(lua_State *L, const State *state) {
  if (lua_type(L, -2) != LUA_TSTRING)
    bind_argument_error(L, 2,
                        "arrays need names, got a %s key; write {name = array}, or use gpu.array "
                        "for a table of numbers",
                        luaL_typename(L, -2));
  const char *name = lua_tostring(L, -2);
  if (strlen(name) != lua_rawlen(L, -2)) bind_argument_error(L, 2, "a name has a zero byte in it");
  if (lua_type(L, -1) == LUA_TSTRING) {
    if (strlen(lua_tostring(L, -1)) != lua_rawlen(L, -1))
      bind_argument_error(L, 2, "the string '%.200s' has a zero byte in it; use gpu.frombytes",
                          name);
  } else if (!test_array(L, state, -1)) {
    bind_argument_error(L, 2, "array expected for '%.200s', got %s; use gpu.array", name,
                        luaL_typename(L, -1));
  }
}

// Works from a private copy of the table, which no finalizer can change under us.
static void save_named(lua_State *L, State *state, const char *path, Format format) {
  lua_newtable(L);
  int copy = lua_gettop(L);
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, 2); count++) {
    check_entry(L, state);
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, copy);
  }
  NamedValue *values = bind_scratch(L, state, count * sizeof *values), *next = values;
  for (lua_pushnil(L); lua_next(L, copy); lua_pop(L, 1))
    *next++ = (NamedValue){lua_tostring(L, -2), lua_touserdata(L, -1), lua_tostring(L, -1)};
  TRY_SAVE(L, state, path,
           (format == FORMAT_SAFETENSORS ? safetensors_save : npz_save)(path, values, count));
}

// Puts SciPy's members in the place of a sparse matrix.
static void pack_sparse(lua_State *L, State *state, const char *path, Format format) {
  if (!lua_getmetatable(L, 2)) return;
  bind_require(L, state, "gpulua.files.sparse");
  lua_getfield(L, -1, "pack");
  lua_pushvalue(L, 2);
  lua_call(L, 1, 1);
  if (!lua_isnil(L, -1)) {
    if (format != FORMAT_NUMPY) TRY_SAVE(L, state, path, fail("a sparse matrix is saved as .npz"));
    lua_replace(L, 2);
  }
  lua_settop(L, 3);
}

int file_save(lua_State *L) {
  State *state = bind_enter(L);
  const char *path = check_string(L, 1);
  Format format = format_of(path);
  bool is_table = format == FORMAT_CSV || format == FORMAT_TSV;
  refuse_extra(L, is_table ? 3 : 2, "save several arrays as {name = array, ...}");
  lua_settop(L, 3);
  const Array *array = test_array(L, state, 2);
  if (!array) pack_sparse(L, state, path, format);
  if (!array && !lua_istable(L, 2)) bind_type_error(L, 2, "array or table of arrays");
  if (format >= FORMAT_PNG)
    TRY_SAVE(L, state, path, fail("that is a picture's name; use gpu.imsave"));
  if (is_table && save_table(L, state, path, format == FORMAT_CSV ? ',' : '\t')) return 0;
  NamedValue lone[] = {{SAFETENSORS_LONE_NAME, array, NULL}, {SAFETENSORS_LONE_NOTE, NULL, "true"}};
  if (!array)
    save_named(L, state, path, format);
  else if (format == FORMAT_SAFETENSORS)
    TRY_SAVE(L, state, path, safetensors_save(path, lone, 2));
  else
    TRY_SAVE(L, state, path, npy_save(path, array));
  // Programs already save such tables under these names, and load them back.
  if (is_table)
    bind_warn(L, "these arrays are not columns of one length, so the file holds a .npz archive; "
                 "end its name with .npz");
  return 0;
}
