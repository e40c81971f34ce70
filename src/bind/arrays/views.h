// Views as Lua values. A function works on a plain copy of an array's layout, which holds no
// reference, and makes a userdata only of the final one.
#pragma once

#include "bind/bind.h"

// Pushes a view with this layout. `base`, which the layout came from, is checked again, since a
// finalizer may have freed it meanwhile.
void push_view(lua_State *L, State *state, const Array *base, const Array *layout);
void open_rearrange(lua_State *L, State *state);
void open_evaluate(lua_State *L, State *state);
