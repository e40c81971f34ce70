// What the functions in lua/gpulua/functions need from C. Those check the script's arguments.
#include "array/view.h"
#include "bind/arrays/axes.h"
#include "bind/arrays/views.h"
#include "ops/convolve/correlate.h"
#include "ops/select/select.h"
#include "ops/sort/rank.h"
#include "ops/sort/search.h"

// The readers of arguments return what they read, or nil and the reason.
static int return_reason(lua_State *L) {
  lua_pushnil(L);
  lua_pushstring(L, failure_message());
  return 2;
}

// core.read_axis(value, ndim): counted from 1.
static int call_read_axis(lua_State *L) {
  int axis;
  if (read_axis(L, 1, (int)check_integer(L, 2), &axis) != OK) return return_reason(L);
  lua_pushinteger(L, axis + 1);
  return 1;
}

// core.read_axes(list, ndim), for an array's ndim.
static int call_read_axes(lua_State *L) {
  int axes[MAX_AXES], count;
  if (read_axis_list(L, 1, (int)check_integer(L, 2), axes, &count) != OK) return return_reason(L);
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_pushinteger(L, axes[i] + 1);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

// core.read_dtype(name)
static int read_dtype(lua_State *L) {
  DType dtype;
  if (dtype_parse(check_string(L, 1), &dtype) != OK) return return_reason(L);
  lua_pushstring(L, dtype_name(dtype));
  return 1;
}

// core.rank_first(matrix, count, descending): values, then positions.
static int call_rank_first(lua_State *L) {
  State *state = bind_enter(L);
  const Array *matrix = check_array(L, state, 1);
  int64_t count = check_integer(L, 2);
  bool descending = lua_toboolean(L, 3);
  Array *values = push_array(L, state), *positions = push_array(L, state);
  BIND_TRY(L, state, rank_first(matrix, count, descending, values, positions));
  return 2;
}

// core.rank_find(matrix, ranks)
static int call_rank_find(lua_State *L) {
  State *state = bind_enter(L);
  const Array *matrix = check_array(L, state, 1), *ranks = check_array(L, state, 2);
  Array *values = push_array(L, state);
  BIND_TRY(L, state, rank_find(matrix, ranks, values));
  return 1;
}

// core.search_sorted(sorted, values, after_equals)
static int call_search_sorted(lua_State *L) {
  State *state = bind_enter(L);
  const Array *sorted = check_array(L, state, 1), *values = check_array(L, state, 2);
  bool after_equals = lua_toboolean(L, 3);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, search_sorted(sorted, values, after_equals, out));
  return 1;
}

// core.correlate(array, weights, shape, before, edge, constant)
static int call_correlate(lua_State *L) {
  static const char *const EDGES[] = {"constant", "edge", "reflect", "symmetric", "wrap", NULL};
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1), *weights = check_array(L, state, 2);
  Correlation request = {check_shape(L, 3), .edge = (EdgeMode)luaL_checkoption(L, 5, NULL, EDGES),
                         .constant = check_operand(L, state, 6).scalar};
  Shape before = check_lengths(L, 4);
  for (int axis = 0; axis < before.ndim; axis++) request.before[axis] = before.lengths[axis];
  Array *out = push_array(L, state);
  BIND_TRY(L, state, correlate(array, weights, &request, out));
  return 1;
}

// core.take(array, positions, axis, along): unlike array[positions], always a writable array.
static int take(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  Positions positions = {check_array(L, state, 2), check_axis(L, 3, 3, array->shape.ndim),
                         .along = lua_toboolean(L, 4)};
  Array *out = push_array(L, state);
  bind_mark_site(L, state);
  BIND_TRY(L, state, gather(array, positions, out));
  return 1;
}

// core.compact(array, mask): the same for array[mask].
static int compact(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1), *mask = check_array(L, state, 2);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, select_read(array, (Positions){.array = mask}, out));
  out->readonly = NULL;
  return 1;
}

// core.diagonal(array, axis, later axis, offset)
static int diagonal(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  int first = check_axis(L, 2, 2, array->shape.ndim),
      second = check_axis(L, 3, 3, array->shape.ndim);
  if (first == second) bind_argument_error(L, 3, "a diagonal crosses two axes");
  Array view = *array;
  view_diagonal(&view, first, second, check_integer(L, 4));
  push_view(L, state, array, &view);
  return 1;
}

// core.windows(array, axis, length)
static int windows(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  int axis = check_axis(L, 2, 2, array->shape.ndim);
  int64_t length = check_integer(L, 3);
  Array view = *array;
  BIND_TRY(L, state, view_windows(&view, axis, length));
  push_view(L, state, array, &view);
  return 1;
}

static int is_capturing(lua_State *L) {
  lua_pushboolean(L, bind_enter_to_look(L)->runtime->capture != 0);
  return 1;
}

void open_functions(lua_State *L, State *state) {
  static const luaL_Reg core[] = {{"read_axis", call_read_axis},
                                  {"read_axes", call_read_axes},
                                  {"read_dtype", read_dtype},
                                  {"rank_first", call_rank_first},
                                  {"rank_find", call_rank_find},
                                  {"search_sorted", call_search_sorted},
                                  {"correlate", call_correlate},
                                  {"take", take},
                                  {"compact", compact},
                                  {"diagonal", diagonal},
                                  {"windows", windows},
                                  {"is_capturing", is_capturing},
                                  {NULL, NULL}};
  bind_register(L, state->core, core);
}
