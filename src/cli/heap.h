#pragma once

#include <lua.h>

// Has the state keep small blocks for reuse. Call heap_close after lua_close.
void heap_adopt(lua_State *L);
void heap_close(void);

// Has that allocator release dead arrays, in place of their finalizers. The collector is stopped,
// and no array has been made.
void heap_release_handles(lua_State *L);
