// The read-eval-print loop.
#pragma once

#include <lua.h>

// Returns when the input ends. Raises a Lua error only when out of memory.
void repl_run(lua_State *L);
