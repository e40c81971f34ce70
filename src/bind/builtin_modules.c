// Loads the Lua modules that are built into the library.
#include <stdio.h>
#include <string.h>

#include "base/embedded.h"
#include "bind/internal.h"

// In the table of loaded modules, the slot of the environment that they share.
enum { ENVIRONMENT = 1, NAME_LIMIT = 128 };

void bind_require(lua_State *L, const State *state, const char *name) {
  luaL_checkstack(L, 4, NULL);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->builtin_modules);
  if (lua_getfield(L, -1, name) == LUA_TNIL) {
    lua_pop(L, 1);
    char path[NAME_LIMIT], chunk[2 * NAME_LIMIT];
    snprintf(path, sizeof path, "%.100s.lua", name);
    for (char *dot; (dot = strchr(path, '.')) != strrchr(path, '.');) *dot = '/';
    const EmbeddedFile *file = embedded_find(LUA_FILES, path);
    if (!file) bind_error(L, "gpulua has no built-in module '%s'", name);
    snprintf(chunk, sizeof chunk, BUILTIN_CHUNK_PREFIX "%s", path);
    if (luaL_loadbufferx(L, file->text, file->length, chunk, "t") != LUA_OK) lua_error(L);
    lua_rawgeti(L, -2, ENVIRONMENT);
    lua_setupvalue(L, -2, 1);
    lua_call(L, 0, 1);
    if (lua_isnil(L, -1)) {
      lua_pop(L, 1);
      lua_pushboolean(L, true);
    }
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, name);
  }
  lua_remove(L, -2);
}

static int require_builtin(lua_State *L) {
  bind_require(L, lua_touserdata(L, lua_upvalueindex(1)), check_string(L, 1));
  return 1;
}

static int fail_at_script(lua_State *L) { bind_error(L, "%s", luaL_checkstring(L, 1)); }

static void set_from_registry(lua_State *L, const char *key, int reference) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, reference);
  lua_setfield(L, -2, key);
}

static void copy_library(lua_State *L, const char *name, int room) {
  if (lua_getfield(L, -1, name) == LUA_TTABLE) {
    lua_createtable(L, 0, room);
    for (lua_pushnil(L); lua_next(L, -3); lua_rawset(L, -4)) {
      lua_pushvalue(L, -2);
      lua_insert(L, -2);
    }
    lua_setfield(L, -3, name);
  }
  lua_pop(L, 1);
}

// The globals as they are now, so that a script which reuses a name such as `type` or `table`, or
// removes `string.rep`, does not break us. A string's methods are still the script's to change, so
// code that prints calls them as functions. What a host opens later is still found.
static void push_environment(lua_State *L) {
  lua_newtable(L);
  lua_pushglobaltable(L);
  for (lua_pushnil(L); lua_next(L, -2);) {
    bool is_library = lua_type(L, -2) == LUA_TSTRING &&
                      strstr(" coroutine debug io math os string table utf8 ", lua_tostring(L, -2));
    if (lua_iscfunction(L, -1) || is_library) {
      lua_pushvalue(L, -2);
      lua_insert(L, -2);
      lua_rawset(L, -5);
    } else {
      lua_pop(L, 1);
    }
  }
  lua_createtable(L, 0, 1);
  lua_insert(L, -2);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  copy_library(L, "string", 32);
  copy_library(L, "table", 8);
  copy_library(L, "math", 32);
  bind_push_closure(L, require_builtin, 0);
  lua_setfield(L, -2, "require");
}

static int return_results(lua_State *L, int status, lua_KContext context) {
  (void)status, (void)context;
  return lua_gettop(L);
}

static int call_upvalue(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, return_results);
  return lua_gettop(L);
}

// A tail call to a Lua function discards the caller's frame, and with it the line that an error
// must give. One to a C function keeps it.
static void front_with_c_functions(lua_State *L, int table_reference) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, table_reference);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (!lua_isfunction(L, -1) || lua_iscfunction(L, -1)) continue;
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, call_upvalue, 1);
    lua_rawset(L, -5);
  }
  lua_pop(L, 1);
}

// Refuses a value after the last parameter of the function at the top, where other libraries often
// take one more.
static void refuse_surplus(lua_State *L, const char *name) {
  lua_Debug function, call;
  lua_pushvalue(L, -1);
  lua_getinfo(L, ">u", &function);
  int surplus = function.nparams + 1;
  if (function.isvararg || surplus >= lua_gettop(L) || lua_isnil(L, surplus)) return;
  lua_getstack(L, 0, &call);
  lua_getinfo(L, "n", &call);
  bind_error(L, "bad argument #%d to '%s' (no value expected; options go in one table)",
             surplus - (strcmp(call.namewhat, "method") == 0), name);
}

// Upvalues 2 to 4 are core.defer's arguments, and 5 holds the function once it is loaded.
static int call_deferred(lua_State *L) {
  if (lua_isnil(L, lua_upvalueindex(5))) {
    bind_require(L, lua_touserdata(L, lua_upvalueindex(1)), lua_tostring(L, lua_upvalueindex(2)));
    lua_getfield(L, -1, lua_tostring(L, lua_upvalueindex(3)));
    lua_replace(L, lua_upvalueindex(5));
    lua_pop(L, 1);
  }
  lua_pushvalue(L, lua_upvalueindex(5));
  if (lua_toboolean(L, lua_upvalueindex(4)))
    refuse_surplus(L, lua_tostring(L, lua_upvalueindex(3)));
  lua_insert(L, 1);
  lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, return_results);
  return lua_gettop(L);
}

// core.defer(module, name, is_strict): that function of a built-in module, which its first call
// loads. A strict one takes no more arguments than it has parameters.
static int defer(lua_State *L) {
  check_string(L, 1);
  check_string(L, 2);
  lua_settop(L, 4);
  bind_push_closure(L, call_deferred, 4);
  return 1;
}

// core.called_as_method(): whether the built-in Lua function in progress was called with a colon.
// That shows in the frame of the C function that fronts it.
static int called_as_method(lua_State *L) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sn", &frame);
    if (strcmp(frame.what, "C") != 0) continue;
    lua_pushboolean(L, strcmp(frame.namewhat, "method") == 0);
    return 1;
  }
  return 0;
}

// Gives the module each array method that it lacks. They are copies, so that an error can tell
// gpu.sum(1) from a.sum(1), which lacks a colon.
static void offer_methods_as_functions(lua_State *L, const State *state) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->methods);
  int module = lua_gettop(L) - 1;
  for (lua_pushnil(L); lua_next(L, module + 1); lua_settop(L, module + 2)) {
    lua_pushvalue(L, -2);
    if (lua_rawget(L, module) != LUA_TNIL) continue;
    lua_copy(L, module + 2, -1);
    int upvalues = 0;
    while (lua_getupvalue(L, module + 3, upvalues + 1)) upvalues++;
    lua_pushcclosure(L, lua_tocfunction(L, module + 3), upvalues);
    lua_rawset(L, module);
  }
  lua_pop(L, 2);
}

// Without them, some line of a built-in module would fail, perhaps much later.
static void check_libraries(lua_State *L) {
  static const char *const NEEDED[] = {"setmetatable", "string", "table", "math"};
  for (size_t i = 0; i < sizeof NEEDED / sizeof *NEEDED; i++) {
    if (lua_getglobal(L, NEEDED[i]) == LUA_TNIL)
      bind_error(L,
                 "gpulua needs Lua's base, string, table and math libraries, and the global '%s' "
                 "is missing; call luaL_openlibs first",
                 NEEDED[i]);
    lua_pop(L, 1);
  }
}

void builtin_modules_open(lua_State *L, State *state) {
  check_libraries(L);
  lua_newtable(L);
  push_environment(L);
  lua_rawseti(L, -2, ENVIRONMENT);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->core);
  set_from_registry(L, "gpu", state->module);
  set_from_registry(L, "methods", state->methods);
  set_from_registry(L, "metatable", state->classes[CLASS_ARRAY].metatable);
  lua_pushcfunction(L, fail_at_script);
  lua_setfield(L, -2, "fail");
  bind_push_closure(L, defer, 0);
  lua_setfield(L, -2, "defer");
  lua_pushcfunction(L, called_as_method);
  lua_setfield(L, -2, "called_as_method");
  lua_setfield(L, -2, "gpulua.core");
  state->builtin_modules = luaL_ref(L, LUA_REGISTRYINDEX);

  static const char FOLDER[] = "gpulua/";
  for (const EmbeddedFile *file = LUA_FILES; file->name; file++) {
    if (strncmp(file->name, FOLDER, sizeof FOLDER - 1) != 0) continue;
    const char *base = file->name + sizeof FOLDER - 1;
    if (strchr(base, '/')) continue;
    char name[NAME_LIMIT];
    snprintf(name, sizeof name, "gpulua.%.*s", (int)strcspn(base, "."), base);
    bind_require(L, state, name);
    lua_pop(L, 1);
  }
  front_with_c_functions(L, state->module);
  front_with_c_functions(L, state->methods);
  offer_methods_as_functions(L, state);
}
