// gpu.seed, and the functions that draw random arrays.
#include "ops/random/random.h"
#include "bind/bind.h"

static int call_seed(lua_State *L) {
  State *state = bind_enter(L);
  uint64_t seed = (uint64_t)check_integer(L, 1);
  BIND_TRY(L, state, random_seed(state->runtime, seed));
  return 0;
}

// Catches gpu.rand(2, 3), which other libraries accept.
static DType check_draw_dtype(lua_State *L, int index, DType fallback) {
  if (lua_type(L, index) == LUA_TNUMBER)
    bind_argument_error(L, index, "dtype expected, got number; give a shape as one table: {2, 3}");
  refuse_device(L, index);
  return opt_dtype(L, index, fallback);
}

static int draw_floats(lua_State *L, Status (*draw)(Context *, DType, const Shape *, Array *)) {
  State *state = bind_enter(L);
  Shape shape = check_shape(L, 1);
  DType dtype = check_draw_dtype(L, 2, FLOAT32);
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, draw(context, dtype, &shape, out));
  return 1;
}

static int call_rand(lua_State *L) { return draw_floats(L, random_uniform); }
static int call_randn(lua_State *L) { return draw_floats(L, random_normal); }

static int call_randint(lua_State *L) {
  State *state = bind_enter(L);
  int64_t low = check_integer(L, 1), high = check_integer(L, 2);
  Shape shape = check_shape(L, 3);
  DType dtype = check_draw_dtype(L, 4, INT64);
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, random_integers(context, dtype, &shape, low, high, out));
  return 1;
}

// core.swap_random(seed, counter): sets the generator's state, and returns what it was.
static int swap_random(lua_State *L) {
  Runtime *runtime = bind_enter(L)->runtime;
  uint64_t seed = (uint64_t)check_integer(L, 1), counter = (uint64_t)check_integer(L, 2);
  lua_pushinteger(L, (lua_Integer)runtime->random.seed);
  lua_pushinteger(L, (lua_Integer)runtime->random.counter);
  runtime->random.seed = seed;
  runtime->random.counter = counter;
  return 2;
}

void open_random(lua_State *L, State *state) {
  static const luaL_Reg FUNCTIONS[] = {{"seed", call_seed},
                                       {"rand", call_rand},
                                       {"randn", call_randn},
                                       {"randint", call_randint},
                                       {NULL, NULL}};
  static const luaL_Reg CORE[] = {{"swap_random", swap_random}, {NULL, NULL}};
  bind_register(L, state->module, FUNCTIONS);
  bind_register(L, state->core, CORE);
}
