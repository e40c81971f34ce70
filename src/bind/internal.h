// What the files behind bind.h share among themselves.
#pragma once

#include "bind/bind.h"

// How the chunk name of each built-in Lua module starts.
#define BUILTIN_CHUNK_PREFIX "=[gpulua] "

// NULL before the module has been opened. Never raises.
State *bind_find_state(lua_State *L);

// Pushes the state's own userdata.
void push_state(lua_State *L);

// Returns its registry reference.
int new_weak_table(lua_State *L, const char *mode);

void collector_open(lua_State *L, State *state);
// Counts memory that Lua cannot see towards its next collection, which may then run.
void collector_charge(lua_State *L, State *state, size_t bytes);
void objects_open(lua_State *L, State *state);
void objects_close(State *state);
