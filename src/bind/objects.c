// Userdata classes. An object lives in C memory on the state's list, and its userdata only points
// at it: Lua never finalizes what is made while the state closes, and the list lets us release that
// too.
#include <stdalign.h>
#include <stddef.h>
#include <string.h>

#include "base/memory.h"
#include "bind/internal.h"

typedef struct Object {
  struct Object *previous, *next;
  Class class;
  alignas(max_align_t) char payload[];
} Object;

// Where a metatable holds the address of its class's entry in the state.
enum { CLASS_SLOT = 1 };

static void destroy(State *state, Object *object) {
  *(object->previous ? &object->previous->next : &state->objects) = object->next;
  if (object->next) object->next->previous = object->previous;
  void (*release)(void *) = state->classes[object->class].release;
  if (release) release(object->payload);
  host_free(object);
}

void objects_close(State *state) {
  while (state->objects) destroy(state, state->objects);
}

static Object **test_handle(lua_State *L, const State *state, int index, Class class) {
  Object **handle = lua_touserdata(L, index);
  if (!handle || !lua_getmetatable(L, index)) return NULL;
  lua_rawgeti(L, -1, CLASS_SLOT);
  bool matches = lua_touserdata(L, -1) == &state->classes[class];
  lua_pop(L, 2);
  return matches ? handle : NULL;
}

static int finalize_object(lua_State *L) {
  State *state = lua_touserdata(L, lua_upvalueindex(1));
  Object **handle = test_handle(L, state, 1, (Class)lua_tointeger(L, lua_upvalueindex(2)));
  if (!handle || !*handle || !state->runtime) return 0;
  Object *object = *handle;
  *handle = NULL;
  destroy(state, object);
  return 0;
}

static int finalize_array(lua_State *L) {
  const State *state = lua_touserdata(L, lua_upvalueindex(1));
  Array *array = test_array(L, state, 1);
  if (!array) return 0;
  ((Handle *)array)->mark = 0; // another library's userdata may come to lie here
  if (state->runtime) array_release(array);
  return 0;
}

static void push_finalizer(lua_State *L, Class class) {
  lua_pushinteger(L, class);
  bind_push_closure(L, class == CLASS_ARRAY ? finalize_array : finalize_object, 1);
}

void bind_class(lua_State *L, State *state, Class class, const char *name,
                void (*release)(void *object), const luaL_Reg *metamethods,
                const luaL_Reg *methods) {
  lua_newtable(L);
  lua_pushlightuserdata(L, &state->classes[class]);
  lua_rawseti(L, -2, CLASS_SLOT);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__name");
  // Hidden, so that no script can finalize an object that a running call still uses.
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__metatable");
  push_finalizer(L, class);
  lua_setfield(L, -2, "__gc");
  if (methods) {
    lua_newtable(L);
    push_state(L);
    luaL_setfuncs(L, methods, 1);
    lua_setfield(L, -2, "__index");
  }
  if (metamethods) {
    push_state(L);
    luaL_setfuncs(L, metamethods, 1);
  }
  state->classes[class].name = name;
  state->classes[class].release = release;
  state->classes[class].identity = lua_topointer(L, -1);
  state->classes[class].metatable = luaL_ref(L, LUA_REGISTRYINDEX);
}

static void set_class(lua_State *L, const State *state, Class class) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[class].metatable);
  lua_setmetatable(L, -2);
}

static void *new_object(lua_State *L, State *state, Class class, size_t bytes, bool zeroed) {
  Object **handle = lua_newuserdatauv(L, sizeof(void *), 1);
  *handle = NULL;
  set_class(L, state, class);
  Object *object = NULL;
  if (bytes < PTRDIFF_MAX)
    object = zeroed ? host_zalloc(1, sizeof *object + bytes) : host_alloc(sizeof *object + bytes);
  if (!object)
    bind_error(L, "not enough host memory for %zu bytes; release some, or work in smaller pieces",
               bytes);
  *object = (Object){.next = state->objects, .class = class};
  if (object->next) object->next->previous = object;
  *handle = state->objects = object;
  return object->payload;
}

void *bind_new(lua_State *L, State *state, Class class, size_t bytes) {
  // Roughly what each holds in the host and the driver. Dropped ones would otherwise pile up.
  static const size_t HIDDEN_BYTES[CLASS_COUNT] = {
      [CLASS_MODULE] = 64 << 10, [CLASS_STREAM] = 64 << 10, [CLASS_GRAPH] = 16 << 10,
      [CLASS_KERNEL] = 1 << 10,  [CLASS_LIST] = 1 << 10,    [CLASS_EVENT] = 1 << 10,
  };
  collector_charge(L, state, HIDDEN_BYTES[class]);
  return new_object(L, state, class, bytes, true);
}

static int next_position(lua_State *L) {
  lua_Integer position = luaL_intop(+, luaL_checkinteger(L, 2), 1);
  lua_pushinteger(L, position);
  return lua_geti(L, 1, position) == LUA_TNIL ? 1 : 2;
}

int bind_pairs(lua_State *L) {
  lua_pushcfunction(L, next_position);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, 0);
  return 3;
}

// Copies the table on top of the stack into the one at `index`, and pops it.
static void merge_into(lua_State *L, int index) {
  for (lua_pushnil(L); lua_next(L, -2);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, index);
  }
  lua_pop(L, 1);
}

void bind_set_properties(lua_State *L) {
  int properties = lua_gettop(L), object = properties - 1;
  lua_newtable(L);
  lua_getmetatable(L, object);
  merge_into(L, properties + 1);
  lua_getfield(L, -1, "__index");
  merge_into(L, properties);
  lua_insert(L, properties);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, object);
}

void *bind_test(lua_State *L, const State *state, int index, Class class) {
  Object **handle = test_handle(L, state, index, class);
  return handle && *handle && state->runtime ? (*handle)->payload : NULL;
}

void *bind_check(lua_State *L, const State *state, int index, Class class) {
  void *object = bind_test(L, state, index, class);
  if (object) return object;
  if (test_handle(L, state, index, class))
    bind_argument_error(L, index, "this %s was collected; a finalizer cannot bring it back",
                        state->classes[class].name);
  bind_type_error(L, index, state->classes[class].name);
}

void *bind_scratch(lua_State *L, State *state, size_t bytes) {
  void *memory = new_object(L, state, CLASS_SCRATCH, bytes, false);
  lua_toclose(L, -1);
  return memory;
}

void objects_open(lua_State *L, State *state) {
  bind_class(L, state, CLASS_SCRATCH, "gpulua.scratch", NULL, NULL, NULL);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[CLASS_SCRATCH].metatable);
  push_finalizer(L, CLASS_SCRATCH);
  lua_setfield(L, -2, "__close");
  lua_pop(L, 1);
}

Array *push_array(lua_State *L, State *state) {
  // An incremental collector paces itself as if handles that await their finalizer were alive, so
  // without this each of its cycles would be longer than the last.
  if (!state->release_dead_arrays) collector_charge(L, state, sizeof(Handle));
  Handle *handle = lua_newuserdatauv(L, sizeof *handle, 0);
  Array *array = &handle->array;
  handle->mark = handle_mark(state);
  // Not (Array){0}, for which GCC uses a string instruction that is slow to start.
  memset(array, 0, offsetof(Array, shape.lengths));
  state->collector.handles_left--;
  set_class(L, state, CLASS_ARRAY);
  return array;
}

void bind_leave_handles_to_host(lua_State *L, State *state, void (*release_dead_arrays)(void)) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[CLASS_ARRAY].metatable);
  lua_pushnil(L);
  lua_setfield(L, -2, "__gc");
  lua_pop(L, 1);
  state->release_dead_arrays = release_dead_arrays;
}

bool has_array_metatable(lua_State *L, const State *state, int index) {
  if (!lua_getmetatable(L, index)) return false;
  bool matches = lua_topointer(L, -1) == state->classes[CLASS_ARRAY].identity;
  lua_pop(L, 1);
  return matches;
}

Array *check_array(lua_State *L, const State *state, int index) {
  Array *array = test_array(L, state, index);
  if (!array) bind_type_error(L, index, "array");
  if (array_check(array) != OK) bind_error(L, "%s", failure_message());
  return array;
}
