// What gpu.linalg and gpu.sparse are built on. They are Lua, and check the arguments.
#include "bind/bind.h"
#include "ops/linalg/factor.h"
#include "ops/sparse/product.h"
#include "queue/queue.h"
#include "sparse_parameters.h"

// The job's table keeps the array alive.
static const Array *array_field(lua_State *L, const State *state, const char *key) {
  lua_getfield(L, 2, key);
  const Array *array = test_array(L, state, -1);
  lua_pop(L, 1);
  return array;
}

static bool flag_field(lua_State *L, const char *key) {
  lua_getfield(L, 2, key);
  bool flag = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return flag;
}

// core.factor(routine, job), where the job has the fields of a Factoring.
static int call_factor(lua_State *L) {
  static const char *const NAMES[ROUTINE_COUNT + 1] = {"lu",  "lu_solve",  "triangular", "cholesky",
                                                       "qr",  "form_q",    "eigh",       "svd",
                                                       "eig", "order_rows"};
  State *state = bind_enter(L);
  Factoring job = {.routine = (Routine)luaL_checkoption(L, 1, NULL, NAMES),
                   .a = array_field(L, state, "a"),
                   .b = array_field(L, state, "b"),
                   .c = array_field(L, state, "c"),
                   .values = array_field(L, state, "values"),
                   .pivots = array_field(L, state, "pivots"),
                   .upper = flag_field(L, "upper"),
                   .unit = flag_field(L, "unit"),
                   .vectors = flag_field(L, "vectors"),
                   .allows_singular = flag_field(L, "allows_singular")};
  bind_mark_site(L, state);
  BIND_TRY(L, state, factor(&job));
  return 0;
}

// core.solve_is_small(a)
static int call_solve_is_small(lua_State *L) {
  const Array *a = check_array(L, bind_enter_to_look(L), 1);
  lua_pushboolean(L, solve_is_small(a->dtype, a->shape.lengths[a->shape.ndim - 1]));
  return 1;
}

// core.solve_small(a, b)
static int call_solve_small(lua_State *L) {
  State *state = bind_enter(L);
  const Array *a = check_array(L, state, 1), *b = check_array(L, state, 2);
  Array *out = push_array(L, state);
  bind_mark_site(L, state);
  BIND_TRY(L, state, solve_small(a, b, out));
  return 1;
}

// core.report_faults(array) waits for its stream, so that a failed matrix is an error of the call
// that met it. In a capture that is left to the first wait after the graph has run.
static int report_faults(lua_State *L) {
  State *state = bind_enter(L);
  Context *context = array_context(check_array(L, state, 1));
  if (!state->runtime->capture) BIND_TRY(L, state, queue_wait(context));
  return 0;
}

// core.sparse_product(starts, columns, tile_rows, values, dense)
static int call_sparse_product(lua_State *L) {
  State *state = bind_enter(L);
  SparseMatrix matrix = {check_array(L, state, 1), check_array(L, state, 2),
                         check_array(L, state, 3), check_array(L, state, 4)};
  const Array *dense = check_array(L, state, 5);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, sparse_product(&matrix, dense, out));
  return 1;
}

void open_linalg(lua_State *L, State *state) {
  static const luaL_Reg FUNCTIONS[] = {{"factor", call_factor},
                                       {"solve_is_small", call_solve_is_small},
                                       {"solve_small", call_solve_small},
                                       {"report_faults", report_faults},
                                       {"sparse_product", call_sparse_product},
                                       {NULL, NULL}};
  bind_register(L, state->core, FUNCTIONS);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->core);
  lua_pushinteger(L, SPARSE_TILE);
  lua_setfield(L, -2, "SPARSE_TILE");
  lua_pop(L, 1);
}
