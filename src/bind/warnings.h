// Warnings about code that is allowed, but most likely a mistake.
#pragma once

#include "bind/bind.h"

// Warns at the script's line, once for each line, through Lua's warning function.
void bind_warn(lua_State *L, const char *message);

// Sends them to stderr instead, where they show whether or not Lua's warnings are on.
void bind_print_warnings(lua_State *L);
