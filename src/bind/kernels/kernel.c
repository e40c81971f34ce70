// The kernel object: its properties, and launching it.
#include "bind/kernels/plan.h"

enum { SHAPE_ARGUMENT = 2, LAUNCH_OPTION_COUNT = 5, MAX_CLUSTER = 16 };

static const char *const LAUNCH_OPTIONS[] = {"grid",    "block",       "shared",
                                             "cluster", "cooperative", NULL};

static void release_kernel(void *object) { kernel_release(*(Kernel **)object); }

// NULL for one that was made from a Lua function.
static Kernel *check_kernel(lua_State *L, const State *state) {
  return *(Kernel **)bind_check(L, state, 1, CLASS_KERNEL);
}

static Kernel *check_code(lua_State *L, const State *state) {
  Kernel *kernel = check_kernel(L, state);
  return kernel ? kernel : newest_function_code(L);
}

static void push_properties(lua_State *L, State *state, const Kernel *kernel) {
  const Signature *signature = kernel->root->signature;
  lua_createtable(L, 0, 2);
  lua_pushstring(L, kernel->root->name);
  lua_setfield(L, -2, "name");
  lua_createtable(L, signature->count, 0);
  for (int i = 0; i < signature->count; i++) {
    lua_createtable(L, 0, 2);
    Text name = {0};
    kernel_parameter_name(kernel, i, &name);
    push_text(L, state, &name);
    lua_setfield(L, -2, "name");
    set_type_field(L, state, &signature->parameters[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "params");
}

void push_kernel(lua_State *L, State *state, Module *module, const char *name) {
  Context *context = bind_context(L, state);
  Kernel **kernel = bind_new(L, state, CLASS_KERNEL, sizeof(Kernel *));
  BIND_TRY(L, state, kernel_create(module, context, name, kernel));
  push_properties(L, state, *kernel);
  bind_set_properties(L);
}

typedef struct {
  State *state;
  Kernel *kernel;
  Pack *pack;
  LaunchShape shape;
} Call;

// Takes the Call, and then the kernel's arguments.
static int pack_and_launch(lua_State *L) {
  enum { KEPT = 1 };
  const Call *call = lua_touserdata(L, 1);
  State *state = call->state;
  Pack *pack = call->pack;
  bool launched;
  convert_arguments(L, state, call->kernel, pack, 2, KEPT);
  BIND_TRY(L, state, kernel_launch(call->kernel, state->runtime, &call->shape, pack, &launched));
  if (!launched || !pack->returned_count) return 0;
  BIND_TRY(L, state, pack_fetch(pack));
  write_back(L, pack, KEPT);
  return 0;
}

// A protected call lets go of the arrays as soon as any error passes, and allocates nothing. The
// kernel's own pack is taken only when an argument's metamethod launches that same kernel.
static int run_protected(lua_State *L, Call *call) {
  Kernel *kernel = call->kernel;
  Pack nested;
  bool reentered = kernel->packing;
  if (reentered) nested = (Pack){0};
  call->pack = reentered ? &nested : &kernel->pack;
  kernel->packing = true;
  kernel->references++;
  lua_pushcfunction(L, pack_and_launch);
  lua_copy(L, -1, 1);
  lua_pushlightuserdata(L, call);
  lua_copy(L, -1, SHAPE_ARGUMENT);
  lua_pop(L, 2);
  int result = lua_pcall(L, lua_gettop(L) - 1, 0, 0);
  pack_end(call->pack);
  if (reentered) pack_free(&nested);
  kernel->packing = reentered;
  kernel_release(kernel);
  return result == LUA_OK ? 0 : lua_error(L);
}

// Numbers and arrays need no protection. Whatever they cannot settle starts over with it.
static int run_call(lua_State *L, Call *call) {
  Kernel *kernel = call->kernel;
  if (!kernel) return launch_function_kernel(L, call->state, &call->shape);
  if (kernel->packing) return run_protected(L, call);
  bool launched;
  bool flat = convert_flat_arguments(L, call->state, kernel, &kernel->pack, SHAPE_ARGUMENT + 1);
  Status status = OK;
  if (flat)
    status = kernel_launch(kernel, call->state->runtime, &call->shape, &kernel->pack, &launched);
  pack_end(&kernel->pack);
  if (!flat || status == DEVICE_FULL) return run_protected(L, call);
  if (status != OK) bind_error(L, "%s", failure_message());
  return 0;
}

static int64_t check_count(lua_State *L, int index, const char *what) {
  int64_t count;
  if (test_integer(L, index, &count)) return count;
  if (lua_type(L, index) == LUA_TNUMBER)
    bind_argument_error(L, SHAPE_ARGUMENT, "integer expected for %s, got %.14g; use math.ceil",
                        what, lua_tonumber(L, index));
  bool is_array = test_array(L, bind_state(L), index) != NULL;
  bind_argument_error(L, SHAPE_ARGUMENT, "integer expected for %s, got %s", what,
                      is_array ? "array" : luaL_typename(L, index));
}

// An integer or {x, y, z}. It runs no Lua.
static void check_extent(lua_State *L, int index, const char *what, int64_t extent[3]) {
  extent[1] = extent[2] = 1;
  if (test_integer(L, index, &extent[0])) return;
  if (!lua_istable(L, index)) check_count(L, index, what);
  lua_Unsigned length = lua_rawlen(L, index);
  if (length < 1 || length > 3)
    bind_argument_error(L, SHAPE_ARGUMENT, "%s must be an integer, {x, y} or {x, y, z}", what);
  for (int axis = 0; axis < (int)length; axis++) {
    lua_rawgeti(L, index, axis + 1);
    extent[axis] = check_count(L, -1, what);
    lua_pop(L, 1);
  }
}

static void check_cluster(lua_State *L, uint8_t cluster[3]) {
  int64_t blocks[3];
  check_extent(L, -1, "cluster", blocks);
  for (int axis = 0, room = MAX_CLUSTER; axis < 3; room /= cluster[axis++]) {
    if (blocks[axis] < 1 || blocks[axis] > room)
      bind_argument_error(L, SHAPE_ARGUMENT, "a cluster has 1 to %d blocks", MAX_CLUSTER);
    cluster[axis] = (uint8_t)blocks[axis];
  }
}

// One pass over the table, since this runs at every launch. Upvalue 2 is from push_option_keys.
static void check_launch_options(lua_State *L, LaunchShape *shape) {
  const void *const *keys = lua_touserdata(L, lua_upvalueindex(2));
  if (!lua_istable(L, SHAPE_ARGUMENT))
    bind_type_error(L, SHAPE_ARGUMENT, "{grid = ..., block = ...}");
  bool has_grid = false, has_block = false;
  for (lua_pushnil(L); lua_next(L, SHAPE_ARGUMENT); lua_pop(L, 1)) {
    const void *key = lua_topointer(L, -2);
    if (key == keys[0]) {
      check_extent(L, -1, "grid", shape->grid);
      has_grid = true;
    } else if (key == keys[1]) {
      check_extent(L, -1, "block", shape->block);
      has_block = true;
    } else if (key == keys[2]) {
      shape->shared_bytes = check_count(L, -1, "shared");
    } else if (key == keys[3]) {
      check_cluster(L, shape->cluster);
    } else if (key == keys[4]) {
      if (!lua_isboolean(L, -1))
        bind_argument_error(L, SHAPE_ARGUMENT, "boolean expected for cooperative, got %s",
                            luaL_typename(L, -1));
      shape->cooperative = lua_toboolean(L, -1);
      shape->plain = !shape->cooperative;
    } else {
      check_options(L, SHAPE_ARGUMENT, LAUNCH_OPTIONS);
    }
  }
  if (!has_grid || !has_block)
    bind_argument_error(L, SHAPE_ARGUMENT, "'%s' is missing; give both, or use forall",
                        has_grid ? "block" : "grid");
}

static int kernel_launch_method(lua_State *L) {
  Call call = {.state = bind_enter(L)};
  call.kernel = check_kernel(L, call.state);
  check_launch_options(L, &call.shape);
  return run_call(L, &call);
}

static int kernel_forall(lua_State *L) {
  Call call = {.state = bind_enter(L), .shape.counts_threads = true};
  call.kernel = check_kernel(L, call.state);
  int64_t *threads = call.shape.grid;
  check_extent(L, SHAPE_ARGUMENT, "the thread count", threads);
  if (threads[0] < 0 || threads[1] < 0 || threads[2] < 0)
    bind_argument_error(L, SHAPE_ARGUMENT, "the thread count is negative");
  return run_call(L, &call);
}

static int kernel_attributes_method(lua_State *L) {
  State *state = bind_enter(L);
  Context *context = bind_context(L, state);
  DeviceFunction function;
  BIND_TRY(L, state, kernel_attributes(check_code(L, state), context, &function));
  const struct {
    const char *name;
    uint32_t value;
  } fields[] = {{"registers", function.registers},
                {"spilled", function.local_bytes},
                {"shared", function.static_shared_bytes},
                {"threads", function.max_threads}};
  lua_newtable(L);
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
    lua_pushinteger(L, fields[i].value);
    lua_setfield(L, -2, fields[i].name);
  }
  return 1;
}

static int kernel_occupancy_method(lua_State *L) {
  static const char *const KEYS[] = {"block", "shared", NULL};
  State *state = bind_enter(L);
  check_kernel(L, state);
  if (!check_options(L, SHAPE_ARGUMENT, KEYS)) bind_type_error(L, SHAPE_ARGUMENT, "{block = ...}");
  LaunchShape shape = {0};
  lua_getfield(L, SHAPE_ARGUMENT, "block");
  check_extent(L, -1, "block", shape.block);
  if (lua_getfield(L, SHAPE_ARGUMENT, "shared") != LUA_TNIL)
    shape.shared_bytes = check_count(L, -1, "shared");
  Context *context = bind_context(L, state);
  uint32_t blocks;
  BIND_TRY(L, state, kernel_occupancy(check_code(L, state), context, &shape, &blocks));
  lua_pushinteger(L, blocks);
  return 1;
}

static int kernel_source(lua_State *L) {
  State *state = bind_enter(L);
  const Kernel *kernel = check_kernel(L, state);
  if (!kernel) return push_function_source(L, state);
  lua_pushstring(L, text_string(&kernel->module->source.text));
  return 1;
}

static int kernel_call(lua_State *L) {
  bind_error(L, "a kernel needs a thread count; call k:forall(n, ...) or k:launch({grid = g, "
                "block = b}, ...)");
}

static int kernel_tostring(lua_State *L) {
  check_kernel(L, bind_enter(L));
  lua_getfield(L, 1, "name");
  lua_pushfstring(L, "gpulua.kernel: %s", lua_tostring(L, -1));
  return 1;
}

// Lua keeps one copy of each short string, so these addresses identify the options' keys.
static void push_option_keys(lua_State *L) {
  const void **keys = lua_newuserdatauv(L, LAUNCH_OPTION_COUNT * sizeof *keys, LAUNCH_OPTION_COUNT);
  for (int i = 0; i < LAUNCH_OPTION_COUNT; i++) {
    lua_pushstring(L, LAUNCH_OPTIONS[i]);
    keys[i] = lua_topointer(L, -1);
    lua_setiuservalue(L, -2, i + 1);
  }
}

void kernel_class_open(lua_State *L, State *state) {
  static const luaL_Reg methods[] = {{"forall", kernel_forall},
                                     {"attributes", kernel_attributes_method},
                                     {"occupancy", kernel_occupancy_method},
                                     {"source", kernel_source},
                                     {NULL, NULL}};
  static const luaL_Reg metamethods[] = {
      {"__call", kernel_call}, {"__tostring", kernel_tostring}, {NULL, NULL}};
  bind_class(L, state, CLASS_KERNEL, "gpulua.kernel", release_kernel, metamethods, methods);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[CLASS_KERNEL].metatable);
  lua_getfield(L, -1, "__index");
  push_option_keys(L);
  bind_push_closure(L, kernel_launch_method, 1);
  lua_setfield(L, -2, "launch");
  lua_pop(L, 2);
}
