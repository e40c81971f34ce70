// Kernels made from Lua functions. Such a handle's user value is a record from
// lua/gpulua/compiler/kernel.lua, with a plan for each signature that it has been launched with.
#include "bind/kernels/plan.h"

enum { SELF = 1, FUNCTION = 2 }; // the function takes the launch shape's place on the stack
enum { RECORD_FUNCTION = 1, RECORD_PLANS = 2 };

static void push_helper(lua_State *L, const State *state, const char *name) {
  bind_require(L, state, "gpulua.compiler.kernel");
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}

int push_function_kernel(lua_State *L, State *state) {
  lua_settop(L, 2);
  bind_new(L, state, CLASS_KERNEL, sizeof(Kernel *));
  push_helper(L, state, "create");
  lua_pushvalue(L, 1);
  lua_pushvalue(L, 2);
  lua_call(L, 2, 2);
  lua_insert(L, -2);
  lua_setiuservalue(L, 3, 1);
  bind_set_properties(L);
  return 1;
}

int push_function_source(lua_State *L, State *state) {
  lua_getiuservalue(L, SELF, 1);
  lua_replace(L, SELF);
  push_helper(L, state, "source");
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 1);
  return 1;
}

// NULL where a finalizer has brought back a kernel whose code is gone.
static Kernel *code_of(const Plan *plan) { return *plan->handle ? plan->code : NULL; }

Kernel *newest_function_code(lua_State *L) {
  lua_getiuservalue(L, SELF, 1);
  lua_rawgeti(L, -1, RECORD_PLANS);
  bool has_plan = lua_rawgeti(L, -1, (lua_Integer)lua_rawlen(L, -1)) != LUA_TNIL;
  Kernel *code = has_plan ? code_of(lua_touserdata(L, -1)) : NULL;
  if (!code)
    bind_error(L, "a Lua kernel is compiled for its arguments; launch it first, as with "
                  "k:forall(0, ...)");
  return code;
}

// forall rounds its count up to whole blocks.
static bool is_large(const LaunchShape *shape) {
  enum { MOST_THREADS = 1024 };
  for (int axis = 0; axis < 3; axis++) {
    double threads = (double)shape->grid[axis];
    threads = shape->counts_threads ? threads + MOST_THREADS : threads * (double)shape->block[axis];
    if (threads > PLAN_SMALL) return true;
  }
  return false;
}

static Status launch_packed(Kernel *code, const Plan *plan, Runtime *runtime, LaunchShape shape) {
  bool launched;
  memcpy(code->pack.bytes, &plan->sites, sizeof plan->sites);
  code->origin.name = plan->name;
  if (plan->shared_bytes > shape.shared_bytes) shape.shared_bytes = plan->shared_bytes;
  return kernel_launch(code, runtime, &shape, &code->pack, &launched);
}

// Launches by the plan on top, if it fits. An array that it cannot take is an error only where the
// plan was made for this very launch: an older one may have failed a later test.
static bool try_plan(lua_State *L, State *state, const LaunchShape *shape, int count, bool is_new) {
  Plan *plan = lua_touserdata(L, -1);
  if (plan->has_lookups) plan_refresh(L, FUNCTION, count);
  int top = lua_gettop(L);
  if (!plan->is_large && is_large(shape)) return false;
  for (int attempt = 0;; attempt++) {
    Kernel *code = code_of(plan);
    if (!code) return false;
    Walk walk;
    walk.L = L;
    walk.state = state;
    walk.plan = plan;
    walk.pack = &code->pack;
    bool fits;
    Status status = plan_follow(&walk, FUNCTION, count, &fits);
    if (fits) status = launch_packed(code, plan, state->runtime, *shape);
    pack_end(&code->pack);
    if (walk.culprit && is_new) plan_blame(&walk, top);
    if (status == OK || walk.culprit) {
      plan_remember(&walk);
      return fits;
    }
    lua_settop(L, top);
    bind_recover(L, state, status, attempt);
  }
}

static void set_extent(lua_State *L, const char *name, const int64_t extent[3]) {
  lua_createtable(L, 3, 0);
  for (int axis = 0; axis < 3; axis++) {
    lua_pushinteger(L, extent[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
  lua_setfield(L, -2, name);
}

// Pushes a new plan, or nil once the interpreter has run the launch.
static void push_plan(lua_State *L, const State *state, const LaunchShape *shape, int count) {
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  push_helper(L, state, "miss");
  lua_getiuservalue(L, SELF, 1);
  lua_newtable(L);
  set_extent(L, "grid", shape->grid);
  if (!shape->counts_threads) set_extent(L, "block", shape->block);
  lua_pushboolean(L, is_large(shape));
  lua_setfield(L, -2, "is_large");
  for (int i = 1; i <= count; i++) lua_pushvalue(L, FUNCTION + i);
  lua_call(L, 2 + count, 1);
}

int launch_function_kernel(lua_State *L, State *state, LaunchShape *shape) {
  int count = lua_gettop(L) - FUNCTION;
  lua_getiuservalue(L, SELF, 1);
  lua_rawgeti(L, -1, RECORD_FUNCTION);
  lua_replace(L, FUNCTION);
  lua_rawgeti(L, -1, RECORD_PLANS);
  int plans = lua_gettop(L);
  for (int i = 1; lua_rawgeti(L, plans, i) != LUA_TNIL; i++, lua_settop(L, plans))
    if (try_plan(L, state, shape, count, false)) return 0;
  push_plan(L, state, shape, count);
  if (!lua_isnil(L, -1) && !try_plan(L, state, shape, count, true))
    bind_error(
        L, "the kernel's values changed while it was compiled, as when an __index function gives "
           "another kind each time; pass them as arguments");
  return 0;
}
