// The REPL: gathers lines into a statement, runs it and shows its results. Completion, `help` and
// the showing of tables are in lua/gpulua/repl.
#include "cli/repl.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/chunk.h"
#include "cli/editor.h"
#include "cli/session.h"

static const char CHUNK_NAME[] = "=stdin";

typedef struct {
  lua_State *L;
  Editor *editor;
} Repl;

typedef struct {
  const char *text;
  size_t length;
  int columns;
} CompletionRequest;

// The registry keeps the strings of the last completion alive under this key.
static const char completion_key = 0;

static int run_completer(lua_State *L) {
  const CompletionRequest *request = lua_touserdata(L, 1);
  session_push_module(L, "gpulua.repl.complete");
  lua_pushlstring(L, request->text, request->length);
  lua_pushinteger(L, request->columns);
  lua_call(L, 2, 1);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &completion_key);
  lua_getfield(L, -1, "insertion");
  lua_getfield(L, -2, "listing");
  return 2;
}

// Runs inside the editor, which no Lua error may jump over.
static Completion complete(void *context, const char *text, size_t length, int columns) {
  lua_State *L = context;
  int top = lua_gettop(L);
  CompletionRequest request = {text, length, columns};
  Completion completion = {NULL, NULL};
  lua_pushcfunction(L, run_completer);
  lua_pushlightuserdata(L, &request);
  if (lua_pcall(L, 1, 2, 0) == LUA_OK)
    completion = (Completion){lua_tostring(L, -2), lua_tostring(L, -1)};
  lua_settop(L, top);
  return completion;
}

// Pushes the line if there is one. The prompt is a raw global, since strict modes raise on others.
static Input push_line(Repl *repl, const char *prompt_name, const char *default_prompt) {
  lua_State *L = repl->L;
  lua_pushglobaltable(L);
  lua_pushstring(L, prompt_name);
  bool custom = lua_rawget(L, -2) != LUA_TNIL;
  const char *prompt = custom ? luaL_tolstring(L, -1, NULL) : lua_pushstring(L, default_prompt);
  const char *line = NULL;
  size_t length = 0;
  Input input = editor_read(repl->editor, prompt, &line, &length);
  lua_pop(L, 3);
  if (input == INPUT_LINE) lua_pushlstring(L, line, length);
  if (input == INPUT_CANCELLED) putchar('\n');
  return input;
}

// Whether the status, with its message on top of the stack, only says that the text ended early.
static bool is_unfinished(lua_State *L, int status) {
  static const char ending[] = "<eof>";
  if (status != LUA_ERRSYNTAX) return false;
  size_t length = 0;
  const char *message = lua_tolstring(L, -1, &length);
  return length >= strlen(ending) && strcmp(message + length - strlen(ending), ending) == 0;
}

// Compiles the text on top of the stack as an expression, else as a statement, and pushes the
// function or the message. An expression may span lines too.
static int compile(lua_State *L, bool *unfinished) {
  size_t length = 0, expression_length = 0;
  const char *text = lua_tolstring(L, -1, &length);
  bool marked = text[0] == '='; // as in `=1 + 1`
  lua_pushliteral(L, "return ");
  lua_pushlstring(L, text + marked, length - marked);
  lua_concat(L, 2);
  const char *expression = lua_tolstring(L, -1, &expression_length);
  int status = luaL_loadbuffer(L, expression, expression_length, CHUNK_NAME);
  lua_remove(L, -2);
  *unfinished = is_unfinished(L, status);
  if (status == LUA_OK || marked) return status;
  lua_pop(L, 1);
  status = luaL_loadbuffer(L, text, length, CHUNK_NAME);
  *unfinished = status != LUA_OK && (*unfinished || is_unfinished(L, status));
  if (status == LUA_ERRSYNTAX && !*unfinished) chunk_explain(L, text, length);
  return status;
}

// Examples are full of locals, and one that is pasted here would fail a line later with no clue.
static void warn_of_local(const char *statement) {
  static const char keyword[] = "local ";
  if (strncmp(statement + strspn(statement, " \t"), keyword, strlen(keyword)) == 0)
    fputs("hint: a local ends with its statement here; leave out 'local' to keep it\n", stderr);
}

// On INPUT_LINE, the top of the stack is what compile() left there.
static Input read_statement(Repl *repl, int *status) {
  lua_State *L = repl->L;
  Input input = push_line(repl, "_PROMPT", "> ");
  if (input != INPUT_LINE) return input;
  int text = lua_gettop(L);
  bool unfinished = false;
  for (*status = compile(L, &unfinished); unfinished; *status = compile(L, &unfinished)) {
    lua_pushvalue(L, text);
    lua_pushliteral(L, "\n");
    input = push_line(repl, "_PROMPT2", ">> ");
    if (input == INPUT_CANCELLED) return input;
    if (input == INPUT_END) break;
    lua_concat(L, 3);
    lua_replace(L, text);
    lua_settop(L, text);
  }
  lua_settop(L, text + 1);
  if (lua_rawlen(L, text) > 0) editor_remember(repl->editor, lua_tostring(L, text));
  if (*status == LUA_OK) warn_of_local(lua_tostring(L, text));
  return INPUT_LINE;
}

static int show_results(lua_State *L) {
  session_push_module(L, "gpulua.repl.show");
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 0);
  return 0;
}

// Waits for the device too, so that a kernel's output and errors come before the next prompt.
static int run_statement(lua_State *L) {
  int below = lua_gettop(L) - 1;
  int status = chunk_call(L, 0, LUA_MULTRET);
  int result_count = lua_gettop(L) - below;
  if (status == LUA_OK && result_count > 0) {
    luaL_checkstack(L, LUA_MINSTACK, "too many results to print");
    lua_pushcfunction(L, show_results);
    lua_insert(L, below + 1);
    status = chunk_call(L, result_count, 0);
  }
  return status == LUA_OK ? session_wait(L) : status;
}

static void do_nothing(int number) { (void)number; }

// Outside a statement's Lua code, as in the wait for a long kernel, there is nothing to stop; but
// a first Ctrl-C must not cost the user the REPL. A second one does end it.
static void absorb_one_interruption(void) {
  struct sigaction action = {.sa_handler = do_nothing, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
  sigaction(SIGINT, &action, NULL);
}

static int loop(lua_State *L) {
  Repl *repl = lua_touserdata(L, 1);
  session_push_module(L, "gpulua.repl.help");
  lua_pushglobaltable(L);
  lua_pushliteral(L, "help");
  if (lua_rawget(L, -2) == LUA_TNIL) {
    lua_pushliteral(L, "help");
    lua_pushvalue(L, 2);
    lua_rawset(L, 3);
  }
  for (Input input = INPUT_LINE; input != INPUT_END;) {
    int status = LUA_OK;
    lua_settop(L, 0);
    absorb_one_interruption();
    input = read_statement(repl, &status);
    if (input == INPUT_LINE) chunk_report(L, status == LUA_OK ? run_statement(L) : status, "");
  }
  putchar('\n');
  return 0;
}

void repl_run(lua_State *L) {
  Repl repl = {L, editor_open(complete, L)};
  if (!repl.editor) luaL_error(L, "not enough memory");
  lua_pushcfunction(L, loop);
  lua_pushlightuserdata(L, &repl);
  struct sigaction previous;
  sigaction(SIGINT, NULL, &previous);
  int status = lua_pcall(L, 1, 0, 0);
  sigaction(SIGINT, &previous, NULL);
  editor_close(repl.editor);
  if (status != LUA_OK) lua_error(L);
}
