// The methods that work along one axis, in order: cumsum, cumprod, sort and argsort.
#include "array/view.h"
#include "bind/arrays/axes.h"
#include "fuse/assign.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "ops/scan/scan.h"
#include "ops/sort/sort.h"

typedef enum { CUMSUM, CUMPROD, SORT, ARGSORT, METHOD_COUNT } Method;

typedef struct {
  Method method;
  int axis;
  bool descending, has_dtype, includes_initial;
  DType dtype;
} Request;

// The running totals, after the total of nothing.
static Status prepend_initial(const Request *request, const Array *totals, Array *out) {
  Shape shape = totals->shape;
  int64_t length = shape.lengths[request->axis]++;
  TRY(shape_check(&shape));
  TRY(array_create(array_context(totals), totals->dtype, &shape, out));
  Array first = *out, rest = *out;
  view_range(&first, request->axis, 0, 1, 1);
  view_range(&rest, request->axis, 1, length, 1);
  Status status = assign(&first, (Operand){.scalar = scalar_boolean(request->method == CUMPROD)});
  if (status == OK) status = assign(&rest, (Operand){.array = totals});
  if (status != OK) array_release(out);
  return status;
}

// Replaces the array with one of that dtype.
static Status change_dtype(Array *array, DType dtype) {
  if (array->dtype == dtype) return OK;
  Array converted = {0};
  TRY(convert(array, dtype, &converted));
  array_release(array);
  *array = converted;
  return OK;
}

static Status accumulate(const Request *request, const Array *array, Array *out) {
  Array terms = array_share(array), totals = {0};
  Status status = request->has_dtype ? change_dtype(&terms, request->dtype) : OK;
  if (status == OK)
    status =
        scan(&terms, request->method == CUMSUM ? SCAN_SUM : SCAN_PRODUCT, request->axis, &totals);
  if (status == OK && request->has_dtype) status = change_dtype(&totals, request->dtype);
  if (status == OK && request->includes_initial)
    status = prepend_initial(request, &totals, out);
  else if (status == OK)
    *out = array_share(&totals);
  array_release(&terms);
  array_release(&totals);
  return status;
}

// As in NumPy, all but sort take an array with no axes as a vector of one.
static Status apply(const Request *request, const Array *array, Array *out) {
  TRY(array_check(array));
  if (array->shape.ndim == 0) TRY(evaluate(array));
  Array view = *array;
  if (view.shape.ndim == 0) TRY(view_insert_axis(&view, 0));
  if (request->method == CUMSUM || request->method == CUMPROD)
    return accumulate(request, &view, out);
  SortResult result = request->method == SORT ? SORT_VALUES : SORT_POSITIONS;
  return (request->descending ? sort_descending : sort)(&view, result, request->axis, out);
}

// Leaves the axis, or nil, on top of the stack.
static void read_options(lua_State *L, Request *request) {
  static const char *const SCAN_KEYS[] = {"axis", "dtype", "includeinitial", NULL};
  static const char *const SORT_KEYS[] = {"axis", "descending", "stable", NULL};
  lua_pushnil(L);
  if (!lua_next(L, 2)) bind_argument_error(L, 2, "the table is empty; give an axis, or options");
  check_options(L, 2,
                request->method == CUMSUM || request->method == CUMPROD ? SCAN_KEYS : SORT_KEYS);
  request->descending = opt_flag(L, 2, "descending");
  opt_flag(L, 2, "stable"); // every sort is
  request->includes_initial = opt_flag(L, 2, "includeinitial");
  request->has_dtype = read_dtype_option(L, 2, &request->dtype);
  lua_getfield(L, 2, "axis");
}

static int call_method(lua_State *L) {
  State *state = bind_enter(L);
  Request request = {.method = (Method)lua_tointeger(L, lua_upvalueindex(2))};
  const Array *array = check_array(L, state, 1);
  if (array->shape.ndim == 0 && request.method == SORT)
    bind_argument_error(L, 1, "the array has no axes to sort along; use :flatten()");
  refuse_extra(L, 2, "give only the axis, or one table of options");
  lua_settop(L, 2);
  if (lua_istable(L, 2)) read_options(L, &request);
  int ndim = array->shape.ndim ? array->shape.ndim : 1;
  request.axis = lua_isnil(L, -1) ? ndim - 1 : check_axis(L, lua_gettop(L), 2, ndim);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, apply(&request, array, out));
  return 1;
}

void open_order(lua_State *L, State *state) {
  static const char *const NAMES[METHOD_COUNT] = {
      [CUMSUM] = "cumsum", [CUMPROD] = "cumprod", [SORT] = "sort", [ARGSORT] = "argsort"};
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->methods);
  for (int method = 0; method < METHOD_COUNT; method++) {
    lua_pushinteger(L, method);
    bind_push_closure(L, call_method, 1);
    lua_setfield(L, -2, NAMES[method]);
  }
  lua_pop(L, 1);
}
