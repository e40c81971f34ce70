#include "bind/warnings.h"

#include <stdio.h>

// Keys in the registry: the set of warnings already given, and whether they go to stderr.
static const char GIVEN[] = "gpulua.warnings", PRINTED[] = "gpulua.prints_warnings";

void bind_warn(lua_State *L, const char *message) {
  lua_Debug frame;
  if (!bind_script_frame(L, &frame)) return;
  int top = lua_gettop(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, GIVEN);
  const char *text = lua_pushfstring(L, "%s:%d: %s", frame.short_src, frame.currentline, message);
  if (lua_getfield(L, top + 1, text) == LUA_TNIL) {
    lua_pushboolean(L, true);
    lua_setfield(L, top + 1, text);
    if (lua_getfield(L, LUA_REGISTRYINDEX, PRINTED) != LUA_TNIL)
      fprintf(stderr, "gpulua: warning: %s\n", text);
    else
      lua_warning(L, text, 0);
  }
  lua_settop(L, top);
}

void bind_print_warnings(lua_State *L) {
  lua_pushboolean(L, true);
  lua_setfield(L, LUA_REGISTRYINDEX, PRINTED);
}
