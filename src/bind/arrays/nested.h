// Arrays to and from nested Lua tables.
#pragma once

#include "bind/bind.h"

// Pushes a new array with the values of the table (or the one number or boolean) at `index`.
// An integer dtype refuses fractions. It allocates, so check other arrays afterwards.
Array *push_table_as_array(lua_State *L, State *state, int index, Context *context, DType dtype);

// The same on the current device, for a dtype that the script asked for, which drops fractions.
// With no dtype the values keep Lua's type.
Array *push_table_cast(lua_State *L, State *state, int index, const DType *dtype_or_null);

// Pushes nested tables, or one value for an array with no axes.
void push_array_as_table(lua_State *L, State *state, const Array *array);
