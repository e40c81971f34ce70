// The smallest host: it hands a script an array, and reads back the one that the script returns.
#include <stdio.h>

#include <gpulua.h>
#include <lauxlib.h>
#include <lualib.h>

static const char SCRIPT[] = "local x = ...\n"
                             "return gpu.where(x:gt(2), x * x, 0)";

int main(void) {
  lua_State *L = luaL_newstate();
  if (!L) return 1;
  luaL_openlibs(L);
  luaL_requiref(L, "gpulua", luaopen_gpulua, 0);
  lua_setglobal(L, "gpu");

  float x[4] = {1, 2, 3, 4}, y[4];
  gpulua_desc input = {
      .struct_size = sizeof input, .data = x, .dtype = "float32", .ndim = 1, .shape = {4}};

  // Like Lua's own calls, gpulua's leave a message on the stack when they fail.
  int failed = luaL_loadstring(L, SCRIPT) || gpulua_pushcopy(L, &input) || lua_pcall(L, 1, 1, 0) ||
               gpulua_read(L, -1, y, sizeof y);
  if (failed)
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
  else
    printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
  lua_close(L);
  return failed;
}
