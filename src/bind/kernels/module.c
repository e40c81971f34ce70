// gpu.kernel, gpu.module and gpu.loadmodule, and a module's methods.
#include "bind/kernels/plan.h"
#include "launch/global.h"
#include "queue/queue.h"

static void release_module(void *object) { module_release(*(Module **)object); }

// Another handle on the module, which no finalizer can take away while this call runs.
static Module *hold_module(lua_State *L, State *state) {
  bind_check(L, state, 1, CLASS_MODULE);
  Module **held = bind_new(L, state, CLASS_MODULE, sizeof(Module *));
  return *held = module_retain(*(Module **)bind_check(L, state, 1, CLASS_MODULE));
}

typedef enum { FROM_STRING, FROM_FILE, FROM_COMPILER } Provenance;

static Module *push_module(lua_State *L, State *state, Provenance provenance) {
  lua_settop(L, 2);
  Module **module = bind_new(L, state, CLASS_MODULE, sizeof(Module *));
  BIND_TRY(L, state, module_create(&state->runtime->labels, module));
  (*module)->source.generated = provenance == FROM_COMPILER;
  read_source(L, state, &(*module)->source, provenance == FROM_FILE);
  Context *context = bind_context(L, state);
  Unit *unit;
  BIND_TRY(L, state, fault_check(context, module_build(*module, context->compiler, &unit)));
  return *module;
}

static int gpu_module(lua_State *L) {
  push_module(L, bind_enter(L), FROM_STRING);
  return 1;
}

static int gpu_loadmodule(lua_State *L) {
  push_module(L, bind_enter(L), FROM_FILE);
  return 1;
}

static int gpu_kernel(lua_State *L) {
  State *state = bind_enter(L);
  if (lua_isfunction(L, 1)) return push_function_kernel(L, state);
  push_kernel(L, state, push_module(L, state, FROM_STRING), NULL);
  return 1;
}

int compile_generated_kernel(lua_State *L) {
  State *state = bind_enter(L);
  push_kernel(L, state, push_module(L, state, FROM_COMPILER), NULL);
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

static int push_bytes(lua_State *L) {
  const Text *text = lua_touserdata(L, 1);
  lua_pushlstring(L, text_string(text), text->length);
  return 1;
}

// As push_text, for any length. `status` is that of the call that filled it.
static int return_text(lua_State *L, Status status, Text *text) {
  lua_pushcfunction(L, push_bytes);
  lua_pushlightuserdata(L, text);
  int result = status == OK ? lua_pcall(L, 1, 1, 0) : LUA_OK;
  text_free(text);
  if (status != OK) bind_error(L, "%s", failure_message());
  return result == LUA_OK ? 1 : lua_error(L);
}

// The module, once it is built for the current device.
static Module *hold_built(lua_State *L, Compiler **compiler, Unit **first) {
  State *state = bind_enter(L);
  Module *module = hold_module(L, state);
  Context *context = bind_context(L, state);
  *compiler = context->compiler;
  BIND_TRY(L, state, fault_check(context, module_build(module, *compiler, first)));
  return module;
}

static int export_code(lua_State *L, Product product) {
  Compiler *compiler;
  Unit *first;
  Module *module = hold_built(L, &compiler, &first);
  Text code = {0};
  Status status = module_export(module, compiler, product, &code);
  if (product == PRODUCT_PTX) code.length = strlen(text_string(&code));
  return return_text(L, status, &code);
}

static int module_ptx(lua_State *L) { return export_code(L, PRODUCT_PTX); }
static int module_cubin(lua_State *L) { return export_code(L, PRODUCT_CUBIN); }

static int push_kernel_names(lua_State *L, const Unit *first) {
  lua_newtable(L);
  lua_Integer count = 0;
  for (size_t i = 0; i < first->count; i++) {
    if (first->roots[i].kind != ROOT_KERNEL) continue;
    lua_pushstring(L, first->roots[i].name);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

// Upvalue 2 is the methods. Properties depend on the current device, and the log also grows.
static int module_index(lua_State *L) {
  lua_settop(L, 2);
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(2)) != LUA_TNIL || lua_type(L, 2) != LUA_TSTRING) return 1;
  bool wants_log = strcmp(lua_tostring(L, 2), "log") == 0;
  if (!wants_log && strcmp(lua_tostring(L, 2), "kernels") != 0) return 1;
  Compiler *compiler;
  Unit *first;
  Module *module = hold_built(L, &compiler, &first);
  if (!wants_log) return push_kernel_names(L, first);
  Text log = {0};
  return return_text(L, module_warnings(module, compiler, &log), &log);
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
  static const luaL_Reg methods[] = {{"kernel", module_kernel}, {"global", module_global},
                                     {"layout", module_layout}, {"ptx", module_ptx},
                                     {"cubin", module_cubin},   {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__tostring", module_tostring}, {NULL, NULL}};
  bind_class(L, state, CLASS_MODULE, "gpulua.module", release_module, metamethods, methods);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[CLASS_MODULE].metatable);
  lua_getfield(L, -1, "__index");
  bind_push_closure(L, module_index, 1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  bind_register(L, state->module, functions);
  kernel_class_open(L, state);
  open_reflection(L, state);
  list_class_open(L, state);
  texture_class_open(L, state);
}
