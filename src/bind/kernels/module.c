// gpu.kernel, gpu.module and gpu.loadmodule, and a module's methods.
#include "bind/kernels/kernels.h"
#include "launch/global.h"
#include "queue/queue.h"

static void release_module(void *object) { module_release(*(Module **)object); }

// Another handle on the module, which no finalizer can take away while this call runs.
static Module *hold_module(lua_State *L, State *state) {
  bind_check(L, state, 1, CLASS_MODULE);
  Module **held = bind_new(L, state, CLASS_MODULE, sizeof(Module *));
  return *held = module_retain(*(Module **)bind_check(L, state, 1, CLASS_MODULE));
}

static Module *push_module(lua_State *L, State *state, bool from_file) {
  lua_settop(L, 2);
  Module **module = bind_new(L, state, CLASS_MODULE, sizeof(Module *));
  BIND_TRY(L, state, module_create(&state->runtime->labels, module));
  read_source(L, state, &(*module)->source, from_file);
  Context *context = bind_context(L, state);
  Unit *unit;
  BIND_TRY(L, state, fault_check(context, module_build(*module, context->compiler, &unit)));
  return *module;
}

static int gpu_module(lua_State *L) {
  push_module(L, bind_enter(L), false);
  return 1;
}

static int gpu_loadmodule(lua_State *L) {
  push_module(L, bind_enter(L), true);
  return 1;
}

static int gpu_kernel(lua_State *L) {
  State *state = bind_enter(L);
  push_kernel(L, state, push_module(L, state, false), NULL);
  return 1;
}

// Kernels are remembered by name, so asking for one in a loop costs little.
static int module_kernel(lua_State *L) {
  State *state = bind_enter(L);
  bind_check(L, state, 1, CLASS_MODULE);
  const char *name = check_string(L, 2);
  lua_settop(L, 2);
  if (lua_getiuservalue(L, 1, 1) != LUA_TTABLE) {
    lua_newtable(L);
    lua_copy(L, -1, 3);
    lua_setiuservalue(L, 1, 1);
  }
  if (lua_getfield(L, 3, name) != LUA_TNIL) return 1;
  push_kernel(L, state, hold_module(L, state), name);
  lua_pushvalue(L, -1);
  lua_setfield(L, 3, name);
  return 1;
}

static int module_global(lua_State *L) {
  State *state = bind_enter(L);
  lua_settop(L, 2);
  Module *module = hold_module(L, state);
  const char *name = check_string(L, 2);
  Context *context = bind_context(L, state);
  Array *array = push_array(L, state);
  BIND_TRY(L, state, global_array(module, context, name, array));
  return 1;
}

void push_text(lua_State *L, State *state, Text *text) {
  char copy[1024];
  snprintf(copy, sizeof copy, "%s", text_string(text));
  Status status = text_status(text);
  text_free(text);
  BIND_TRY(L, state, status);
  lua_pushstring(L, copy);
}

void set_type_field(lua_State *L, State *state, const Field *field) {
  Text type = {0};
  type_spell(field->type, field->is_const, &type);
  push_text(L, state, &type);
  lua_setfield(L, -2, "type");
}

static void push_fields(lua_State *L, State *state, const Type *type) {
  lua_createtable(L, (int)type->count, 0);
  for (size_t i = 0; i < type->count; i++) {
    lua_createtable(L, 0, 3);
    lua_pushstring(L, type->fields[i].name);
    lua_setfield(L, -2, "name");
    set_type_field(L, state, &type->fields[i]);
    lua_pushinteger(L, (lua_Integer)type->fields[i].offset);
    lua_setfield(L, -2, "offset");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

static int module_layout(lua_State *L) {
  State *state = bind_enter(L);
  lua_settop(L, 2);
  Module *module = hold_module(L, state);
  const char *name = check_string(L, 2);
  Context *context = bind_context(L, state);
  Unit *unit;
  Root *root;
  BIND_TRY(
      L, state,
      fault_check(context, module_find(module, context->compiler, ROOT_TYPE, name, &unit, &root)));
  const Type *type = root->signature->parameters[0].type;
  if (type->kind != TYPE_STRUCT)
    bind_argument_error(L, 2, "'%s' has no layout: %s", name,
                        type->kind == TYPE_OPAQUE ? type->problem : "it is not a user's struct");
  lua_createtable(L, 0, 2);
  lua_pushinteger(L, (lua_Integer)type->size);
  lua_setfield(L, -2, "size");
  push_fields(L, state, type);
  lua_setfield(L, -2, "fields");
  return 1;
}

static int module_tostring(lua_State *L) {
  State *state = bind_enter(L);
  const Module *module = *(Module **)bind_check(L, state, 1, CLASS_MODULE);
  lua_pushfstring(L, "gpulua.module: %s", text_string(&module->source.name));
  return 1;
}

void open_kernels(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {
      {"kernel", gpu_kernel}, {"module", gpu_module}, {"loadmodule", gpu_loadmodule}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"kernel", module_kernel},
                                     {"global", module_global},
                                     {"layout", module_layout},
                                     {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__tostring", module_tostring}, {NULL, NULL}};
  bind_class(L, state, CLASS_MODULE, "gpulua.module", release_module, metamethods, methods);
  bind_register(L, state->module, functions);
  kernel_class_open(L, state);
  list_class_open(L, state);
}
