// A Lua host whose allocations can be made to fail: `faulty_lua script.lua [arguments]`.
// Scripts get the arguments as `...`, and `require "faults"` gives the functions below.
#include <dirent.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "gpulua.h"

// Lua collects and asks again after a refusal, so it takes two in a row to make an error.
static struct {
  long countdown;
  int refusals;
} lua_fault;

static void *allocate(void *unused, void *memory, size_t old_size, size_t size) {
  (void)unused;
  if (size == 0) {
    free(memory);
    return NULL;
  }
  bool grows = !memory || size > old_size;
  if (grows && lua_fault.refusals) {
    if (lua_fault.countdown > 0) lua_fault.countdown--;
    if (lua_fault.countdown == 0) {
      lua_fault.refusals--;
      return NULL;
    }
  }
  return realloc(memory, size);
}

// The first two are the runtime's AllocationKind.
static const char *const KINDS[] = {"host", "device", "lua once", "lua", NULL};

// Returns what was left of the previous count.
static long arm(int kind, long nth) {
  if (kind <= DEVICE_ALLOCATION) return fail_allocation((AllocationKind)kind, nth);
  long left = lua_fault.countdown;
  lua_fault.countdown = nth;
  lua_fault.refusals = nth ? kind - DEVICE_ALLOCATION : 0;
  return left;
}

// faults.call(kind, nth, fn): whether the nth allocation was reached, then as pcall's first two.
static int call(lua_State *L) {
  int kind = luaL_checkoption(L, 1, NULL, KINDS);
  long nth = (long)luaL_checkinteger(L, 2);
  lua_settop(L, 3);
  arm(kind, nth);
  int result = lua_pcall(L, 0, 1, 0);
  lua_pushboolean(L, arm(kind, 0) == 0);
  lua_pushboolean(L, result == LUA_OK);
  lua_pushvalue(L, 3);
  return 3;
}

// faults.held(): the runtime's host allocations, and the open files. Each piece of device memory
// and each loaded module has a host allocation too.
static int held(lua_State *L) {
  DIR *folder = opendir("/proc/self/fd");
  if (!folder) return luaL_error(L, "cannot list the open files");
  int files = 0;
  while (readdir(folder)) files++;
  closedir(folder);
  lua_pushinteger(L, outstanding_allocations());
  lua_pushinteger(L, files);
  return 2;
}

// faults.embed(vector): a copy and a loan of its six floats, made through the embedding API.
static int embed(lua_State *L) {
  float values[6];
  gpulua_desc exposed = {.struct_size = sizeof exposed};
  gpulua_desc host = {sizeof host, values, "float32", .ndim = 1, .shape = {6}};
  if (gpulua_read(L, 1, values, sizeof values) || gpulua_pushcopy(L, &host) ||
      gpulua_expose(L, -1, &exposed))
    return lua_error(L);
  // What the host keeps for the loan counts as a leak unless it is released exactly once.
  void *receipt = host_alloc(1);
  if (!receipt) return luaL_error(L, "not enough memory");
  if (gpulua_wrap(L, &exposed, host_free, receipt) == 0) return 2;
  host_free(receipt);
  return lua_error(L);
}

static int change_folder(lua_State *L) {
  return luaL_fileresult(L, chdir(luaL_checkstring(L, 1)) == 0, NULL);
}

static int run(lua_State *L);

static int open_faults(lua_State *L) {
  static const luaL_Reg functions[] = {{"call", call},   {"held", held}, {"chdir", change_folder},
                                       {"embed", embed}, {"run", run},   {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}

static int add_traceback(lua_State *L) {
  luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
  return 1;
}

// Leaves the script's result or error on top of the new state's stack.
static lua_State *run_in_new_state(const char *const words[], int count, bool *succeeded) {
  lua_State *L = luaL_newstate();
  if (!L) abort();
  lua_setallocf(L, allocate, NULL);
  luaL_openlibs(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_setfuncs(
      L, (const luaL_Reg[]){{"gpulua", luaopen_gpulua}, {"faults", open_faults}, {NULL, NULL}}, 0);
  lua_settop(L, 0);
  lua_pushcfunction(L, add_traceback);
  *succeeded = luaL_loadfile(L, words[0]) == LUA_OK;
  if (!*succeeded) return L;
  for (int i = 1; i < count; i++) lua_pushstring(L, words[i]);
  *succeeded = lua_pcall(L, count - 1, 1, 1) == LUA_OK;
  return L;
}

// faults.run(path, ...): runs a script in a state of its own, closes that, and gives the string
// that the script returned.
static int run(lua_State *L) {
  enum { MOST_WORDS = 8 };
  const char *words[MOST_WORDS] = {luaL_checkstring(L, 1)};
  int count = lua_gettop(L);
  luaL_argcheck(L, count <= MOST_WORDS, count, "too many arguments");
  for (int i = 1; i < count; i++) words[i] = luaL_checkstring(L, i + 1);
  bool succeeded;
  lua_State *inner = run_in_new_state(words, count, &succeeded);
  lua_pushstring(L, lua_tostring(inner, -1));
  lua_close(inner);
  return succeeded ? 1 : lua_error(L);
}

// Scripts ask for more memory than there is, on purpose.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
  return "allocator_may_return_null=1";
}

int main(int count, char **words) {
  if (count < 2) {
    fputs("usage: faulty_lua script.lua [arguments]\n", stderr);
    return 2;
  }
  bool succeeded;
  lua_State *L = run_in_new_state((const char *const *)words + 1, count - 1, &succeeded);
  if (!succeeded) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
