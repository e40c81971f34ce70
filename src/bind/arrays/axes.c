#include "bind/arrays/axes.h"

Status read_axis_list(lua_State *L, int index, int ndim, int axes[MAX_AXES], int *count) {
  refuse_proxy(L, index);
  unsigned seen = 0;
  *count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 2)) {
    if (lua_rawgeti(L, index, *count + 1) == LUA_TNIL) return fail("axes must be a plain list");
    int axis;
    TRY(read_axis(L, lua_gettop(L), ndim, &axis));
    if (seen & 1u << axis) return fail("axis %d is listed twice; list each once", axis + 1);
    seen |= 1u << axis;
    axes[(*count)++] = axis;
  }
  return OK;
}

int check_axis_list(lua_State *L, int index, int argument, int ndim, int axes[MAX_AXES]) {
  if (!lua_istable(L, index)) bind_type_error(L, argument, "table of axes");
  int count;
  if (read_axis_list(L, index, ndim, axes, &count) != OK)
    bind_argument_error(L, argument, "%s", failure_message());
  return count;
}

unsigned check_axis_set(lua_State *L, int index, int argument, int ndim) {
  if (!lua_istable(L, index)) return 1u << check_axis(L, index, argument, ndim);
  int axes[MAX_AXES];
  unsigned set = 0;
  for (int count = check_axis_list(L, index, argument, ndim, axes); count > 0; count--)
    set |= 1u << axes[count - 1];
  return set;
}

bool push_typed_option(lua_State *L, int index, const char *name, int type) {
  int found = lua_getfield(L, index, name);
  if (found != LUA_TNIL && found != type)
    bind_argument_error(L, index, "option '%s': %s expected, got %s", name, lua_typename(L, type),
                        lua_typename(L, found));
  return found != LUA_TNIL;
}

bool opt_flag(lua_State *L, int index, const char *name) {
  return push_typed_option(L, index, name, LUA_TBOOLEAN) && lua_toboolean(L, -1);
}

bool read_dtype_option(lua_State *L, int index, DType *dtype) {
  if (!push_typed_option(L, index, "dtype", LUA_TSTRING)) return false;
  if (dtype_parse(lua_tostring(L, -1), dtype) != OK)
    bind_argument_error(L, index, "%s", failure_message());
  return true;
}
