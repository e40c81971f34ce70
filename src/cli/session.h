// The command's use of the library: opening it, applying the options, and the final wait.
#pragma once

#include <lua.h>

#include "cli/options.h"

// Sets the global `gpu`. Raises a Lua error if the options ask for the impossible.
void session_open(lua_State *L, const Options *options);

// Pushes one of the Lua modules that are built in.
void session_push_module(lua_State *L, const char *name);

// Waits for launched work, and starts no device. Returns a Lua status, with a message on failure.
int session_wait(lua_State *L);

// Waits, reports an error that no one has seen yet, and prints the profile. Returns whether the
// whole run was a success.
bool session_finish(lua_State *L, bool success);
