// Joins the command to the library: the global `gpu`, the settings that options make, and what
// must happen before the process ends.
#include "cli/session.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/embedded.h"
#include "bind/bind.h"
#include "bind/warnings.h"
#include "cli/chunk.h"
#include "cli/report.h"
#include "queue/queue.h"
#include "runtime/runtime.h"

static void announce_fallback(const char *reason) {
  fprintf(stderr, "gpulua: using the CPU (--device cpu hides this): %s\n", reason);
}

static void apply_options(lua_State *L, Runtime *runtime, const Options *options) {
  runtime->on_fallback = announce_fallback;
  runtime->settings.sync |= options->sync;
  runtime->settings.lineinfo |= options->lineinfo;
  runtime->settings.profile = options->profile;
  // A host must ask for a thread that spins; the command owns its process.
  const char *chosen = getenv("GPULUA_LAUNCH_THREAD");
  runtime->settings.launch_thread |= !chosen || !*chosen;
  if (!options->device) return;
  // Opening it now refuses an absent device before the script has done anything; but --info is
  // there to say why it is absent.
  if (settings_set(&runtime->settings, "device", options->device) != OK ||
      (!options->info && runtime_choose(runtime) != OK))
    luaL_error(L, "%s", failure_message());
}

// os.exit never returns to main, so it too must wait for the device and print the profile.
static int finish_and_exit(lua_State *L) {
  bool success = lua_isboolean(L, 1) ? lua_toboolean(L, 1) : luaL_optinteger(L, 1, 0) == 0;
  lua_settop(L, 2);
  lua_pushvalue(L, lua_upvalueindex(1));
  if (session_finish(L, success) == success)
    lua_pushvalue(L, 1);
  else
    lua_pushinteger(L, EXIT_FAILURE);
  lua_pushvalue(L, 2);
  lua_call(L, 2, 0);
  return 0;
}

static int set_locale_alone(lua_State *L) {
  State *state = bind_state(L);
  if (state->runtime) BIND_TRY(L, state, runtime_finish_compiles(state->runtime));
  return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

static void wrap_os_function(lua_State *L, const char *name, lua_CFunction wrapper) {
  lua_getglobal(L, "os");
  lua_getfield(L, -1, name);
  lua_pushcclosure(L, wrapper, 1);
  lua_setfield(L, -2, name);
  lua_pop(L, 1);
}

// core.source(path): the text of a file under lua/.
static int core_source(lua_State *L) {
  const EmbeddedFile *file = embedded_find(LUA_FILES, luaL_checkstring(L, 1));
  luaL_argcheck(L, file, 1, "no such built-in file");
  lua_pushlstring(L, file->text, file->length);
  return 1;
}

// core.metatables(): the metatable of each class that the reference describes, by its name there.
static int core_metatables(lua_State *L) {
  static const char *const names[CLASS_COUNT] = {
      [CLASS_ARRAY] = "Array", [CLASS_MODULE] = "Module", [CLASS_KERNEL] = "Kernel",
      [CLASS_LIST] = "List",   [CLASS_STREAM] = "Stream", [CLASS_EVENT] = "Event",
      [CLASS_GRAPH] = "Graph", [CLASS_WORLD] = "World",
  };
  const State *state = bind_enter(L);
  lua_newtable(L);
  for (int i = 0; i < CLASS_COUNT; i++) {
    if (!names[i] || !state->classes[i].identity) continue;
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[i].metatable);
    lua_setfield(L, -2, names[i]);
  }
  return 1;
}

static int push_library(lua_State *L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, bind_state(L)->module);
  return 1;
}

void session_open(lua_State *L, const Options *options) {
  static const luaL_Reg for_repl[] = {
      {"source", core_source}, {"metatables", core_metatables}, {NULL, NULL}};
  luaL_requiref(L, "gpulua", push_library, false);
  lua_setglobal(L, "gpu");
  const State *state = bind_state(L);
  bind_register(L, state->core, for_repl);
  wrap_os_function(L, "exit", finish_and_exit);
  wrap_os_function(L, "setlocale", set_locale_alone);
  bind_print_warnings(L);
  apply_options(L, state->runtime, options);
}

void session_push_module(lua_State *L, const char *name) { bind_require(L, bind_state(L), name); }

static int wait_for_devices(lua_State *L) {
  Runtime *runtime = bind_state(L)->runtime;
  for (int slot = 0; slot <= MAX_GPUS; slot++) {
    Context *context = runtime->contexts[slot];
    // The script has already been told of a lost device.
    if (context && !context->lost && queue_wait_all(context) != OK)
      luaL_error(L, "%s", failure_message());
  }
  return 0;
}

int session_wait(lua_State *L) {
  lua_pushcfunction(L, wait_for_devices);
  return lua_pcall(L, 0, 0, 0);
}

bool session_finish(lua_State *L, bool success) {
  Runtime *runtime = bind_state(L)->runtime;
  int status = session_wait(L);
  // After a failure, whatever else went wrong is most likely its echo.
  if (success)
    success = chunk_report(L, status, "gpulua: at exit: ");
  else if (status != LUA_OK)
    lua_pop(L, 1);
  if (runtime->settings.profile) report_profile(runtime);
  return success;
}
