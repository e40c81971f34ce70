// How other kinds of value take part in operators and elementwise functions.
//
// When an operand is neither an array nor a scalar and has the metamethod __elementwise, the result
// is whatever __elementwise(name, apply, operand...) returns. `name` is the operation's, from
// fuse/operations.def ("add", "sin"), and `apply` is the function that was called, for the hook to
// call again with arrays. The leftmost such operand is asked.
#pragma once

#include "bind/bind.h"

// Gives the metatable on top of the stack every operator, so that `value + 1` reaches its hook too.
void bind_add_operators(lua_State *L);

// Gives the table on top of the stack every elementwise function, to serve as methods.
void bind_add_elementwise(lua_State *L, const State *state);

// The operation of that name. False if there is none.
bool find_operation(const char *name, Op *op);
