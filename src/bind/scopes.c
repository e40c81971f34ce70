// gpu.scope: a named stretch of a script, for Nsight's timeline and for --profile.
#include "bind/bind.h"

typedef struct Scope {
  Runtime *runtime; // NULL unless it is open
  struct Scope *outer;
  Label path; // "step/forward", while profiling
} Scope;

// Coroutines may close scopes in any order. NVTX's ranges nest, so there the innermost ends.
static void end_scope(void *object) {
  Scope *scope = object;
  Runtime *runtime = scope->runtime;
  if (!runtime) return;
  Scope **link = &runtime->scopes;
  while (*link != scope) link = &(*link)->outer;
  *link = scope->outer;
  runtime->scope = runtime->scopes ? runtime->scopes->path : 0;
  scope->runtime = NULL;
  cuda_range_pop();
}

static int close_scope(lua_State *L) {
  Scope *scope = bind_test(L, lua_touserdata(L, lua_upvalueindex(1)), 1, CLASS_SCOPE);
  if (scope) end_scope(scope);
  return 0;
}

static Status intern_path(Runtime *runtime, const char *name, Label *path) {
  Text text = {0};
  if (runtime->scope) text_format(&text, "%s/", label_text(&runtime->labels, runtime->scope));
  text_add(&text, name);
  Status status = text_status(&text);
  if (status == OK) status = label_intern(&runtime->labels, text_string(&text), path);
  text_free(&text);
  return status;
}

static int open_scope(lua_State *L) {
  State *state = bind_enter(L);
  const char *name = check_string(L, 1);
  refuse_extra(L, 1, "write `local _ <close> = gpu.scope(name)`");
  Scope *scope = bind_new(L, state, CLASS_SCOPE, sizeof *scope);
  Runtime *runtime = state->runtime;
  if (runtime->settings.profile) BIND_TRY(L, state, intern_path(runtime, name, &scope->path));
  scope->runtime = runtime;
  scope->outer = runtime->scopes;
  runtime->scopes = scope;
  runtime->scope = scope->path;
  cuda_range_push(name);
  return 1;
}

void open_scopes(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {{"scope", open_scope}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__close", close_scope}, {NULL, NULL}};
  bind_class(L, state, CLASS_SCOPE, "gpulua.scope", end_scope, metamethods, NULL);
  bind_register(L, state->module, functions);
}
