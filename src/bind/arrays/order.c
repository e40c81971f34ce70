// The methods that work along one axis, in order: cumsum, cumprod, sort and argsort.
#include "array/view.h"
#include "bind/bind.h"
#include "fuse/gate.h"
#include "ops/scan/scan.h"
#include "ops/sort/sort.h"

typedef enum { CUMSUM, CUMPROD, SORT, ARGSORT, METHOD_COUNT } Method;

static Status apply(Method method, const Array *array, int axis, Array *out) {
  if (method == CUMSUM || method == CUMPROD)
    return scan(array, method == CUMSUM ? SCAN_SUM : SCAN_PRODUCT, axis, out);
  return sort(array, method == SORT ? SORT_VALUES : SORT_POSITIONS, axis, out);
}

static Status apply_as_vector(Method method, const Array *array, Array *out) {
  TRY(evaluate(array));
  Array vector = *array;
  TRY(view_insert_axis(&vector, 0));
  return apply(method, &vector, 0, out);
}

// As in NumPy, all but sort take an array with no axes as a vector of one.
static int call_method(lua_State *L) {
  State *state = bind_enter(L);
  Method method = (Method)lua_tointeger(L, lua_upvalueindex(2));
  const Array *array = check_array(L, state, 1);
  int ndim = array->shape.ndim;
  if (ndim == 0 && method == SORT)
    bind_argument_error(L, 1, "the array has no axes to sort along; use :flatten()");
  refuse_extra(L, 2, "give only the axis");
  int axis = lua_isnoneornil(L, 2) ? ndim - 1 : check_axis(L, 2, 2, ndim ? ndim : 1);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, ndim ? apply(method, array, axis, out) : apply_as_vector(method, array, out));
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
