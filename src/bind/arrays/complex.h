// Complex scalars: what an element of a complex array is in Lua. They cannot be changed.
#pragma once

#include "bind/bind.h"

bool test_complex(lua_State *L, int index, Scalar *value);
void push_complex(lua_State *L, Scalar value);

void complex_class_open(lua_State *L, const State *state);
