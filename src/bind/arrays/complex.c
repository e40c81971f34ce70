#include "bind/arrays/complex.h"

#include <math.h>
#include <string.h>

#include "bind/arrays/elementwise.h"

// The metatable is found by name, so that scalars can be read and pushed without a State.
static const char CLASS_NAME[] = "gpulua.complex";

bool test_complex(lua_State *L, int index, Scalar *value) {
  const double *parts = luaL_testudata(L, index, CLASS_NAME);
  if (parts) *value = scalar_complex(parts[0], parts[1]);
  return parts != NULL;
}

void push_complex(lua_State *L, Scalar value) {
  double *parts = lua_newuserdatauv(L, 2 * sizeof *parts, 0);
  parts[0] = value.real;
  parts[1] = value.imaginary;
  luaL_setmetatable(L, CLASS_NAME);
}

static Scalar check_complex(lua_State *L) {
  Scalar value;
  if (!test_complex(L, 1, &value)) bind_type_error(L, 1, "complex number");
  return value;
}

// Upvalue 1 holds the methods.
static int complex_index(lua_State *L) {
  Scalar value = check_complex(L);
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  if (strcmp(key, "re") == 0)
    lua_pushnumber(L, value.real);
  else if (strcmp(key, "im") == 0)
    lua_pushnumber(L, value.imaginary);
  else
    lua_getfield(L, lua_upvalueindex(1), key);
  return 1;
}

static int complex_newindex(lua_State *L) {
  bind_error(L, "a complex number cannot be changed; make another with gpu.complex");
}

static int complex_equal(lua_State *L) {
  Scalar a, b;
  lua_pushboolean(L, test_complex(L, 1, &a) && test_complex(L, 2, &b) && a.real == b.real &&
                         a.imaginary == b.imaginary);
  return 1;
}

static int complex_order(lua_State *L) {
  bind_error(L, "complex numbers have no order; compare z:abs(), z.re or z.im");
}

static int complex_tostring(lua_State *L) {
  Scalar value = check_complex(L);
  bool is_negative = signbit(value.imaginary) && !isnan(value.imaginary);
  lua_pushfstring(L, "%f%c%fi", value.real, is_negative ? '-' : '+', fabs(value.imaginary));
  return 1;
}

// As numbers do.
static int complex_concat(lua_State *L) {
  Scalar value;
  for (int index = 1; index <= 2; index++) {
    if (!lua_isstring(L, index) && !test_complex(L, index, &value))
      bind_error(L, "attempt to concatenate a %s value", luaL_typename(L, index));
    luaL_tolstring(L, index, NULL);
  }
  lua_concat(L, 2);
  return 1;
}

void complex_class_open(lua_State *L, const State *state) {
  static const luaL_Reg metamethods[] = {{"__newindex", complex_newindex},
                                         {"__eq", complex_equal},
                                         {"__lt", complex_order},
                                         {"__le", complex_order},
                                         {"__tostring", complex_tostring},
                                         {"__concat", complex_concat},
                                         {NULL, NULL}};
  luaL_newmetatable(L, CLASS_NAME);
  luaL_setfuncs(L, metamethods, 0);
  bind_add_operators(L);
  lua_pushstring(L, CLASS_NAME);
  lua_setfield(L, -2, "__metatable");
  lua_newtable(L);
  bind_add_elementwise(L, state);
  lua_pushcclosure(L, complex_index, 1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}
