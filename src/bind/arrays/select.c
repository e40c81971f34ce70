// The methods findall, gather, scatter and histogram.
#include <string.h>

#include "bind/arrays/nested.h"
#include "ops/reduce/histogram.h"
#include "ops/select/gather.h"
#include "ops/select/mask.h"

static int call_findall(lua_State *L) {
  State *state = bind_enter(L);
  const Array *mask = check_array(L, state, 1);
  refuse_extra(L, 1, "give only the mask");
  Array *out = push_array(L, state);
  BIND_TRY(L, state, findall(mask, out));
  return 1;
}

// Argument 2, for the array at 1: an array, or a table that this uploads.
static Positions check_positions(lua_State *L, State *state) {
  Context *context = array_context(check_array(L, state, 1));
  const Array *list = lua_istable(L, 2) ? push_table_as_array(L, state, 2, context, INT64)
                                        : check_array(L, state, 2);
  if (list->shape.ndim != 1 && list->shape.ndim != 2)
    bind_argument_error(L, 2,
                        "a vector or matrix of positions expected, got shape %s; a[indices] takes "
                        "any shape",
                        shape_text(&list->shape).text);
  return (Positions){.array = list, .in_rows = list->shape.ndim == 2};
}

static int call_gather(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_extra(L, 2, "for a later axis, index as in a[{ {}, positions }]");
  Positions positions = check_positions(L, state);
  Array *out = push_array(L, state);
  bind_mark_site(L, state);
  BIND_TRY(L, state, gather(array, positions, out));
  return 1;
}

static ScatterMode opt_mode(lua_State *L, int index) {
  if (lua_isnoneornil(L, index)) return SCATTER_REPLACE;
  const char *mode = check_string(L, index);
  if (strcmp(mode, "add") == 0) return SCATTER_ADD;
  if (strcmp(mode, "max") == 0) return SCATTER_MAX;
  if (strcmp(mode, "min") == 0) return SCATTER_MIN;
  bind_argument_error(
      L, index, "unknown mode '%.40s'; give \"add\", \"max\" or \"min\", or none to replace", mode);
}

static int call_scatter(lua_State *L) {
  State *state = bind_enter(L);
  const Array *target = check_array(L, state, 1);
  refuse_extra(L, 4, "for a later axis, index as in a[{ {}, positions }]");
  ScatterMode mode = opt_mode(L, 4);
  lua_settop(L, 3);
  Operand source = {0};
  if (lua_istable(L, 3))
    source.array = push_table_as_array(L, state, 3, array_context(target), target->dtype);
  else
    source = check_operand(L, state, 3);
  Positions positions = check_positions(L, state);
  bind_mark_site(L, state);
  if (target->buffer) bind_before_write(L, state, target);
  BIND_TRY(L, state, scatter(target, positions, source, mode));
  lua_pushvalue(L, 1);
  return 1;
}

// What it returns is anchored on the stack.
static const Array *opt_weights(lua_State *L, State *state, int index) {
  static const char *const KEYS[] = {"weights", NULL};
  if (test_array(L, state, index))
    bind_argument_error(L, index,
                        "options expected; write {weights = w}, or use scatter with \"add\"");
  if (!check_options(L, index, KEYS) || lua_getfield(L, index, "weights") == LUA_TNIL) return NULL;
  if (lua_istable(L, -1))
    return push_table_as_array(L, state, -1, array_context(check_array(L, state, 1)), FLOAT64);
  const Array *weights = test_array(L, state, -1);
  if (!weights)
    bind_argument_error(L, index, "option 'weights': array expected, got %s", luaL_typename(L, -1));
  return weights;
}

static int call_histogram(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_extra(L, 5, "give options in one table");
  lua_settop(L, 5);
  if (lua_istable(L, 3) && lua_isnil(L, 4) && lua_isnil(L, 5)) lua_rotate(L, 3, 2);
  const Array *weights = opt_weights(L, state, 5);
  int64_t bins = check_integer(L, 2);
  double low, high;
  if (lua_isnoneornil(L, 3) && lua_isnoneornil(L, 4)) {
    BIND_TRY(L, state, histogram_range(array, &low, &high));
  } else {
    low = check_number(L, 3);
    high = check_number(L, 4);
  }
  Array *out = push_array(L, state);
  BIND_TRY(L, state, histogram(array, weights, bins, low, high, out));
  return 1;
}

void open_select(lua_State *L, State *state) {
  static const luaL_Reg METHODS[] = {{"findall", call_findall},
                                     {"gather", call_gather},
                                     {"scatter", call_scatter},
                                     {"histogram", call_histogram},
                                     {NULL, NULL}};
  bind_register(L, state->methods, METHODS);
}
