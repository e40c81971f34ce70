// Arguments that name axes, and the options that come with them. Axes are returned counted from 0.
#pragma once

#include "bind/bind.h"

// Reads a table of distinct axes. check_axis_list returns how many it holds.
Status read_axis_list(lua_State *L, int index, int ndim, int axes[MAX_AXES], int *count);
int check_axis_list(lua_State *L, int index, int argument, int ndim, int axes[MAX_AXES]);

// One axis or a list of them, as a bit for each.
unsigned check_axis_set(lua_State *L, int index, int argument, int ndim);

// Pushes a field of the options at `index`, and says whether it was given.
bool push_typed_option(lua_State *L, int index, const char *name, int type);
bool opt_flag(lua_State *L, int index, const char *name);
// False if the options have no dtype.
bool read_dtype_option(lua_State *L, int index, DType *dtype);
