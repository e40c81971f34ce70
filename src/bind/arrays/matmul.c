// The matmul method. The product of two vectors is a Lua value.
#include "ops/linalg/matmul.h"
#include "bind/bind.h"

static int call_matmul(lua_State *L) {
  State *state = bind_enter(L);
  const Array *a = check_array(L, state, 1), *b = check_array(L, state, 2);
  refuse_extra(L, 2, "to fill an array, assign the product to it");
  if (a->shape.ndim == 1 && b->shape.ndim == 1) {
    Scalar value;
    BIND_TRY(L, state, matmul_vectors(a, b, &value));
    push_scalar(L, value);
  } else {
    Array *out = push_array(L, state);
    BIND_TRY(L, state, matmul(a, b, out));
  }
  return 1;
}

void open_matmul(lua_State *L, State *state) {
  static const luaL_Reg METHODS[] = {{"matmul", call_matmul}, {NULL, NULL}};
  bind_register(L, state->methods, METHODS);
}
