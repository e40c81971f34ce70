// The functions that make arrays from Lua values.
#include <inttypes.h>

#include "array/view.h"
#include "bind/arrays/axes.h"
#include "bind/arrays/complex.h"
#include "bind/arrays/nested.h"
#include "fuse/assign.h"
#include "fuse/expression.h"
#include "ops/ramp/ramp.h"
#include "runtime/transfer.h"

static int array_from(lua_State *L) {
  State *state = bind_enter(L);
  refuse_device(L, 2);
  if (test_array(L, state, 1)) {
    const Array *source = check_array(L, state, 1);
    DType dtype = opt_dtype(L, 2, source->dtype);
    Array *out = push_array(L, state);
    BIND_TRY(L, state, convert(source, dtype, out));
    return 1;
  }
  Scalar value;
  if (!lua_istable(L, 1) && !test_scalar(L, 1, &value))
    bind_type_error(L, 1, "table, number, boolean or array");
  DType dtype = opt_dtype(L, 2, FLOAT64);
  push_table_cast(L, state, 1, lua_isnoneornil(L, 2) ? NULL : &dtype);
  return 1;
}

// Zero or one, of the kind that the dtype takes.
static Scalar unit(DType dtype, bool one) {
  return (Scalar){.kind = dtype == BOOL ? SCALAR_BOOL : SCALAR_INTEGER, .integer = one};
}

static Array *push_full(lua_State *L, State *state, DType dtype, const Shape *shape, Scalar value) {
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, array_full(context, dtype, shape, value, out));
  return out;
}

// The dtype after a shape, where a number is most likely a second length.
static DType check_dtype_after_shape(lua_State *L) {
  if (lua_type(L, 2) == LUA_TNUMBER)
    bind_argument_error(L, 2, "dtype expected, got number; put a shape's lengths in a table");
  refuse_device(L, 2);
  return opt_dtype(L, 2, FLOAT32);
}

static int zeros_or_ones(lua_State *L, bool one) {
  State *state = bind_enter(L);
  Shape shape = check_shape(L, 1);
  DType dtype = check_dtype_after_shape(L);
  push_full(L, state, dtype, &shape, unit(dtype, one));
  return 1;
}

static int zeros(lua_State *L) { return zeros_or_ones(L, false); }
static int ones(lua_State *L) { return zeros_or_ones(L, true); }

static int empty(lua_State *L) {
  State *state = bind_enter(L);
  Shape shape = check_shape(L, 1);
  DType dtype = check_dtype_after_shape(L);
  if (dtype == BOOL) return zeros(L); // kernels rely on each bool being 0 or 1
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, array_create(context, dtype, &shape, out));
  return 1;
}

static int full(lua_State *L) {
  State *state = bind_enter(L);
  Shape shape = check_shape(L, 1);
  Scalar value;
  if (!test_scalar(L, 2, &value)) bind_type_error(L, 2, "number or boolean");
  DType dtype = opt_dtype(L, 3,
                          value.kind == SCALAR_BOOL      ? BOOL
                          : value.kind == SCALAR_COMPLEX ? COMPLEX64
                                                         : FLOAT32);
  refuse_device(L, 3);
  push_full(L, state, dtype, &shape, scalar_truncate(value, dtype));
  return 1;
}

static DType check_dtype_or_options(lua_State *L, int index, const char *const keys[],
                                    DType dtype) {
  if (!lua_istable(L, index)) return opt_dtype(L, index, dtype);
  check_options(L, index, keys);
  read_dtype_option(L, index, &dtype);
  return dtype;
}

static int eye(lua_State *L) {
  static const char *const KEYS[] = {"dtype", "k", NULL};
  State *state = bind_enter(L);
  refuse_device(L, 2);
  lua_settop(L, 2);
  Shape shape = check_lengths(L, 1);
  if (shape.ndim == 1 && !lua_istable(L, 1)) shape.lengths[shape.ndim++] = shape.lengths[0];
  if (shape.ndim != 2) bind_argument_error(L, 1, "a side or {rows, columns} expected");
  if (lua_type(L, 2) == LUA_TNUMBER)
    bind_argument_error(L, 2, "dtype expected, got number; give a shape as {rows, columns}");
  DType dtype = check_dtype_or_options(L, 2, KEYS, FLOAT32);
  int64_t offset = 0;
  if (lua_istable(L, 2) && push_typed_option(L, 2, "k", LUA_TNUMBER) &&
      !test_integer(L, -1, &offset))
    bind_argument_error(L, 2, "option 'k': integer expected, got %.14g", lua_tonumber(L, -1));
  BIND_TRY(L, state, shape_check(&shape));
  Array diagonal = *push_full(L, state, dtype, &shape, unit(dtype, false));
  view_diagonal(&diagonal, 0, 1, offset);
  BIND_TRY(L, state, assign(&diagonal, (Operand){.scalar = unit(dtype, true)}));
  return 1;
}

static Scalar check_numeric(lua_State *L, int index) {
  return lua_isinteger(L, index) ? scalar_integer(lua_tointeger(L, index))
                                 : scalar_float(check_number(L, index));
}

static int range(lua_State *L) {
  State *state = bind_enter(L);
  Scalar first = check_numeric(L, 1), last = check_numeric(L, 2), step = scalar_integer(1);
  unwrap_option(L, 3, "dtype");
  int dtype_index = lua_type(L, 3) == LUA_TSTRING && lua_isnoneornil(L, 4) ? 3 : 4;
  if (dtype_index == 4 && !lua_isnoneornil(L, 3)) step = check_numeric(L, 3);
  bool whole = first.kind == SCALAR_INTEGER && step.kind == SCALAR_INTEGER;
  DType dtype = opt_dtype(L, dtype_index, whole ? INT64 : FLOAT64);
  refuse_device(L, 4);
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, ramp_range(context, dtype, first, last, step, out));
  return 1;
}

static Scalar check_end(lua_State *L, int index) {
  Scalar end;
  return test_complex(L, index, &end) ? end : scalar_float(check_number(L, index));
}

static Status complex_linspace(Context *context, DType dtype, Scalar first, Scalar last,
                               int64_t count, bool has_last, Array *out) {
  if (!dtype_is_complex(dtype))
    return fail("complex ends need a complex dtype, not %s", dtype_name(dtype));
  Array re = {0}, im = {0};
  DType part = dtype_real(dtype);
  Status status = ramp_linspace(context, part, first.real, last.real, count, has_last, &re);
  if (status == OK)
    status = ramp_linspace(context, part, first.imaginary, last.imaginary, count, has_last, &im);
  Operand parts[] = {{.array = &re}, {.array = &im}};
  if (status == OK) status = elementwise(context->runtime, OP_COMPLEX, parts, out);
  array_release(&re);
  array_release(&im);
  return status;
}

static int linspace(lua_State *L) {
  State *state = bind_enter(L);
  Scalar first = check_end(L, 1), last = check_end(L, 2);
  bool is_complex = first.kind == SCALAR_COMPLEX || last.kind == SCALAR_COMPLEX;
  int64_t count = check_integer(L, 3);
  static const char *const KEYS[] = {"dtype", "endpoint", NULL};
  refuse_device(L, 4);
  lua_settop(L, 4);
  DType dtype = check_dtype_or_options(L, 4, KEYS, is_complex ? COMPLEX64 : FLOAT32);
  bool has_last = !lua_istable(L, 4) || !push_typed_option(L, 4, "endpoint", LUA_TBOOLEAN) ||
                  lua_toboolean(L, -1);
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  BIND_TRY(L, state,
           is_complex ? complex_linspace(context, dtype, first, last, count, has_last, out)
                      : ramp_linspace(context, dtype, first.real, last.real, count, has_last, out));
  return 1;
}

// The bytes with each made 0 or 1, which kernels rely on for bools.
static const char *as_truths(lua_State *L, State *state, const char *bytes, size_t count) {
  char *truths = bind_scratch(L, state, count);
  for (size_t i = 0; i < count; i++) truths[i] = (char)(bytes[i] != 0);
  return truths;
}

static int frombytes(lua_State *L) {
  State *state = bind_enter(L);
  if (lua_type(L, 1) != LUA_TSTRING) bind_type_error(L, 1, "string");
  size_t count;
  const char *bytes = lua_tolstring(L, 1, &count);
  DType dtype = check_dtype(L, 2);
  int64_t size = dtype_size(dtype);
  if ((int64_t)count % size != 0)
    bind_argument_error(L, 1, "%zu bytes is not a whole number of %s elements", count,
                        dtype_name(dtype));
  Shape shape = lua_isnoneornil(L, 3) ? (Shape){1, {(int64_t)count / size}} : check_shape(L, 3);
  if (shape_size(&shape) * size != (int64_t)count)
    bind_argument_error(L, 1, "%" PRId64 " bytes expected for %s %s, got %zu",
                        shape_size(&shape) * size, dtype_name(dtype), shape_text(&shape).text,
                        count);
  if (dtype == BOOL) bytes = as_truths(L, state, bytes, count);
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, array_upload(context, dtype, &shape, bytes, out));
  return 1;
}

// core.empty_beside(array, shape, dtype): a new array on that one's device, which the caller fills.
static int empty_beside(lua_State *L) {
  State *state = bind_enter(L);
  Context *context = array_context(check_array(L, state, 1));
  Shape shape = check_lengths(L, 2);
  BIND_TRY(L, state, shape_check(&shape));
  DType dtype = check_dtype(L, 3);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, array_create(context, dtype, &shape, out));
  return 1;
}

// core.promote(dtype, dtype): the dtype in which arrays of these two meet.
static int promote(lua_State *L) {
  lua_pushstring(L, dtype_name(dtype_promote(check_dtype(L, 1), check_dtype(L, 2))));
  return 1;
}

// As nil, NumPy's spelling would silently ask for the default dtype.
static int refuse_dtype_field(lua_State *L) {
  DType dtype;
  if (lua_type(L, 2) != LUA_TSTRING || dtype_parse(lua_tostring(L, 2), &dtype) != OK) return 0;
  bind_error(L, "gpu.%s does not exist; dtypes are strings, so write \"%s\"", dtype_name(dtype),
             dtype_name(dtype));
}

void open_creation(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {
      {"array", array_from},    {"zeros", zeros}, {"ones", ones},   {"empty", empty},
      {"full", full},           {"eye", eye},     {"range", range}, {"linspace", linspace},
      {"frombytes", frombytes}, {NULL, NULL},
  };
  static const luaL_Reg core[] = {
      {"empty_beside", empty_beside}, {"promote", promote}, {NULL, NULL}};
  bind_register(L, state->module, functions);
  bind_register(L, state->core, core);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  lua_createtable(L, 0, 1);
  bind_push_closure(L, refuse_dtype_field, 0);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
}
