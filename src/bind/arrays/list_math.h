// Lists that compute.
#pragma once

#include "bind/bind.h"
#include "fuse/reduce.h"

// The arrays of a gpu.list, computed if they were pending; NULL for a value of another type.
struct List *test_list(lua_State *L, State *state, int index);

// The body of a reduction whose first argument is a list.
int push_list_reduction(lua_State *L, State *state, Reduction kind);

// Gives the list class its operators, and pushes the table of its methods.
void list_math_open(lua_State *L, State *state);
