// What lua/gpulua/functions/rearrange.lua builds concat, stack, roll and pad on, once it has
// checked their arguments.
#include "ops/rearrange/rearrange.h"
#include "array/view.h"
#include "bind/bind.h"

// core.pad(array, axis, before, length, mode, value)
static int call_pad(lua_State *L) {
  static const char *const MODES[] = {
      [PAD_CONSTANT] = "constant", [PAD_EDGE] = "edge",           [PAD_WRAP] = "wrap",
      [PAD_REFLECT] = "reflect",   [PAD_SYMMETRIC] = "symmetric", NULL};
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  int axis = check_axis(L, 2, 2, array->shape.ndim);
  int64_t before = check_integer(L, 3), length = check_integer(L, 4);
  enum PadMode mode = (enum PadMode)luaL_checkoption(L, 5, NULL, MODES);
  Scalar value = scalar_integer(0);
  if (!lua_isnoneornil(L, 6) && !test_scalar(L, 6, &value))
    bind_error(L, "cannot pad with %s; give a number or a boolean", luaL_typename(L, 6));
  Array *out = push_array(L, state);
  BIND_TRY(L, state, pad_axis(array, axis, before, length, mode, value, out));
  return 1;
}

// The parts are read afresh at each attempt, since a collection may free one.
static Status join_listed(lua_State *L, const State *state, Array parts[], size_t count, int axis,
                          bool stacks, Array *out) {
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    parts[i] = *check_array(L, state, -1);
    lua_pop(L, 1);
    if (stacks) TRY(view_insert_axis(&parts[i], axis));
  }
  return join(parts, count, axis, out);
}

// The position of the first part whose shape differs from the first's off `free_axis`, or 0.
static size_t find_misfit(lua_State *L, const State *state, size_t count, int free_axis) {
  Shape first;
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i);
    Shape shape = check_array(L, state, -1)->shape;
    lua_pop(L, 1);
    if (free_axis >= 0) shape.lengths[free_axis] = 0;
    if (i == 1) first = shape;
    if (!shape_equal(&shape, &first)) return i;
  }
  return 0;
}

// core.join(arrays, axis, stacks): the result, or nil and the position of an array that does not
// fit.
static int call_join(lua_State *L) {
  State *state = bind_enter(L);
  size_t count = lua_rawlen(L, 1);
  int axis = (int)check_integer(L, 2) - 1;
  bool stacks = lua_toboolean(L, 3);
  size_t misfit = find_misfit(L, state, count, stacks ? -1 : axis);
  if (misfit) {
    lua_pushnil(L);
    lua_pushinteger(L, (lua_Integer)misfit);
    return 2;
  }
  Array few[MOST_FUSED_PARTS];
  Array *parts = count <= MOST_FUSED_PARTS ? few : bind_scratch(L, state, count * sizeof *parts);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, join_listed(L, state, parts, count, axis, stacks, out));
  return 1;
}

void open_rearrange(lua_State *L, State *state) {
  static const luaL_Reg CORE[] = {{"pad", call_pad}, {"join", call_join}, {NULL, NULL}};
  bind_register(L, state->core, CORE);
}
