// core.fft, on which lua/gpulua/numerics/fft.lua builds gpu.fft. That checks the arguments.
#include "ops/fft/fft.h"
#include "bind/bind.h"

// core.fft(array, kind, inverse, axes before the first, rank, real length)
static int call_fft(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  FftRequest request = {.kind = (FftKind)lua_tointeger(L, 2),
                        .inverse = lua_toboolean(L, 3),
                        .first_axis = (int)lua_tointeger(L, 4),
                        .rank = (int)lua_tointeger(L, 5),
                        .real_length = lua_tointeger(L, 6)};
  Array *out = push_array(L, state);
  BIND_TRY(L, state, fft(array, &request, out));
  return 1;
}

void open_fft(lua_State *L, State *state) {
  static const luaL_Reg FUNCTIONS[] = {{"fft", call_fft}, {NULL, NULL}};
  bind_register(L, state->core, FUNCTIONS);
}
