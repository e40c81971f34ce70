// Loads and calls the user's code. A script is read whole, so that a syntax error can be explained
// from its text even when it came down a pipe.
#include "cli/chunk.h"

#include <errno.h>
#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/session.h"

// Takes the name of a function of the hint module and its argument.
static int find_hint(lua_State *L) {
  session_push_module(L, "gpulua.repl.hint");
  lua_getfield(L, -1, lua_tostring(L, 1));
  lua_pushvalue(L, 2);
  lua_call(L, 1, 1);
  return 1;
}

// Adds the hint, if there is one, to the message on top of the stack.
static void append_hint(lua_State *L, const char *finder, const char *text, size_t length) {
  lua_pushliteral(L, "\n");
  lua_pushcfunction(L, find_hint);
  lua_pushstring(L, finder);
  lua_pushlstring(L, text, length);
  if (lua_pcall(L, 2, 1, 0) == LUA_OK && lua_isstring(L, -1))
    lua_concat(L, 3);
  else
    lua_pop(L, 2);
}

void chunk_explain(lua_State *L, const char *text, size_t length) {
  append_hint(L, "for_source", text, length);
}

int chunk_load_text(lua_State *L, const char *text, size_t length, const char *name) {
  int status = luaL_loadbuffer(L, text, length, name);
  if (status == LUA_ERRSYNTAX) chunk_explain(L, text, length);
  return status;
}

// Skips a byte-order mark and a first line that begins with '#'. That line's ending stays before
// source text, to keep the line numbers, but not before a precompiled chunk.
static const char *skip_preamble(const char *text, const char *end) {
  static const char mark[] = "\xEF\xBB\xBF";
  if (strncmp(text, mark, strlen(mark)) == 0) text += strlen(mark);
  if (*text != '#') return text;
  const char *newline = memchr(text, '\n', (size_t)(end - text));
  if (!newline) return end;
  return newline[1] == LUA_SIGNATURE[0] ? newline + 1 : newline;
}

static int refuse_file(lua_State *L, const char *verb, const char *path, int cause) {
  lua_pushfstring(L, "cannot %s %s: %s", verb, path ? path : "stdin", strerror(cause));
  return LUA_ERRFILE;
}

static int push_contents(lua_State *L, const char *path) {
  FILE *file = path ? fopen(path, "rb") : stdin;
  if (!file) return refuse_file(L, "open", path, errno);
  luaL_Buffer contents;
  luaL_buffinit(L, &contents);
  while (!feof(file) && !ferror(file)) {
    size_t count = fread(luaL_prepbuffsize(&contents, BUFSIZ), 1, BUFSIZ, file);
    luaL_addsize(&contents, count);
  }
  int cause = ferror(file) ? errno : 0;
  if (path) fclose(file);
  luaL_pushresult(&contents);
  if (!cause) return LUA_OK;
  lua_pop(L, 1);
  return refuse_file(L, "read", path, cause);
}

int chunk_load_file(lua_State *L, const char *path) {
  int status = push_contents(L, path);
  if (status != LUA_OK) return status;
  size_t length = 0;
  const char *text = lua_tolstring(L, -1, &length), *end = text + length;
  const char *name = path ? lua_pushfstring(L, "@%s", path) : lua_pushliteral(L, "=stdin");
  text = skip_preamble(text, end);
  status = chunk_load_text(L, text, (size_t)(end - text), name);
  lua_replace(L, -3);
  lua_pop(L, 1);
  return status;
}

static int add_traceback(lua_State *L) {
  if (!lua_isstring(L, 1)) {
    // An error object that describes itself is shown as it chooses.
    if (luaL_callmeta(L, 1, "__tostring") && lua_type(L, -1) == LUA_TSTRING) return 1;
    lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1));
  }
  size_t length = 0;
  const char *message = lua_tolstring(L, -1, &length);
  if (strstr(message, "error loading module")) append_hint(L, "for_module", message, length);
  luaL_traceback(L, L, lua_tostring(L, -1), 1);
  return 1;
}

static lua_State *interruptible;

static void raise_interruption(lua_State *L, lua_Debug *event) {
  (void)event;
  lua_sethook(L, NULL, 0, 0);
  luaL_error(L, "interrupted!");
}

// Setting a hook is the one thing that Lua allows a signal handler to do.
static void request_interruption(int number) {
  (void)number;
  int every_event = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT;
  lua_sethook(interruptible, raise_interruption, every_event, 1);
}

int chunk_call(lua_State *L, int argument_count, int result_count) {
  int handler = lua_gettop(L) - argument_count;
  lua_pushcfunction(L, add_traceback);
  lua_insert(L, handler);
  // The handler serves once: a second Ctrl-C ends a process that is stuck outside Lua.
  struct sigaction action = {.sa_handler = request_interruption, .sa_flags = (int)SA_RESETHAND};
  struct sigaction previous;
  interruptible = L;
  sigaction(SIGINT, &action, &previous);
  int status = lua_pcall(L, argument_count, result_count, handler);
  sigaction(SIGINT, &previous, NULL);
  // An interruption that came too late must not strike the next statement.
  if (lua_gethook(L) == raise_interruption) lua_sethook(L, NULL, 0, 0);
  lua_remove(L, handler);
  return status;
}

bool chunk_report(lua_State *L, int status, const char *prefix) {
  if (status == LUA_OK) return true;
  const char *message = lua_tostring(L, -1);
  fflush(stdout);
  fprintf(stderr, "%s%s\n", prefix, message ? message : "(error object is not a string)");
  lua_pop(L, 1);
  return false;
}
