// Lua functions as kernels in a host's state, which has no source files and may lack libraries.
#include "host.h"

static const char SCRIPT[] = "local gpu = ...\n"
                             "local function gain(x) return x * factor end\n"
                             "local scale = gpu.kernel(function(cells, count)\n"
                             "  for i in gpu.each(count) do cells[i] = gain(cells[i]) end\n"
                             "end)\n"
                             "return function(cells, count) scale:forall(count, cells, count) end";

// The libraries that gpulua needs and no more: no debug, package or coroutine.
static lua_State *open_bare_state(void) {
  static const luaL_Reg LIBRARIES[] = {{LUA_GNAME, luaopen_base},
                                       {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_MATHLIBNAME, luaopen_math},
                                       {"gpu", luaopen_gpulua}};
  lua_State *L = luaL_newstate();
  CHECK(L);
  for (size_t i = 0; i < sizeof LIBRARIES / sizeof *LIBRARIES; i++)
    luaL_requiref(L, LIBRARIES[i].name, LIBRARIES[i].func, 1);
  lua_settop(L, 0);
  return L;
}

enum { STEP = 1, CELLS = 2, COUNT = 4 };

// Runs the chunk on top, which is the script, and leaves its function and an array of 1 to COUNT.
static void start(lua_State *L) {
  lua_getglobal(L, "gpu");
  SUCCEEDS(L, lua_pcall(L, 1, 1, 0));
  float cells[COUNT] = {1, 2, 3, 4};
  gpulua_desc d = describe_vector(cells, "float32", COUNT);
  SUCCEEDS(L, gpulua_pushcopy(L, &d));
}

static void load_script(lua_State *L) {
  SUCCEEDS(L, luaL_loadbuffer(L, SCRIPT, strlen(SCRIPT), "=script"));
}

static int step(lua_State *L, double factor, int count) {
  lua_pushnumber(L, factor);
  lua_setglobal(L, "factor");
  lua_pushvalue(L, STEP);
  lua_pushvalue(L, CELLS);
  lua_pushinteger(L, count);
  int status = lua_pcall(L, 2, 0, 0);
  return status ? status : gpulua_sync(L);
}

static void check_cells(lua_State *L, float multiple) {
  float cells[COUNT];
  SUCCEEDS(L, gpulua_read(L, CELLS, cells, sizeof cells));
  for (int i = 0; i < COUNT; i++) CHECK(cells[i] == multiple * (float)(i + 1));
}

static void bare_state(void) {
  lua_State *L = open_bare_state();
  load_script(L);
  start(L);
  SUCCEEDS(L, step(L, 2, COUNT));
  SUCCEEDS(L, step(L, 0.25, COUNT));
  check_cells(L, 0.5f);
  lua_close(L);
}

static void stripped(void) {
  lua_State *L = open_state();
  SUCCEEDS(L, luaL_loadstring(L, "return load(string.dump(..., true))"));
  load_script(L);
  SUCCEEDS(L, lua_pcall(L, 1, 1, 0));
  start(L);
  SUCCEEDS(L, step(L, 3, COUNT));
  check_cells(L, 3);
  lua_close(L);
}

static int host_function(lua_State *L) { return lua_gettop(L); }

static void errors(void) {
  lua_State *L = open_state();
  load_script(L);
  start(L);
  REFUSES(L, step(L, 1, COUNT + 1), "script:4: index 5 is out of bounds for 'cells'");
  lua_register(L, "from_host", host_function);
  REFUSES(L, luaL_dostring(L, "gpu.kernel(function() from_host() end):forall(1)"),
          "'from_host' is a C function");
  SUCCEEDS(L, step(L, 2, COUNT));
  check_cells(L, 2);
  lua_close(L);
}

int main(int argc, char **argv) {
  static const Case CASES[] = {
      {"runs with few libraries, and sees the globals that the host sets", bare_state},
      {"comes from stripped bytecode", stripped},
      {"gives the host its errors, and still runs", errors},
  };
  return run_case(CASES, sizeof CASES / sizeof *CASES, argc > 1 ? argv[1] : NULL);
}
