// gpu.world, and a world's methods.
#include "bind/world/world.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "bind/warnings.h"
#include "runtime/runtime.h"
#include "world/agreement.h"

enum { SELF = 1, VALUE, OPTIONS };

// For a call that has met the other ranks, and so cannot be tried again.
static void raise_failure(lua_State *L, Status status) {
  if (status != OK) bind_error(L, "%s", failure_message());
}

// A finalizer runs at a different moment on each rank.
static void refuse_finalizer(lua_State *L) {
  if (bind_in_finalizer(L))
    bind_error(L, "a finalizer cannot wait for other ranks; make this call from the script");
}

static World *check_world(lua_State *L, State *state) {
  World *world = *(World **)bind_check(L, state, SELF, CLASS_WORLD);
  refuse_finalizer(L);
  raise_failure(L, job_check(world->job));
  return world;
}

static int64_t check_between(lua_State *L, int index, int argument, const char *what, int64_t low,
                             int64_t high) {
  int64_t value;
  if (!test_integer(L, index, &value) || value < low || value > high)
    bind_argument_error(L, argument, "%s must be an integer from %lld to %lld", what,
                        (long long)low, (long long)high);
  return value;
}

static Combiner check_op(lua_State *L) {
  for (int op = 0; lua_type(L, -1) == LUA_TSTRING && op < COMBINER_COUNT; op++)
    if (strcmp(lua_tostring(L, -1), COMBINER_NAMES[op]) == 0) return (Combiner)op;
  bind_argument_error(L, OPTIONS, "op must be \"sum\", \"prod\", \"min\" or \"max\"");
}

static bool push_option(lua_State *L, const char *name) {
  lua_pushstring(L, name);
  return lua_rawget(L, OPTIONS) != LUA_TNIL;
}

static Request check_request(lua_State *L, const World *world, Pattern pattern) {
  const PatternInfo *info = &PATTERNS[pattern];
  Request request = {.pattern = pattern,
                     .axis = info->cuts || info->joins || pattern == HALO,
                     .width = pattern == HALO};
  if (lua_gettop(L) < OPTIONS) return request;
  refuse_extra(L, OPTIONS, "put the options in one table");
  if (!check_options(L, OPTIONS, info->options)) return request;
  if (push_option(L, "op")) request.op = check_op(L);
  if (push_option(L, "root"))
    request.root = (int)check_between(L, -1, OPTIONS, "root", 1, world->size) - 1;
  if (push_option(L, "axis")) {
    request.axis = (int)check_between(L, -1, OPTIONS, "axis", -MAX_AXES, MAX_AXES);
    if (!request.axis) bind_argument_error(L, OPTIONS, "axes count from 1, or from -1 at the end");
  }
  if (push_option(L, "width"))
    request.width = check_between(L, -1, OPTIONS, "width", 1, MAX_ELEMENTS);
  if (push_option(L, "periodic") && !lua_isboolean(L, -1))
    bind_argument_error(L, OPTIONS, "periodic must be true or false");
  request.periodic = lua_toboolean(L, -1);
  return request;
}

static Message *start_message(lua_State *L, State *state, Request request) {
  Message *message = &state->membership->message;
  description_start(&message->description, &request);
  raise_failure(L, text_status(&message->description));
  message->count = 0;
  return message;
}

static void add_value(lua_State *L, State *state, const World *world, Message *message) {
  message_add_argument(L, state, VALUE, message);
  raise_failure(L, message_seal(world, message));
}

static int run_in_place(lua_State *L, State *state, World *world, Message *message) {
  add_value(L, state, world, message);
  for (size_t i = 0; i < message->count; i++) bind_before_write(L, state, message->items[i].given);
  BIND_TRY(L, state, collective_run(world, message));
  lua_settop(L, VALUE);
  return 1;
}

static int run_for_results(lua_State *L, State *state, World *world, Message *message) {
  message_push_results(L, state, world, message);
  BIND_TRY(L, state, collective_run(world, message));
  return 1;
}

static int run_on_number(lua_State *L, World *world, Message *message) {
  Scalar value;
  test_scalar(L, VALUE, &value);
  description_add(&message->description, &(Entry){.kind = ENTRY_NUMBER});
  raise_failure(L, collective_number(world, message, &value));
  push_scalar(L, value);
  return 1;
}

// Only the root need know what it scatters, so it tells the others first.
static int scatter(lua_State *L, State *state, World *world, Request request) {
  bool gives = world->rank == request.root || !lua_isnoneornil(L, VALUE);
  Message *message = start_message(L, state, request);
  if (gives) add_value(L, state, world, message);
  Text heading = {.data = (char *)&request, .length = sizeof request};
  raise_failure(L, agree(world, &heading, NULL));
  raise_failure(L, broadcast_description(world, request.root, &message->description));
  if (gives && world->rank != request.root)
    add_value(L, state, world, start_message(L, state, request));
  return run_for_results(L, state, world, message);
}

// Upvalue 2 is the pattern.
static int collective(lua_State *L) {
  State *state = bind_enter(L);
  World *world = check_world(L, state);
  Pattern pattern = (Pattern)lua_tointeger(L, lua_upvalueindex(2));
  if (lua_gettop(L) < VALUE) lua_settop(L, VALUE);
  Request request = check_request(L, world, pattern);
  if (pattern == SCATTER) return scatter(L, state, world, request);
  Message *message = start_message(L, state, request);
  if (pattern_is_in_place(pattern) && lua_type(L, VALUE) == LUA_TNUMBER)
    return run_on_number(L, world, message);
  if (pattern_is_in_place(pattern) || pattern == HALO)
    return run_in_place(L, state, world, message);
  add_value(L, state, world, message);
  if (pattern != GATHER || world->rank == request.root)
    return run_for_results(L, state, world, message);
  BIND_TRY(L, state, collective_run(world, message));
  lua_pushnil(L);
  return 1;
}

static Message *start_pair(lua_State *L, State *state, const World *world, Pattern pattern,
                           int rank_index) {
  refuse_extra(L, rank_index, "there are no tags; calls between two ranks pair up in order");
  int peer = (int)check_between(L, rank_index, rank_index, "the rank", 1, world->size) - 1;
  if (peer == world->rank)
    bind_argument_error(L, rank_index,
                        "that is this rank, which would wait for itself; use assign");
  Message *message = start_message(L, state, (Request){.pattern = pattern});
  message->peer = peer;
  return message;
}

static int send(lua_State *L) {
  State *state = bind_enter(L);
  World *world = check_world(L, state);
  Message *message = start_pair(L, state, world, SEND, VALUE + 1);
  add_value(L, state, world, message);
  BIND_TRY(L, state, collective_run(world, message));
  return 0;
}

static int recv(lua_State *L) {
  State *state = bind_enter(L);
  World *world = check_world(L, state);
  if (lua_type(L, VALUE) != LUA_TNUMBER)
    return run_in_place(L, state, world, start_pair(L, state, world, RECV, VALUE + 1));
  Message *message = start_pair(L, state, world, RECV, VALUE);
  raise_failure(L, ask_for_description(world, message->peer, &message->description));
  return run_for_results(L, state, world, message);
}

static int barrier(lua_State *L) {
  State *state = bind_enter(L);
  World *world = check_world(L, state);
  refuse_extra(L, SELF, "a barrier is for the whole world");
  BIND_TRY(L, state, runtime_sync(state->runtime));
  raise_failure(L, agree_on(world, BARRIER));
  return 0;
}

static void push_world(lua_State *L, State *state, World *world) {
  *(World **)bind_new(L, state, CLASS_WORLD, sizeof(World *)) = world;
  lua_newtable(L);
  lua_pushinteger(L, world->rank + 1);
  lua_setfield(L, -2, "rank");
  lua_pushinteger(L, world->size);
  lua_setfield(L, -2, "size");
  bind_set_properties(L);
}

static int split(lua_State *L) {
  State *state = bind_enter(L);
  World *world = check_world(L, state), *part;
  int group = (int)check_between(L, 2, 2, "the group", 0, INT_MAX);
  int key = lua_isnoneornil(L, 3) ? 0 : (int)check_between(L, 3, 3, "the key", INT_MIN, INT_MAX);
  refuse_extra(L, 3, "give a group and a key");
  raise_failure(L, world_split(world, group, key, &part));
  push_world(L, state, part);
  return 1;
}

static int world_tostring(lua_State *L) {
  const World *world = *(World **)bind_check(L, bind_enter_to_look(L), SELF, CLASS_WORLD);
  lua_pushfstring(L, "gpulua.world: rank %d of %d", world->rank + 1, world->size);
  if (!world->comm) return 1;
  const char *through = world->nccl          ? "NCCL"
                        : world->shares_gpus ? "MPI, as ranks share a GPU"
                        : world->lacks_nccl  ? "MPI, as a rank has no NCCL"
                                             : "MPI";
  lua_pushfstring(L, " on %s, through %s", world->job->context->device->info.id, through);
  lua_concat(L, 2);
  return 1;
}

// Most scripts have no world, so its class is made when the first is.
static void open_class(lua_State *L, State *state) {
  static const luaL_Reg metamethods[] = {{"__tostring", world_tostring}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"send", send}, {"recv", recv}, {"barrier", barrier}, {"split", split}, {NULL, NULL}};
  bind_class(L, state, CLASS_WORLD, "gpulua.world", NULL, metamethods, methods);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[CLASS_WORLD].metatable);
  lua_getfield(L, -1, "__index");
  for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
    if (!PATTERNS[pattern].options) continue;
    lua_pushinteger(L, pattern);
    bind_push_closure(L, collective, 1);
    lua_setfield(L, -2, PATTERNS[pattern].name);
  }
  lua_pop(L, 2);
}

static void join(lua_State *L, State *state, const void *communicator) {
  refuse_finalizer(L);
  BIND_TRY(L, state, runtime_finish_compiles(state->runtime)); // MPI sets variables as it starts
  Membership *membership = host_zalloc(1, sizeof *membership);
  if (!membership) bind_error(L, NO_HOST_MEMORY);
  if (job_join(state->runtime, communicator, &membership->job) != OK) {
    host_free(membership);
    raise_failure(L, FAILED);
  }
  state->membership = membership;
}

void world_adopt(lua_State *L, State *state, const void *communicator) {
  if (state->membership)
    bind_error(L, "this state has its world already; hand over the communicator once, before the "
                  "script calls gpu.world");
  join(L, state, communicator);
}

// Its upvalues are the state, gpu.list, and the world once there is one.
static int gpu_world(lua_State *L) {
  State *state = bind_enter(L);
  refuse_extra(L, 0, "split the world for a part of it");
  if (lua_isnil(L, lua_upvalueindex(3))) {
    if (!state->membership) join(L, state, NULL);
    lua_pushvalue(L, lua_upvalueindex(2));
    state->membership->make_list = luaL_ref(L, LUA_REGISTRYINDEX);
    open_class(L, state);
    World *world = state->membership->job->worlds[0];
    push_world(L, state, world);
    lua_replace(L, lua_upvalueindex(3));
    if (world->lacks_nccl && world->rank == 0)
      bind_warn(L, "a rank has no NCCL, so GPU arrays will go through the host; install libnccl2, "
                   "or the wheel nvidia-nccl-cu13 (or -cu12)");
  }
  lua_pushvalue(L, lua_upvalueindex(3));
  return 1;
}

void world_close(State *state) {
  Membership *membership = state->membership;
  if (!membership) return;
  state->membership = NULL;
  job_leave(membership->job);
  text_free(&membership->message.description);
  host_free(membership->message.items);
  host_free(membership);
}

// After the kernels' part, which has gpu.list.
void open_world(lua_State *L, State *state) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  lua_getfield(L, -1, "list");
  lua_pushnil(L);
  bind_push_closure(L, gpu_world, 2);
  lua_setfield(L, -2, "world");
  lua_pop(L, 1);
}
