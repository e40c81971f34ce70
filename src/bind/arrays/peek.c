#include "bind/arrays/peek.h"

bool peek_works(lua_State *L) {
  lua_createtable(L, 3, 0);
  for (int i = 1; i <= 3; i++) {
    lua_pushinteger(L, -i);
    lua_rawseti(L, -2, i);
  }
  const LuaTable *table = lua_topointer(L, -1);
  int64_t values[3] = {0};
  bool works = table->tag == LUA_TTABLE && table->slot_count == 3 &&
               peek_integers(table, values, 3) == 3 && values[0] == -1 && values[2] == -3;
  lua_pushboolean(L, true);
  lua_setfield(L, -2, "step");
  works = works && peek_integers(table, values, 3) < 0;
  lua_pop(L, 1);
  return works;
}
