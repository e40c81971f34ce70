// Streams and graphs: the two ways to run a Lua function with its work sent somewhere else.
//
// Both call it in protected mode and without a continuation. So it cannot yield, no other code
// ever sees the changed state, and an error restores that state even in a coroutine that nobody
// closes.
#include <inttypes.h>

#include "bind/bind.h"
#include "queue/queue.h"
#include "runtime/capture.h"

static void check_function(lua_State *L, int index) {
  if (!lua_isfunction(L, index)) bind_type_error(L, index, "function");
}

// Both kinds of object hold one pointer.
static void *check_handle(lua_State *L, const State *state, Class class) {
  return *(void **)bind_check(L, state, 1, class);
}

static void release_stream(void *object) {
  void **handle = object;
  if (*handle) stream_release(*handle);
}

static int new_stream(lua_State *L) {
  State *state = bind_enter(L);
  Context *context = bind_context(L, state);
  void **handle = bind_new(L, state, CLASS_STREAM, sizeof *handle);
  Stream *stream;
  BIND_TRY(L, state, stream_acquire(context, &stream));
  *handle = stream;
  return 1;
}

static int run_on_stream(lua_State *L) {
  State *state = bind_enter(L);
  Stream *stream = check_handle(L, state, CLASS_STREAM), *previous = stream->context->stream;
  check_function(L, 2);
  Status entered = stream_select(stream);
  bool raised = entered == OK && lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0) != LUA_OK;
  Status left = stream_select(previous);
  if (raised) return lua_error(L);
  if (entered != OK || left != OK) bind_error(L, "%s", failure_message());
  return lua_gettop(L) - 1;
}

static int sync_stream(lua_State *L) {
  State *state = bind_enter(L);
  Stream *stream = check_handle(L, state, CLASS_STREAM);
  BIND_TRY(L, state, queue_wait_stream(stream));
  return 0;
}

static void release_graph(void *object) {
  void **handle = object;
  if (*handle) graph_release(*handle);
}

static int capture(lua_State *L) {
  State *state = bind_enter(L);
  check_function(L, 1);
  Context *context = bind_context(L, state);
  void **handle = bind_new(L, state, CLASS_GRAPH, sizeof *handle);
  lua_pushvalue(L, 1);
  BIND_TRY(L, state, capture_begin(context));
  state->finalizer_captures = bind_in_finalizer(L);
  if (lua_pcall(L, 0, 0, 0) != LUA_OK) {
    capture_abandon(context);
    return lua_error(L);
  }
  Graph *graph;
  if (capture_end(context, &graph) != OK) bind_error(L, "%s", failure_message());
  *handle = graph;
  return 1;
}

static int do_nothing(lua_State *L) {
  (void)L;
  return 0;
}

// Ctrl-C sets a hook, which Lua runs only at a call or an instruction.
static void let_hook_run(lua_State *L) {
  if (!(lua_gethookmask(L) & LUA_MASKCALL)) return;
  lua_pushcfunction(L, do_nothing);
  lua_call(L, 0, 0);
}

static int run_graph(lua_State *L) {
  State *state = bind_enter(L);
  check_handle(L, state, CLASS_GRAPH);
  int64_t times = lua_isnoneornil(L, 2) ? 1 : check_integer(L, 2);
  if (times < 0) bind_argument_error(L, 2, "a count of 0 or more expected, got %" PRId64, times);
  for (int64_t run = 0; run < times; run++) {
    if (run > 0) let_hook_run(L);
    BIND_TRY(L, state, graph_run(check_handle(L, state, CLASS_GRAPH)));
  }
  return 0;
}

void open_streams(lua_State *L, State *state) {
  static const luaL_Reg stream[] = {{"run", run_on_stream}, {"sync", sync_stream}, {NULL, NULL}};
  static const luaL_Reg graph[] = {{"run", run_graph}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"stream", new_stream}, {"capture", capture}, {NULL, NULL}};
  bind_class(L, state, CLASS_STREAM, "gpulua.stream", release_stream, NULL, stream);
  bind_class(L, state, CLASS_GRAPH, "gpulua.graph", release_graph, NULL, graph);
  bind_register(L, state->module, functions);
}
