// Reading and writing arrays by position.
#pragma once

#include "bind/bind.h"

// The bodies of __index and __newindex, for every key but a string.
int index_read(lua_State *L, int type); // of the key
int index_write(lua_State *L);
