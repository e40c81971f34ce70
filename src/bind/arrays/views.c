// The array methods that give another layout over the same elements.
#include "bind/arrays/views.h"

#include <inttypes.h>

#include "array/view.h"
#include "bind/arrays/axes.h"
#include "fuse/expression.h"

void push_view(lua_State *L, State *state, const Array *base, const Array *layout) {
  Array *out = push_array(L, state);
  if (!base->buffer) BIND_TRY(L, state, array_check(base));
  *out = array_share(layout);
}

static void push_reshaped(lua_State *L, State *state, const Array *array, const Shape *shape) {
  Array view = *array;
  if (view_reshape(&view, shape)) {
    push_view(L, state, array, &view);
    return;
  }
  Array *copy = push_array(L, state);
  BIND_TRY(L, state, convert(array, array->dtype, copy));
  view_reshape(copy, shape);
  copy->readonly = "a reshape that had to copy";
}

// Otherwise reshape(-1, 3) would quietly flatten.
static void refuse_loose_lengths(lua_State *L) {
  if (!lua_isnoneornil(L, 3))
    bind_argument_error(L, 3, "a shape is one value; put its lengths in a table");
}

static int reshape(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_loose_lengths(L);
  Shape shape = check_lengths(L, 2);
  BIND_TRY(L, state, reshape_resolve(array, &shape));
  push_reshaped(L, state, array, &shape);
  return 1;
}

static int flatten(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_extra(L, 1, "use reshape to keep some axes");
  push_reshaped(L, state, array, &(Shape){1, {array_size(array)}});
  return 1;
}

static int broadcast(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_loose_lengths(L);
  Shape shape = check_shape(L, 2);
  Array view = *array;
  BIND_TRY(L, state, view_broadcast(&view, &shape));
  push_view(L, state, array, &view);
  return 1;
}

// Kernels rely on each bool being 0 or 1, so other bytes must never get behind one: a view of
// bools as numbers is read-only, and numbers become bools only by conversion.
static int reinterpret(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  DType dtype = check_dtype(L, 2);
  bool to_bool = dtype == BOOL && array->dtype != BOOL;
  Array view = *array;
  BIND_TRY(L, state, view_reinterpret(&view, to_bool ? UINT8 : dtype));
  if (array->dtype == BOOL && dtype != BOOL) view.readonly = "a reinterpreted bool array";
  push_view(L, state, array, &view);
  if (!to_bool) return 1;
  Array *bytes = lua_touserdata(L, -1), *truths = push_array(L, state);
  BIND_TRY(L, state, convert(bytes, BOOL, truths));
  array_release(bytes);
  truths->readonly = "bytes reinterpreted as bool";
  return 1;
}

static int transpose(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  Array view = *array;
  if (lua_isnoneornil(L, 2)) {
    view_reverse_axes(&view);
  } else {
    int order[MAX_AXES], ndim = view.shape.ndim, count = check_axis_list(L, 2, 2, ndim, order);
    if (count != ndim) bind_argument_error(L, 2, "all %d axes expected, got %d", ndim, count);
    view_permute(&view, order);
  }
  push_view(L, state, array, &view);
  return 1;
}

static int squeeze(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_extra(L, 2, "put several axes in a table");
  unwrap_option(L, 2, "axis");
  unsigned named = lua_isnoneornil(L, 2) ? 0 : check_axis_set(L, 2, 2, array->shape.ndim);
  Array view = *array;
  for (int axis = view.shape.ndim - 1; axis >= 0; axis--) {
    int64_t length = view.shape.lengths[axis];
    if (lua_isnoneornil(L, 2) ? length != 1 : !(named & 1u << axis)) continue;
    if (length != 1)
      bind_argument_error(L, 2, "axis %d has length %" PRId64 "; only a length of 1 can go",
                          axis + 1, length);
    view_fix(&view, axis, 0);
  }
  push_view(L, state, array, &view);
  return 1;
}

static int unsqueeze(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_extra(L, 2, "add one axis at a time");
  unwrap_option(L, 2, "axis");
  int axis = check_axis(L, 2, 2, array->shape.ndim + 1);
  Array view = *array;
  BIND_TRY(L, state, view_insert_axis(&view, axis));
  push_view(L, state, array, &view);
  return 1;
}

static int flip(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_extra(L, 2, "put several axes in a table");
  unwrap_option(L, 2, "axis");
  unsigned axes = lua_isnoneornil(L, 2) ? ~0u : check_axis_set(L, 2, 2, array->shape.ndim);
  Array view = *array;
  for (int axis = 0; axis < view.shape.ndim; axis++)
    if (axes & 1u << axis) view_flip(&view, axis);
  push_view(L, state, array, &view);
  return 1;
}

static int split(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  if (!lua_istable(L, 2)) bind_type_error(L, 2, "table of lengths");
  if (array->shape.ndim == 0) bind_argument_error(L, 1, "it has no axes to split");
  unwrap_option(L, 3, "axis");
  int axis = lua_isnoneornil(L, 3) ? 0 : check_axis(L, 3, 3, array->shape.ndim);
  int64_t total = array->shape.lengths[axis], used = 0, length = 0;
  lua_newtable(L);
  for (int64_t part = 1, parts = (int64_t)lua_rawlen(L, 2); part <= parts; part++) {
    lua_rawgeti(L, 2, part);
    if (!test_integer(L, -1, &length) || length < 0)
      bind_argument_error(L, 2, "entry %" PRId64 " is not a length; use integers from 0", part);
    lua_pop(L, 1);
    if (length > total - used)
      bind_argument_error(L, 2, "the lengths add up to more than axis %d's %" PRId64, axis + 1,
                          total);
    Array view = *array;
    view_range(&view, axis, used, length, 1);
    push_view(L, state, array, &view);
    lua_rawseti(L, -2, part);
    used += length;
  }
  if (used != total)
    bind_argument_error(L, 2, "the lengths add up to %" PRId64 ", not to axis %d's %" PRId64, used,
                        axis + 1, total);
  return 1;
}

void open_views(lua_State *L, State *state) {
  static const luaL_Reg methods[] = {
      {"reshape", reshape},     {"flatten", flatten},
      {"broadcast", broadcast}, {"reinterpret", reinterpret},
      {"transpose", transpose}, {"squeeze", squeeze},
      {"unsqueeze", unsqueeze}, {"flip", flip},
      {"split", split},         {NULL, NULL},
  };
  bind_register(L, state->methods, methods);
  open_rearrange(L, state);
  open_evaluate(L, state);
}
