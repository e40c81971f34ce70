// Reading the kinds of argument that many functions take.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bind/arrays/complex.h"

bool test_integer(lua_State *L, int index, int64_t *value) {
  if (lua_type(L, index) != LUA_TNUMBER) return false;
  int exact = 0;
  *value = lua_tointegerx(L, index, &exact);
  return exact;
}

int64_t check_integer(lua_State *L, int index) {
  int64_t value;
  if (test_integer(L, index, &value)) return value;
  if (lua_type(L, index) != LUA_TNUMBER) bind_type_error(L, index, "integer");
  bind_argument_error(L, index, "integer expected, got %.14g", lua_tonumber(L, index));
}

double check_number(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TNUMBER) bind_type_error(L, index, "number");
  return lua_tonumber(L, index);
}

const char *check_string(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING) bind_type_error(L, index, "string");
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  if (strlen(text) != length) bind_argument_error(L, index, "string has a zero byte in it");
  return text;
}

bool test_scalar(lua_State *L, int index, Scalar *value) {
  int type = lua_type(L, index);
  if (type == LUA_TNUMBER)
    *value = lua_isinteger(L, index) ? scalar_integer(lua_tointeger(L, index))
                                     : scalar_float(lua_tonumber(L, index));
  else if (type == LUA_TBOOLEAN)
    *value = scalar_boolean(lua_toboolean(L, index));
  else
    return type == LUA_TUSERDATA && test_complex(L, index, value);
  return true;
}

void push_scalar(lua_State *L, Scalar value) {
  if (value.kind == SCALAR_FLOAT)
    lua_pushnumber(L, value.real);
  else if (value.kind == SCALAR_INTEGER)
    lua_pushinteger(L, value.integer);
  else if (value.kind == SCALAR_COMPLEX)
    push_complex(L, value);
  else
    lua_pushboolean(L, value.integer != 0);
}

Operand check_operand(lua_State *L, const State *state, int index) {
  Operand operand = {.array = test_array(L, state, index)};
  if (operand.array) {
    if (array_check(operand.array) != OK) bind_error(L, "%s", failure_message());
  } else if (lua_istable(L, index)) {
    bind_argument_error(L, index, "array or number expected, got table; use gpu.array(table)");
  } else if (!test_scalar(L, index, &operand.scalar)) {
    bind_type_error(L, index, "array or number");
  }
  return operand;
}

DType check_dtype(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING) bind_type_error(L, index, "dtype name");
  DType dtype;
  if (dtype_parse(check_string(L, index), &dtype) != OK)
    bind_argument_error(L, index, "%s", failure_message());
  return dtype;
}

void unwrap_option(lua_State *L, int index, const char *name) {
  if (!lua_istable(L, index)) return;
  lua_pushstring(L, name);
  if (lua_rawget(L, index) != LUA_TNIL) {
    check_options(L, index, (const char *const[]){name, NULL});
    lua_copy(L, -1, index);
  }
  lua_pop(L, 1);
}

DType opt_dtype(lua_State *L, int index, DType fallback) {
  if (lua_isnoneornil(L, index)) return fallback;
  unwrap_option(L, index, "dtype");
  return check_dtype(L, index);
}

void refuse_proxy(lua_State *L, int index) {
  if (lua_rawlen(L, index) > 0) return;
  lua_len(L, index);
  if (lua_tonumber(L, -1) != 0)
    bind_error(L, "a shape, an index or a list of axes must be a plain table; copy this one as "
                  "{table.unpack(t)}");
  lua_pop(L, 1);
}

Shape check_lengths(lua_State *L, int index) {
  if (lua_type(L, index) == LUA_TNUMBER) return (Shape){1, {check_integer(L, index)}};
  if (!lua_istable(L, index)) bind_type_error(L, index, "shape (an integer or a table of them)");
  index = lua_absindex(L, index);
  refuse_proxy(L, index);
  // Counting every key catches holes and names, which the length operator would pass over.
  Shape shape = {0};
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    if (++shape.ndim > MAX_AXES)
      bind_argument_error(L, index, "too many axes; the limit is %d", MAX_AXES);
  for (int axis = 0; axis < shape.ndim; axis++) {
    lua_rawgeti(L, index, axis + 1);
    if (!test_integer(L, -1, &shape.lengths[axis]))
      bind_argument_error(
          L, index, "a list of integers expected, but entry %d is %s; a shape holds only lengths",
          axis + 1, luaL_tolstring(L, -1, NULL));
    lua_pop(L, 1);
  }
  return shape;
}

Shape check_shape(lua_State *L, int index) {
  Shape shape = check_lengths(L, index);
  if (shape_check(&shape) != OK) bind_argument_error(L, index, "%s", failure_message());
  return shape;
}

Status read_axis(lua_State *L, int index, int ndim, int *axis) {
  int64_t given;
  if (lua_istable(L, index))
    return fail("an axis must be an integer, got a table; give the axis alone");
  if (!test_integer(L, index, &given))
    return fail("an axis must be an integer, got %s",
                lua_isnone(L, index) ? "no value" : luaL_tolstring(L, index, NULL));
  if (given == 0 || given > ndim || given < -ndim)
    return fail("axis %" PRId64
                " is out of range for %d %s; axes count from 1, or from -1 at the end",
                given, ndim, ndim == 1 ? "axis" : "axes");
  *axis = (int)(given < 0 ? given + ndim : given - 1);
  return OK;
}

int check_axis(lua_State *L, int index, int argument, int ndim) {
  int axis;
  if (read_axis(L, index, ndim, &axis) != OK)
    bind_argument_error(L, argument, "%s", failure_message());
  return axis;
}

static bool is_listed(lua_State *L, int index, const char *const keys[]) {
  if (lua_type(L, index) != LUA_TSTRING) return false;
  size_t length;
  const char *key = lua_tolstring(L, index, &length);
  for (; *keys; keys++)
    if (strcmp(key, *keys) == 0) return strlen(key) == length;
  return false;
}

bool check_options(lua_State *L, int index, const char *const keys[]) {
  if (lua_isnoneornil(L, index)) return false;
  if (!lua_istable(L, index)) bind_type_error(L, index, "table of options");
  index = lua_absindex(L, index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (is_listed(L, -2, keys)) continue;
    char known[256] = "";
    for (const char *const *key = keys; *key; key++)
      snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", key == keys ? "" : ", ",
               *key);
    bind_argument_error(L, index, "unknown option '%.60s'; the options are %s",
                        luaL_tolstring(L, -2, NULL), known);
  }
  return true;
}
