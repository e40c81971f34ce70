// The gpulua command: a Lua 5.4 interpreter with the library built in, as the global `gpu`.
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bind/bind.h"
#include "cli/chunk.h"
#include "cli/heap.h"
#include "cli/options.h"
#include "cli/repl.h"
#include "cli/report.h"
#include "cli/session.h"
#include "world/launcher.h"
#include "world/world.h"

// All the ranks of a job write to one terminal.
static bool succeeded(lua_State *L, int status) {
  if (status == LUA_OK) return true;
  char prefix[64] = "gpulua: ";
  Launcher launcher = launcher_find();
  if (launcher.name) snprintf(prefix, sizeof prefix, "gpulua: rank %d: ", launcher.rank + 1);
  return chunk_report(L, status, prefix);
}

static bool run_loaded(lua_State *L, int load_status) {
  return succeeded(L, load_status == LUA_OK ? chunk_call(L, 0, 0) : load_status);
}

static bool run_text(lua_State *L, const char *text, const char *name) {
  return run_loaded(L, chunk_load_text(L, text, strlen(text), name));
}

// The script is arg[0], and what comes before it has negative indices.
static void set_arg_table(lua_State *L, const Options *options) {
  lua_newtable(L);
  for (int i = 0; i < options->word_count; i++) {
    lua_pushstring(L, options->words[i]);
    lua_rawseti(L, -2, i - options->script);
  }
  lua_setglobal(L, "arg");
}

static bool run_init_variable(lua_State *L) {
  static const char *const chunk_names[] = {"=LUA_INIT" LUA_VERSUFFIX, "=LUA_INIT"};
  for (size_t i = 0; i < sizeof chunk_names / sizeof *chunk_names; i++) {
    const char *code = getenv(chunk_names[i] + 1);
    if (!code) continue;
    if (code[0] == '@') return run_loaded(L, chunk_load_file(L, code + 1));
    return run_text(L, code, chunk_names[i]);
  }
  return true;
}

// The request is `module` or `global=module`.
static bool require_into_global(lua_State *L, const char *request) {
  size_t global_length = strcspn(request, "=");
  const char *global = lua_pushlstring(L, request, global_length);
  lua_getglobal(L, "require");
  lua_pushstring(L, request[global_length] ? request + global_length + 1 : request);
  bool loaded = succeeded(L, chunk_call(L, 1, 1));
  if (loaded) lua_setglobal(L, global);
  lua_pop(L, 1);
  return loaded;
}

static bool run_action(lua_State *L, const Action *action) {
  if (action->kind == ACTION_EXECUTE) return run_text(L, action->text, "=(command line)");
  if (action->kind == ACTION_REQUIRE) return require_into_global(L, action->text);
  lua_warning(L, "@on", 0);
  return true;
}

// They come from the table, which LUA_INIT or -e may have changed.
static int push_script_arguments(lua_State *L) {
  if (lua_getglobal(L, "arg") != LUA_TTABLE) luaL_error(L, "'arg' is not a table");
  int table = lua_gettop(L), count = (int)lua_rawlen(L, table);
  luaL_checkstack(L, count + LUA_MINSTACK, "too many arguments to script");
  for (int i = 1; i <= count; i++) lua_rawgeti(L, table, i);
  lua_remove(L, table);
  return count;
}

static bool run_script(lua_State *L, const Options *options) {
  const char *path = options->script_is_stdin ? NULL : options->words[options->script];
  int status = chunk_load_file(L, path);
  if (status == LUA_OK) status = chunk_call(L, push_script_arguments(L), 0);
  return succeeded(L, status);
}

static bool run_everything(lua_State *L, const Options *options) {
  bool has_task = options->script || options->executes || options->version || options->info;
  bool interactive = options->interactive || (!has_task && isatty(STDIN_FILENO));
  if (options->info)
    report_info(&bind_state(L)->runtime->settings);
  else if (options->version || interactive)
    report_version();
  if (!options->ignore_environment && !run_init_variable(L)) return false;
  for (int i = 0; i < options->action_count; i++)
    if (!run_action(L, &options->actions[i])) return false;
  if (options->script && !run_script(L, options)) return false;
  if (interactive) repl_run(L);
  return interactive || has_task || run_loaded(L, chunk_load_file(L, NULL));
}

static int protected_main(lua_State *L) {
  const Options *options = lua_touserdata(L, 1);
  luaL_checkversion(L);
  if (options->ignore_environment) {
    lua_pushboolean(L, true);
    lua_setfield(L, LUA_REGISTRYINDEX, "LUA_NOENV"); // the package library's signal
  }
  luaL_openlibs(L);
  set_arg_table(L, options);
  session_open(L, options);
  heap_release_handles(L);
  // Dead arrays hold device memory, and a young collection finds them in microseconds.
  lua_gc(L, LUA_GCRESTART);
  lua_gc(L, LUA_GCGEN, 0, 0);
  lua_pushboolean(L, session_finish(L, run_everything(L, options)));
  return 1;
}

static bool run(Options *options) {
  if (options->help) {
    options_print_usage(stdout);
    return true;
  }
  lua_State *L = luaL_newstate();
  if (!L) {
    fputs("gpulua: not enough memory\n", stderr);
    return false;
  }
  heap_adopt(L);
  lua_gc(L, LUA_GCSTOP); // nothing that start-up makes is garbage
  lua_pushcfunction(L, protected_main);
  lua_pushlightuserdata(L, options);
  bool success = succeeded(L, lua_pcall(L, 1, 1, 0)) && lua_toboolean(L, -1);
  if (!success) job_abort(EXIT_FAILURE);
  lua_close(L);
  heap_close();
  return success;
}

int main(int argc, char **argv) {
  Options options;
  bool success = options_parse(&options, argc, argv) && run(&options);
  options_free(&options);
  return success ? EXIT_SUCCESS : EXIT_FAILURE;
}
