/* Runs a script as a host application would: in its own state, with the incremental collector and
   50 MB of live Lua objects. The module "host" lets the script time gpulua_read. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

#include "gpulua.h"

#define BUFFER_TYPE "host.buffer"

enum { HEAP_KILOBYTES = 50 * 1024 };

static int new_buffer(lua_State *L) {
  size_t bytes = (size_t)luaL_checkinteger(L, 1);
  memset(lua_newuserdatauv(L, bytes, 0), 0, bytes);
  luaL_setmetatable(L, BUFFER_TYPE);
  return 1;
}

static int read_array(lua_State *L) {
  void *buffer = luaL_checkudata(L, 2, BUFFER_TYPE);
  return gpulua_read(L, 1, buffer, lua_rawlen(L, 2)) ? lua_error(L) : 0;
}

static int buffer_contents(lua_State *L) {
  const char *buffer = luaL_checkudata(L, 1, BUFFER_TYPE);
  lua_pushlstring(L, buffer, lua_rawlen(L, 1));
  return 1;
}

static int open_host(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"buffer", new_buffer}, {"read", read_array}, {"contents", buffer_contents}, {NULL, NULL}};
  luaL_newmetatable(L, BUFFER_TYPE);
  luaL_newlib(L, functions);
  return 1;
}

/* Leaves on the stack many small tables, each of which a collection has to visit. */
static void push_ballast(lua_State *L) {
  lua_newtable(L);
  for (lua_Integer index = 1; lua_gc(L, LUA_GCCOUNT) < HEAP_KILOBYTES; index++) {
    lua_createtable(L, 1, 0);
    lua_pushinteger(L, index);
    lua_rawseti(L, -2, 1);
    lua_rawseti(L, -2, index);
  }
}

static int run_script(lua_State *L) {
  char **arguments = lua_touserdata(L, 1);
  luaL_openlibs(L);
  lua_gc(L, LUA_GCINC, 0, 0, 0);
  push_ballast(L);
  luaL_requiref(L, "gpulua", luaopen_gpulua, 0);
  luaL_requiref(L, "host", open_host, 0);
  lua_newtable(L);
  for (int index = 0; arguments[index]; index++) {
    lua_pushstring(L, arguments[index]);
    lua_rawseti(L, -2, index);
  }
  lua_setglobal(L, "arg");
  if (luaL_loadfile(L, arguments[0]) != LUA_OK) return lua_error(L);
  lua_call(L, 0, 0);
  return 0;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fputs("usage: embedded_host SCRIPT [ARGUMENT]...\n", stderr);
    return 2;
  }
  lua_State *L = luaL_newstate();
  if (!L) return 1;
  lua_pushcfunction(L, run_script);
  lua_pushlightuserdata(L, argv + 1);
  int failed = lua_pcall(L, 1, 0, 0) != LUA_OK;
  if (failed) fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return failed;
}
