// The array userdata: its metamethods, its properties, and the methods that copy or release it.
#include <inttypes.h>

#include "array/view.h"
#include "bind/arrays/indexing.h"
#include "bind/arrays/nested.h"
#include "bind/arrays/views.h"
#include "fuse/expression.h"
#include "fuse/waiting.h"
#include "runtime/runtime.h"
#include "runtime/transfer.h"

typedef enum { SHAPE, NDIM, SIZE, DTYPE, DEVICE, STRIDES, NBYTES, CONTIGUOUS, TRANSPOSE } Property;

static const char *const PROPERTY_NAMES[] = {
    "shape", "ndim", "size", "dtype", "device", "strides", "nbytes", "contiguous", "T", NULL,
};

static size_t byte_count(const Array *array) {
  return (size_t)(array_size(array) * dtype_size(array->dtype));
}

static void push_integers(lua_State *L, const int64_t values[], int count) {
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_pushinteger(L, values[i]);
    lua_rawseti(L, -2, i + 1);
  }
}

static void push_transpose(lua_State *L, State *state, const Array *array) {
  Array view = *array;
  view_reverse_axes(&view);
  push_view(L, state, array, &view);
}

static void push_property(lua_State *L, Property property) {
  State *state = bind_enter_to_look(L);
  const Array *array = check_array(L, state, 1);
  switch (property) {
  case SHAPE: push_integers(L, array->shape.lengths, array->shape.ndim); break;
  case NDIM: lua_pushinteger(L, array->shape.ndim); break;
  case SIZE: lua_pushinteger(L, array_size(array)); break;
  case DTYPE: lua_pushstring(L, dtype_name(array->dtype)); break;
  case DEVICE: lua_pushstring(L, array_context(array)->device->info.id); break;
  case STRIDES: push_integers(L, array->strides, array->shape.ndim); break;
  case NBYTES: lua_pushinteger(L, (lua_Integer)byte_count(array)); break;
  case CONTIGUOUS: lua_pushboolean(L, array_is_contiguous(array)); break;
  case TRANSPOSE: push_transpose(L, state, array); break;
  }
}

// Upvalue 2 holds the methods, and 3 each property's number. Finding a method checks nothing,
// since the method itself will.
static int array_index(lua_State *L) {
  int type = lua_type(L, 2);
  if (type != LUA_TSTRING) return index_read(L, type);
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(2)) != LUA_TNIL) return 1;
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(3)) != LUA_TNIL)
    push_property(L, (Property)lua_tointeger(L, -1));
  return 1;
}

static int array_newindex(lua_State *L) {
  if (lua_type(L, 2) != LUA_TSTRING) return index_write(L);
  bind_error(L, "cannot set the field '%.40s' of an array; only its elements can be written",
             lua_tostring(L, 2));
}

static int array_length(lua_State *L) {
  const Array *array = check_array(L, bind_enter_to_look(L), 1);
  if (array->shape.ndim == 0) bind_error(L, "an array with no axes has no length; use size");
  lua_pushinteger(L, array->shape.lengths[0]);
  return 1;
}

static int array_tostring(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = test_array(L, state, 1);
  if (!array) bind_type_error(L, 1, "array");
  if (array_check(array) != OK) { // debuggers print whatever they find, so this is no error
    lua_pushfstring(L, "%s array (%s)", dtype_name(array->dtype),
                    array->buffer ? "no longer usable" : "freed");
    return 1;
  }
  bind_require(L, state, "gpulua.text.array");
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  return 1;
}

// Also __close, which may run after the state has closed and taken every buffer with it.
static int array_free(lua_State *L) {
  const State *state = lua_touserdata(L, lua_upvalueindex(1));
  Array *array = test_array(L, state, 1);
  if (!array) bind_type_error(L, 1, "array");
  if (!state->runtime) return 0;
  // A pending sum would keep the memory that the script means to give back.
  if (array->buffer && !state->runtime->capture)
    (void)waiting_before_write(array->buffer, array, NULL);
  array_release(array);
  return 0;
}

static int push_converted(lua_State *L, State *state, const Array *array, DType dtype) {
  Array *out = push_array(L, state);
  BIND_TRY(L, state, convert(array, dtype, out));
  return 1;
}

static int copy(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  refuse_extra(L, 1, "use astype for another dtype, or to for another device");
  return push_converted(L, state, array, array->dtype);
}

static int astype(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  return push_converted(L, state, array, check_dtype(L, 2));
}

static int to_device(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  const char *id = check_string(L, 2);
  Context *context;
  BIND_TRY(L, state, runtime_context(state->runtime, id, &context));
  Array *out = push_array(L, state);
  BIND_TRY(L, state, array_move(array, context, out));
  return 1;
}

static int totable(lua_State *L) {
  State *state = bind_enter(L);
  push_array_as_table(L, state, check_array(L, state, 1));
  return 1;
}

static int tobytes(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  char *bytes = bind_scratch(L, state, byte_count(array));
  BIND_TRY(L, state, array_read(array, bytes));
  lua_pushlstring(L, bytes, byte_count(array));
  return 1;
}

static int item(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  if (array_size(array) != 1)
    bind_error(L, "item needs an array of one element, got shape %s; index it, or use totable",
               shape_text(&array->shape).text);
  Element element;
  BIND_TRY(L, state, array_read(array, &element));
  push_scalar(L, scalar_load(array->dtype, &element));
  return 1;
}

static int isarray(lua_State *L) {
  lua_pushboolean(L, test_array(L, bind_enter_to_look(L), 1) != NULL);
  return 1;
}

static void set_index_metamethod(lua_State *L, const State *state) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[CLASS_ARRAY].metatable);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->methods);
  lua_newtable(L);
  for (int property = 0; PROPERTY_NAMES[property]; property++) {
    lua_pushinteger(L, property);
    lua_setfield(L, -2, PROPERTY_NAMES[property]);
  }
  bind_push_closure(L, array_index, 2);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}

void open_array(lua_State *L, State *state) {
  static const luaL_Reg metamethods[] = {
      {"__newindex", array_newindex}, {"__pairs", bind_pairs}, {"__len", array_length},
      {"__tostring", array_tostring}, {"__close", array_free}, {NULL, NULL},
  };
  static const luaL_Reg methods[] = {
      {"free", array_free}, {"copy", copy}, {"astype", astype},   {"to", to_device},
      {"totable", totable}, {"item", item}, {"tobytes", tobytes}, {NULL, NULL},
  };
  static const luaL_Reg functions[] = {{"isarray", isarray}, {NULL, NULL}};
  bind_class(L, state, CLASS_ARRAY, "gpulua.array", NULL, metamethods, NULL);
  set_index_metamethod(L, state);
  bind_register(L, state->methods, methods);
  bind_register(L, state->module, functions);
}
