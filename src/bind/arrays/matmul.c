// The matmul method. The product of two vectors is a Lua value.
#include "ops/linalg/matmul.h"
#include "bind/bind.h"

static bool check_tf32(lua_State *L) {
  static const char *const KEYS[] = {"tf32", NULL};
  bool has_options = lua_istable(L, 3) && check_options(L, 3, KEYS);
  refuse_extra(L, has_options ? 3 : 2, "to fill an array, assign the product to it");
  if (!has_options) return false;
  int type = lua_getfield(L, 3, "tf32");
  if (type != LUA_TNIL && type != LUA_TBOOLEAN)
    bind_argument_error(L, 3, "option 'tf32' must be true or false");
  bool tf32 = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return tf32;
}

// Another kind of matrix, such as a sparse one, takes over with a __matmul metamethod.
static bool hand_over(lua_State *L, const State *state) {
  for (int index = 1; index <= 2; index++) {
    if (test_array(L, state, index) || luaL_getmetafield(L, index, "__matmul") == LUA_TNIL)
      continue;
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 1);
    return true;
  }
  return false;
}

static int call_matmul(lua_State *L) {
  State *state = bind_enter(L);
  if (hand_over(L, state)) return 1;
  const Array *a = check_array(L, state, 1), *b = check_array(L, state, 2);
  MatmulOptions options = {.tf32 = check_tf32(L)};
  if (a->shape.ndim == 1 && b->shape.ndim == 1) {
    Scalar value;
    BIND_TRY(L, state, matmul_vectors(a, b, &value));
    push_scalar(L, value);
  } else {
    Array *out = push_array(L, state);
    BIND_TRY(L, state, matmul_with(a, b, options, out));
  }
  return 1;
}

void open_matmul(lua_State *L, State *state) {
  static const luaL_Reg METHODS[] = {{"matmul", call_matmul}, {NULL, NULL}};
  bind_register(L, state->methods, METHODS);
}
