// The reduction methods, dot and norm. A result with no axes left is a Lua value.
#include "fuse/reduce.h"
#include "bind/arrays/axes.h"
#include "bind/arrays/list_math.h"
#include "fuse/expression.h"
#include "ops/linalg/matmul.h"
#include "runtime/transfer.h"

#include <inttypes.h>

static unsigned all_axes(int ndim) { return (1u << ndim) - 1; }

static void read_options(lua_State *L, int index, int ndim, bool takes_dtype,
                         ReduceRequest *request) {
  static const char *const KEYS[] = {"axis", "keepdims", NULL};
  static const char *const SPREAD_KEYS[] = {"axis", "keepdims", "ddof", NULL};
  static const char *const TOTAL_KEYS[] = {"axis", "keepdims", "dtype", NULL};
  bool is_spread = request->kind == REDUCE_VAR || request->kind == REDUCE_STD;
  if (lua_rawlen(L, index) > 0)
    bind_argument_error(L, index, "a list is no table of options; name axes as {axis = {1, 2}}");
  check_options(L, index, is_spread ? SPREAD_KEYS : takes_dtype ? TOTAL_KEYS : KEYS);
  if (lua_getfield(L, index, "axis") != LUA_TNIL)
    request->axes = check_axis_set(L, lua_gettop(L), index, ndim);
  request->keepdims = opt_flag(L, index, "keepdims");
  if (is_spread && push_typed_option(L, index, "ddof", LUA_TNUMBER))
    request->ddof = lua_tonumber(L, -1);
}

// The last argument: nothing, an axis, or a table of options.
static ReduceRequest check_request(lua_State *L, int index, Reduction kind, int ndim,
                                   bool takes_dtype) {
  ReduceRequest request = {.kind = kind, .axes = all_axes(ndim)};
  refuse_extra(L, index, "give options in one table, as in {axis = {1, 2}, keepdims = true}");
  switch (lua_type(L, index)) {
  case LUA_TNONE:
  case LUA_TNIL: break;
  case LUA_TNUMBER: request.axes = check_axis_set(L, index, index, ndim); break;
  case LUA_TTABLE: read_options(L, index, ndim, takes_dtype, &request); break;
  default: bind_type_error(L, index, "axis or table of options");
  }
  return request;
}

static bool leaves_no_axes(const ReduceRequest *request, int ndim) {
  return !request->keepdims && request->axes == all_axes(ndim);
}

// As in NumPy, the elements are converted first, and the result has that dtype too.
static int push_total_as(lua_State *L, State *state, const Array *array,
                         const ReduceRequest *request, DType dtype) {
  Array *terms = push_array(L, state), *total = push_array(L, state), *out = push_array(L, state);
  BIND_TRY(L, state, convert(array, dtype, terms));
  BIND_TRY(L, state, reduce(terms, request, total));
  array_release(terms);
  BIND_TRY(L, state, convert(total, dtype, out));
  array_release(total);
  if (!leaves_no_axes(request, array->shape.ndim)) return 1;
  Element element;
  BIND_TRY(L, state, array_read(out, &element));
  push_scalar(L, scalar_load(dtype, &element));
  return 1;
}

static int call_reduction(lua_State *L) {
  State *state = bind_enter(L);
  Reduction kind = (Reduction)lua_tointeger(L, lua_upvalueindex(2));
  if (bind_test(L, state, 1, CLASS_LIST)) return push_list_reduction(L, state, kind);
  const Array *array = check_array(L, state, 1);
  int ndim = array->shape.ndim;
  bool takes_dtype = kind == REDUCE_SUM || kind == REDUCE_PROD || kind == REDUCE_MEAN;
  ReduceRequest request = check_request(L, 2, kind, ndim, takes_dtype);
  DType dtype;
  if (takes_dtype && lua_istable(L, 2) && read_dtype_option(L, 2, &dtype))
    return push_total_as(L, state, array, &request, dtype);
  if (leaves_no_axes(&request, ndim)) {
    Scalar value;
    BIND_TRY(L, state, reduce_to_scalar(array, &request, &value));
    push_scalar(L, value);
  } else {
    Array *out = push_array(L, state);
    BIND_TRY(L, state, reduce(array, &request, out));
  }
  return 1;
}

static bool names_axes(lua_State *L, int index) {
  if (!lua_istable(L, index)) return !lua_isnoneornil(L, index);
  bool named = lua_getfield(L, index, "axis") != LUA_TNIL;
  lua_pop(L, 1);
  return named;
}

// NumPy's dot of anything but two vectors, or two arrays with no axes.
static int push_product(lua_State *L, State *state, const Array *a, const Array *b) {
  if (a->shape.ndim > 1 && b->shape.ndim > 2)
    bind_argument_error(L, 2,
                        "a vector or matrix expected, got shape %s; use matmul for batches, or "
                        "name the axes to sum with {axis = ...}",
                        shape_text(&b->shape).text);
  Operand factors[MAX_OPERANDS] = {{.array = a}, {.array = b}};
  bool scales = a->shape.ndim == 0 || b->shape.ndim == 0;
  Array *out = push_array(L, state);
  BIND_TRY(L, state,
           scales ? elementwise(state->runtime, OP_MULTIPLY, factors, out) : matmul(a, b, out));
  return 1;
}

static int call_dot(lua_State *L) {
  State *state = bind_enter(L);
  const Array *a = check_array(L, state, 1), *b = check_array(L, state, 2);
  bool along_axes = names_axes(L, 3);
  if (a->shape.ndim == 1 && b->shape.ndim == 1 && !shape_equal(&a->shape, &b->shape))
    bind_argument_error(L, 2, "a vector of length %" PRId64 " expected, got length %" PRId64,
                        a->shape.lengths[0], b->shape.lengths[0]);
  int ndim = a->shape.ndim > b->shape.ndim ? a->shape.ndim : b->shape.ndim;
  ReduceRequest request = check_request(L, 3, REDUCE_SUM, ndim, false);
  if (!along_axes && (ndim > 1 || a->shape.ndim != b->shape.ndim))
    return push_product(L, state, a, b);
  if (leaves_no_axes(&request, ndim)) {
    Scalar value;
    BIND_TRY(L, state, reduce_dot(a, b, &request, NULL, &value));
    push_scalar(L, value);
  } else {
    Array *out = push_array(L, state);
    BIND_TRY(L, state, reduce_dot(a, b, &request, out, NULL));
  }
  return 1;
}

void open_reduce(lua_State *L, State *state) {
  static const char *const NAMES[] = {
      [REDUCE_SUM] = "sum",       [REDUCE_PROD] = "prod",     [REDUCE_MIN] = "min",
      [REDUCE_MAX] = "max",       [REDUCE_MEAN] = "mean",     [REDUCE_VAR] = "var",
      [REDUCE_STD] = "std",       [REDUCE_ANY] = "any",       [REDUCE_ALL] = "all",
      [REDUCE_ARGMIN] = "argmin", [REDUCE_ARGMAX] = "argmax", [REDUCE_NORM] = "norm",
  };
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->methods);
  for (size_t kind = 0; kind < sizeof NAMES / sizeof *NAMES; kind++) {
    lua_pushinteger(L, (lua_Integer)kind);
    bind_push_closure(L, call_reduction, 1);
    lua_setfield(L, -2, NAMES[kind]);
  }
  bind_push_closure(L, call_dot, 0);
  lua_setfield(L, -2, "dot");
  lua_pop(L, 1);
}
