// Arrays to and from nested Lua tables. A table's __len and __index are honoured, so a script may
// run during a walk, and may answer differently in the next.
#include "bind/arrays/nested.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "runtime/transfer.h"

typedef struct {
  lua_State *L;
  const State *state;
  Shape shape;
  int64_t path[MAX_AXES];
  DType dtype;
  bool truncates;
  char *next; // where the next element goes; NULL while the walk only finds the dtype
} Walk;

// " at [2][3]", or nothing for the outermost value.
static ShapeText path_text(const Walk *walk, int depth) {
  ShapeText path = {""};
  size_t used = 0;
  for (int axis = 0; axis < depth && used < sizeof path.text; axis++)
    used += (size_t)snprintf(path.text + used, sizeof path.text - used, "%s[%" PRId64 "]",
                             axis ? "" : " at ", walk->path[axis]);
  return path;
}

static _Noreturn void refuse_value(const Walk *walk, int depth) {
  lua_State *L = walk->L;
  ShapeText path = path_text(walk, depth);
  if (test_array(L, walk->state, -1))
    bind_error(L, "the table holds an array%s; join arrays with gpu.stack or gpu.concat",
               path.text);
  int type = lua_type(L, -1);
  if (type != LUA_TTABLE && !test_scalar(L, -1, &(Scalar){0}))
    bind_error(L, "the table holds %s%s%s; arrays hold only numbers and booleans",
               type == LUA_TNIL ? "" : "a ", lua_typename(L, type), path.text);
  bind_error(L, "the table is ragged: it has a %s%s, but its first entries give it the shape %s",
             lua_typename(L, type), path.text, shape_text(&walk->shape).text);
}

static void visit_value(Walk *walk) {
  Scalar value;
  if (!test_scalar(walk->L, -1, &value)) refuse_value(walk, walk->shape.ndim);
  if (!walk->next) {
    static const DType OF_KIND[] = {BOOL, INT64, FLOAT64, COMPLEX128};
    walk->dtype = dtype_promote(walk->dtype, OF_KIND[value.kind]);
    return;
  }
  if (walk->truncates) value = scalar_truncate(value, walk->dtype);
  if (scalar_store(value, walk->dtype, walk->next) != OK)
    bind_error(walk->L, "bad value%s (%s)", path_text(walk, walk->shape.ndim).text,
               failure_message());
  walk->next += dtype_size(walk->dtype);
}

// The length of the table on top of the stack, and whether its __len gave that. A class may use
// __len for something else, such as a vector's magnitude, so only an integer counts beside items.
static int64_t table_length(lua_State *L, bool *is_claimed) {
  int64_t length = (int64_t)lua_rawlen(L, -1);
  *is_claimed = luaL_getmetafield(L, -1, "__len") != LUA_TNIL;
  if (!*is_claimed) return length;
  lua_len(L, -2);
  if ((length == 0 || lua_isinteger(L, -1)) && (!test_integer(L, -1, &length) || length < 0))
    bind_error(L, "a table's __len must give an integer of 0 or more");
  lua_pop(L, 2);
  return length;
}

// Visits the value on top of the stack, and pops it.
static void visit(Walk *walk, int depth) {
  lua_State *L = walk->L;
  if (depth == walk->shape.ndim) {
    visit_value(walk);
    lua_pop(L, 1);
    return;
  }
  if (!lua_istable(L, -1)) refuse_value(walk, depth);
  bool is_claimed;
  int64_t length = table_length(L, &is_claimed);
  if (length != walk->shape.lengths[depth])
    bind_error(L,
               "the table is ragged: the row%s has length %" PRId64 " and the first has %" PRId64
               "; give rows equal lengths",
               path_text(walk, depth).text, length, walk->shape.lengths[depth]);
  if (length == 0 && !is_claimed && (lua_pushnil(L), lua_next(L, -2)))
    bind_error(L, "the table%s is not a sequence; number its values from 1",
               path_text(walk, depth).text);
  for (int64_t position = 1; position <= length; position++) {
    walk->path[depth] = position;
    lua_geti(L, -1, position);
    visit(walk, depth + 1);
  }
  lua_pop(L, 1);
}

// The shape that the first entry at each depth implies.
static Shape leading_shape(lua_State *L, int index) {
  Shape shape = {0};
  int top = lua_gettop(L);
  for (lua_pushvalue(L, index); lua_istable(L, -1); lua_geti(L, -1, 1)) {
    if (shape.ndim == MAX_AXES)
      bind_error(L, "the table is nested more than %d deep, or contains itself; flatten it",
                 MAX_AXES);
    bool is_claimed;
    shape.lengths[shape.ndim] = table_length(L, &is_claimed);
    if (shape.lengths[shape.ndim++] == 0) break;
  }
  lua_settop(L, top);
  if (shape_check(&shape) != OK) bind_error(L, "%s", failure_message());
  return shape;
}

// How many values or empty rows the nested tables of this shape hold.
static int64_t leaf_count(const Shape *shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape->ndim && shape->lengths[axis]; axis++)
    count *= shape->lengths[axis];
  return count;
}

static Array *push_converted(lua_State *L, State *state, int index, Context *context,
                             const DType *dtype_or_null, bool truncates) {
  index = lua_absindex(L, index);
  luaL_checkstack(L, MAX_AXES + LUA_MINSTACK, NULL);
  Walk walk = {.L = L, .state = state, .shape = leading_shape(L, index), .truncates = truncates};
  Array *out = push_array(L, state);
  // Allocating before any walk quickly refuses tables that share rows to claim a vast shape.
  int widest = dtype_size(dtype_or_null ? *dtype_or_null : COMPLEX128);
  char *elements = bind_scratch(L, state, (size_t)(leaf_count(&walk.shape) * widest));
  if (dtype_or_null) {
    walk.dtype = *dtype_or_null;
  } else {
    walk.dtype = shape_size(&walk.shape) ? BOOL : FLOAT64;
    lua_pushvalue(L, index);
    visit(&walk, 0);
  }
  walk.next = elements;
  lua_pushvalue(L, index);
  visit(&walk, 0);
  BIND_TRY(L, state, array_upload(context, walk.dtype, &walk.shape, elements, out));
  lua_pop(L, 1);
  return out;
}

Array *push_table_as_array(lua_State *L, State *state, int index, Context *context, DType dtype) {
  return push_converted(L, state, index, context, &dtype, false);
}

Array *push_table_cast(lua_State *L, State *state, int index, const DType *dtype_or_null) {
  return push_converted(L, state, index, bind_context(L, state), dtype_or_null, true);
}

// Returns the element after the last that it pushed.
static const char *push_rows(lua_State *L, const Array *array, int axis, const char *next) {
  if (axis == array->shape.ndim) {
    push_scalar(L, scalar_load(array->dtype, next));
    return next + dtype_size(array->dtype);
  }
  int length = (int)array->shape.lengths[axis];
  lua_createtable(L, length, 0);
  for (int position = 0; position < length; position++) {
    next = push_rows(L, array, axis + 1, next);
    lua_rawseti(L, -2, position + 1);
  }
  return next;
}

void push_array_as_table(lua_State *L, State *state, const Array *array) {
  if (leaf_count(&array->shape) > INT_MAX)
    bind_error(L, "an array of shape %s is too large for tables (at most %d values); slice it",
               shape_text(&array->shape).text, INT_MAX);
  luaL_checkstack(L, MAX_AXES + LUA_MINSTACK, NULL);
  lua_pushnil(L); // the result's slot, below the scratch memory
  char *elements = bind_scratch(L, state, (size_t)(array_size(array) * dtype_size(array->dtype)));
  BIND_TRY(L, state, array_read(array, elements));
  push_rows(L, array, 0, elements);
  lua_replace(L, -3);
  lua_pop(L, 1);
}
