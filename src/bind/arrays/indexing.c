// Turns Lua's positions and ranges into elements and views, and reads or writes them. A mask or an
// index array is applied last, by ops/select/select.h, to the view that the other indices make.
#include "bind/arrays/indexing.h"

#include <inttypes.h>

#include "array/view.h"
#include "bind/arrays/nested.h"
#include "bind/arrays/peek.h"
#include "bind/arrays/views.h"
#include "fuse/assign.h"
#include "ops/select/select.h"
#include "runtime/transfer.h"

// What a key picks out of an array.
typedef struct {
  Array view;            // holds no reference; see bind/arrays/views.h
  const Array *selector; // a mask or an index array, anchored on the stack; or NULL
  int selector_axis;     // of the view
  bool in_rows;          // it holds the coordinates that several arrays gave, on its last axis
} Selection;

typedef struct {
  int64_t from, to, step;
} Range;

static _Noreturn void refuse_key(lua_State *L, int index, const char *expected) {
  if (lua_type(L, index) == LUA_TNUMBER)
    bind_error(L, "index %.14g is not an integer; round it, or divide with //",
               lua_tonumber(L, index));
  bind_error(L, "bad index (%s expected, got %s)", expected, luaL_typename(L, index));
}

static _Noreturn void refuse_position(lua_State *L, const Array *array, int axis, int64_t given) {
  bind_error(L, "index %" PRId64 " is out of range for axis %d of shape %s; %s", given, axis + 1,
             shape_text(&array->shape).text,
             array->shape.lengths[axis] ? "positions count from 1, or back from -1"
                                        : "that axis is empty");
}

static void need_axes(lua_State *L, const Array *array, int count) {
  if (count <= array->shape.ndim) return;
  if (array->shape.ndim == 0) bind_error(L, "this array has no axes; use item or assign");
  bind_error(L, "too many indices for shape %s; give at most %d", shape_text(&array->shape).text,
             array->shape.ndim);
}

// Returns the position counted from 0.
static inline int64_t check_position(lua_State *L, const Array *array, int axis, int64_t given) {
  int64_t length = array->shape.lengths[axis];
  int64_t position = given < 0 ? given + length : given - 1;
  if ((uint64_t)position >= (uint64_t)length) refuse_position(L, array, axis, given);
  return position;
}

// Narrows `view_axis` of the view, which is `axis` of the array, as a numeric for loop would run.
static inline void apply_range(lua_State *L, const Array *array, int axis, Range range, Array *view,
                               int view_axis) {
  if (range.step == 0) bind_error(L, "a range's step is 0; use a positive or a negative one");
  int64_t length = array->shape.lengths[axis], count = 0;
  int64_t from = range.from < 0 ? range.from + length + 1 : range.from;
  int64_t to = range.to < 0 ? range.to + length + 1 : range.to;
  bool forward = range.step > 0;
  if (forward ? from <= to : from >= to) {
    uint64_t distance = forward ? (uint64_t)to - (uint64_t)from : (uint64_t)from - (uint64_t)to;
    uint64_t stride = forward ? (uint64_t)range.step : -(uint64_t)range.step;
    uint64_t steps = stride == 1 ? distance : distance / stride;
    if (from < 1 || from > length) refuse_position(L, array, axis, range.from);
    if (steps * stride > (uint64_t)(forward ? length - from : from - 1))
      refuse_position(L, array, axis, range.to);
    count = (int64_t)steps + 1;
  }
  view_range(view, view_axis, count ? from - 1 : 0, count, range.step);
}

static Range whole_axis(int64_t step) {
  return step < 0 ? (Range){-1, 1, step} : (Range){1, -1, step};
}

static _Noreturn void refuse_range(lua_State *L) {
  bind_error(L, "a range is {from, to, step} and no more; to list positions, use gpu.array");
}

// Reads the table on top of the stack, and pops it. Counting its keys catches one such as
// `step = 2`.
static Range pop_any_range(lua_State *L) {
  int unread = 0, part = 0;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
    if (++unread > 3) refuse_range(L);
  int64_t parts[] = {1, -1, 1};
  bool has_end = false;
  for (; unread && part < 3; part++) {
    int type = lua_rawgeti(L, -1 - part, part + 1), is_exact = 0;
    if (type == LUA_TNIL) continue;
    if (type == LUA_TNUMBER) parts[part] = lua_tointegerx(L, -1, &is_exact);
    if (!is_exact) refuse_key(L, -1, "integer in a range");
    has_end |= part < 2;
    unread--;
  }
  if (unread) refuse_range(L);
  lua_pop(L, part + 1);
  return !has_end ? whole_axis(parts[2]) : (Range){parts[0], parts[1], parts[2]};
}

static inline Range pop_range(lua_State *L, const State *state) {
  int64_t parts[] = {1, -1, 1};
  if (!state->may_peek || peek_integers(lua_topointer(L, -1), parts, 3) < 0)
    return pop_any_range(L);
  lua_pop(L, 1);
  return (Range){parts[0], parts[1], parts[2]};
}

static int axes_covered(const Array *selector) {
  return selector->dtype == BOOL ? selector->shape.ndim : 1;
}

// The arrays of an index table, which are on top of the stack, and the view's axes that they cover.
typedef struct {
  int count, covered, axes[MAX_AXES];
} Selectors;

// Replaces them with one array of their coordinates.
static void combine_selectors(lua_State *L, const State *state, const Selectors *selectors,
                              Selection *selection) {
  for (int index = -selectors->count, axis = 0; index < 0; index++) {
    const Array *selector = test_array(L, state, index);
    if (selector->dtype == BOOL && selector->shape.ndim == 0)
      bind_error(L, "a mask with no axes cannot stand beside another array in an index");
    if (selector->dtype == BOOL &&
        select_check_mask(&selection->view, selectors->axes[axis], selector) != OK)
      bind_error(L, "%s", failure_message());
    axis += axes_covered(selector);
  }
  bind_require(L, state, "gpulua.functions.selecting");
  lua_getfield(L, -1, "coordinates");
  lua_remove(L, -2);
  lua_insert(L, -selectors->count - 1);
  lua_call(L, selectors->count, 1);
  selection->in_rows = true;
}

// The covered axes, and then the others.
static void bring_forward(Array *view, const Selectors *selectors) {
  int order[MAX_AXES];
  for (int axis = 0, taken = 0; axis < view->shape.ndim; axis++) {
    bool is_covered = taken < selectors->covered && selectors->axes[taken] == axis;
    order[is_covered ? taken++ : selectors->covered + axis - taken] = axis;
  }
  view_permute(view, order);
}

static void select_by_table(lua_State *L, const State *state, const Array *array,
                            Selection *selection) {
  lua_Unsigned count = lua_rawlen(L, 2);
  if (count == 0) refuse_proxy(L, 2);
  if (count == 0 && (lua_pushnil(L), lua_next(L, 2)))
    bind_error(L, "an index table lists one entry for each axis, from the first");
  Selectors selectors;
  selectors.count = selectors.covered = 0;
  int axis = 0, view_axis = 0;
  bool picked = false, range_since = false, apart = false;
  for (lua_Unsigned entry = 1; entry <= count; entry++) {
    int64_t given;
    if (lua_rawgeti(L, 2, (lua_Integer)entry) == LUA_TTABLE) {
      need_axes(L, array, axis + 1);
      apply_range(L, array, axis++, pop_range(L, state), &selection->view, view_axis++);
      range_since = picked;
      continue;
    }
    if (test_integer(L, -1, &given)) {
      need_axes(L, array, axis + 1);
      view_fix(&selection->view, view_axis, check_position(L, array, axis++, given));
      lua_pop(L, 1);
    } else {
      const Array *selector = test_array(L, state, -1);
      if (!selector) refuse_key(L, -1, "integer, range or array");
      int covered = axes_covered(selector);
      need_axes(L, array, axis += covered);
      if (selectors.count++ == 0) selection->selector_axis = view_axis;
      if (selectors.count > MAX_AXES) need_axes(L, array, selectors.count);
      while (covered--) selectors.axes[selectors.covered++] = view_axis++;
    }
    picked = true;
    apart |= range_since;
  }
  if (selectors.count == 0) return;
  if (selectors.count > 1) combine_selectors(L, state, &selectors, selection);
  selection->selector = test_array(L, state, -1);
  // As in NumPy, when a range parts an array from an integer or another, its axes come first.
  if (apart) {
    bring_forward(&selection->view, &selectors);
    selection->selector_axis = 0;
  }
}

// For the key at index 2.
static void select_by_key(lua_State *L, const State *state, const Array *array,
                          Selection *selection) {
  selection->view = *array;
  selection->selector = NULL;
  selection->in_rows = false;
  int64_t given;
  if (lua_istable(L, 2)) {
    select_by_table(L, state, array, selection);
  } else if (test_integer(L, 2, &given)) {
    need_axes(L, array, 1);
    view_fix(&selection->view, 0, check_position(L, array, 0, given));
  } else {
    if (!test_array(L, state, 2)) refuse_key(L, 2, "integer, table or array");
    lua_pushvalue(L, 2);
    selection->selector = test_array(L, state, -1);
    selection->selector_axis = 0;
    need_axes(L, array, axes_covered(selection->selector));
  }
}

static Positions selector_of(const Selection *selection) {
  return (Positions){.array = selection->selector,
                     .axis = selection->selector_axis,
                     .in_rows = selection->in_rows};
}

// A collection between attempts may free `base`, which is all that keeps a selection's view alive.
static Status read_selected(const Array *base, const Selection *selection, Array *out) {
  TRY(array_check(base));
  TRY(array_check(selection->selector));
  return select_read(&selection->view, selector_of(selection), out);
}

static Status write_selected(const Array *base, const Selection *selection, Operand source) {
  TRY(array_check_writable(base));
  if (source.array) TRY(array_check(source.array));
  if (!selection->selector) return assign(&selection->view, source);
  TRY(array_check(selection->selector));
  return select_write(&selection->view, selector_of(selection), source);
}

// In elements from the array's first.
static int64_t distance_to(const Array *array, const Array *view) {
  return (view->offset - array->offset) / dtype_size(array->dtype);
}

static void need_scalar_access(lua_State *L, const State *state) {
  if (!state->runtime->allow_scalar)
    bind_error(L, "element access is turned off by gpu.allowscalar(false); work on whole arrays, "
                  "or use totable, item or assign");
}

static int push_element(lua_State *L, State *state, const Array *array, int64_t offset) {
  need_scalar_access(L, state);
  Scalar value;
  BIND_TRY(L, state, element_read(array, offset, &value));
  push_scalar(L, value);
  return 1;
}

int index_read(lua_State *L, int type) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  int64_t given;
  if (type == LUA_TNUMBER && array->shape.ndim > 0 && test_integer(L, 2, &given)) {
    if (given == array->shape.lengths[0] + 1) { // where ipairs stops
      lua_pushnil(L);
      return 1;
    }
    if (array->shape.ndim == 1)
      return push_element(L, state, array, check_position(L, array, 0, given) * array->strides[0]);
  }
  Selection selection;
  select_by_key(L, state, array, &selection);
  if (selection.selector) {
    Array *out = push_array(L, state);
    bind_mark_site(L, state);
    BIND_TRY(L, state, read_selected(array, &selection, out));
    return out->shape.ndim ? 1 : push_element(L, state, out, 0);
  }
  if (selection.view.shape.ndim == 0)
    return push_element(L, state, array, distance_to(array, &selection.view));
  push_view(L, state, array, &selection.view);
  return 1;
}

// Writes the number, boolean, array or table at `index`.
static void write_value(lua_State *L, State *state, const Array *array, const Selection *selection,
                        int index) {
  Operand source = {.array = test_array(L, state, index)};
  if (lua_istable(L, index))
    source.array = push_table_as_array(L, state, index, array_context(array), array->dtype);
  else if (!source.array && !test_scalar(L, index, &source.scalar))
    bind_error(L, "cannot assign %s to an array; give a number, a boolean, a table or an array",
               luaL_typename(L, index));
  if (selection->selector) bind_mark_site(L, state);
  bind_before_write_at(L, state, array, selection->view.offset);
  BIND_TRY(L, state, write_selected(array, selection, source));
}

static int store_element(lua_State *L, State *state, const Array *array, int64_t offset,
                         Scalar value) {
  need_scalar_access(L, state);
  if (array->buffer->readers) bind_before_write(L, state, array);
  BIND_TRY(L, state, element_write(array, offset, value));
  return 0;
}

int index_write(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  Scalar value;
  int64_t given;
  bool is_scalar = !test_array(L, state, 3) && test_scalar(L, 3, &value);
  if (is_scalar && array->shape.ndim == 1 && test_integer(L, 2, &given))
    return store_element(L, state, array, check_position(L, array, 0, given) * array->strides[0],
                         value);
  lua_settop(L, 3);
  Selection selection;
  select_by_key(L, state, array, &selection);
  if (is_scalar && !selection.selector && selection.view.shape.ndim == 0)
    return store_element(L, state, array, distance_to(array, &selection.view), value);
  write_value(L, state, array, &selection, 3);
  return 0;
}

static int assign_all(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  write_value(L, state, array, &(Selection){.view = *array}, 2);
  // The slot stays in the caller's frame, where it would keep a dead temporary reading the array.
  lua_copy(L, 1, 2);
  lua_pushvalue(L, 1);
  return 1;
}

static int slice(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  bool has_step = !lua_isnoneornil(L, 4), has_to = !lua_isnoneornil(L, 3);
  Range range = whole_axis(has_step ? check_integer(L, 4) : 1);
  if (!has_step || has_to || !lua_isnil(L, 2)) {
    range.from = check_integer(L, 2);
    range.to = has_to ? check_integer(L, 3) : -1;
  }
  need_axes(L, array, 1);
  Array view = *array;
  apply_range(L, array, 0, range, &view, 0);
  push_view(L, state, array, &view);
  return 1;
}

static int allowscalar(lua_State *L) {
  Runtime *runtime = bind_enter(L)->runtime;
  if (!lua_isboolean(L, 1)) bind_type_error(L, 1, "boolean");
  lua_pushboolean(L, runtime->allow_scalar);
  runtime->allow_scalar = lua_toboolean(L, 1);
  return 1;
}

void open_indexing(lua_State *L, State *state) {
  static const luaL_Reg methods[] = {{"assign", assign_all}, {"slice", slice}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"allowscalar", allowscalar}, {NULL, NULL}};
  state->may_peek = peek_works(L);
  bind_register(L, state->methods, methods);
  bind_register(L, state->module, functions);
}
