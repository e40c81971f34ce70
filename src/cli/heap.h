#pragma once

#include <lua.h>

// Has the state keep small blocks for reuse. Call heap_close after lua_close.
void heap_adopt(lua_State *L);
void heap_close(void);
