// What the compiler in lua/gpulua/compiler asks of C: a look inside Lua values, which a host
// without the debug library also allows; the tables of dtypes and operations; and plans.
#include "bind/kernels/plan.h"

static State *own_state(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

// ---- Lua values

typedef struct {
  luaL_Buffer buffer;
  bool is_open;
} Dump;

// The function must be on top as the dump begins, so the buffer opens only then.
static int add_piece(lua_State *L, const void *piece, size_t bytes, void *data) {
  Dump *dump = data;
  if (!dump->is_open) luaL_buffinit(L, &dump->buffer);
  dump->is_open = true;
  luaL_addlstring(&dump->buffer, piece, bytes);
  return 0;
}

static int dump_function(lua_State *L) {
  Dump dump = {.is_open = false};
  lua_settop(L, 1);
  if (lua_dump(L, add_piece, &dump, 0) != 0) bind_type_error(L, 1, "Lua function");
  luaL_pushresult(&dump.buffer);
  return 1;
}

// What messages call the function's chunk; nothing for a C function.
static int source_of(lua_State *L) {
  lua_Debug about;
  if (lua_iscfunction(L, 1)) return 0;
  lua_getinfo(L, ">S", &about);
  lua_pushstring(L, about.short_src);
  return 1;
}

static int upvalue(lua_State *L) { return lua_getupvalue(L, 1, (int)lua_tointeger(L, 2)) != NULL; }

static int metatable_of(lua_State *L) { return lua_getmetatable(L, 1); }

static int address(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)(intptr_t)lua_topointer(L, 1));
  return 1;
}

static int is_list(lua_State *L) {
  lua_pushboolean(L, bind_test(L, own_state(L), 1, CLASS_LIST) != NULL);
  return 1;
}

static int is_small(lua_State *L) {
  lua_pushboolean(L, array_is_small(check_array(L, own_state(L), 1)));
  return 1;
}

static int wants_lines(lua_State *L) {
  lua_pushboolean(L, bind_enter(L)->runtime->settings.lineinfo);
  return 1;
}

// empty_beside(array, shape, dtype): a new array on that one's device.
static int empty_beside(lua_State *L) {
  State *state = bind_enter(L);
  Shape shape = check_shape(L, 2);
  DType dtype = check_dtype(L, 3);
  Array *out = push_array(L, state);
  BIND_TRY(L, state, array_create(array_context(check_array(L, state, 1)), dtype, &shape, out));
  return 1;
}

// ---- Dtypes and operations

static void set_string(lua_State *L, const char *key, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, key);
}

static int dtypes(lua_State *L) {
  static const char *const KINDS[] = {"bool", "signed", "unsigned", "float", "complex"};
  lua_newtable(L);
  for (const DTypeInfo *info = DTYPES; info < DTYPES + DTYPE_COUNT; info++) {
    lua_newtable(L);
    set_string(L, "ctype", info->device_type);
    set_string(L, "kind", KINDS[info->kind]);
    lua_pushinteger(L, info->size);
    lua_setfield(L, -2, "size");
    lua_setfield(L, -2, info->name);
  }
  return 1;
}

// Each elementwise function's number of operands, by name.
static int operations(lua_State *L) {
  lua_newtable(L);
  for (int op = 0; op < OP_COUNT; op++) {
    lua_pushinteger(L, op_info((Op)op)->arity);
    if (op_info((Op)op)->is_function)
      lua_setfield(L, -2, op_info((Op)op)->name);
    else
      lua_pop(L, 1);
  }
  return 1;
}

// resolve(name, ...): each operand is a Lua value, or a dtype that stands for an array. Returns the
// operands' dtypes, with `name` and `result`; or nil and the reason.
static int resolve(lua_State *L) {
  int op = 0;
  while (strcmp(op_info((Op)op)->name, lua_tostring(L, 1)) != 0) op++;
  Array arrays[MAX_OPERANDS] = {0};
  Operand operands[MAX_OPERANDS] = {0};
  for (int i = 0; i < op_info((Op)op)->arity; i++) {
    if (test_scalar(L, i + 2, &operands[i].scalar)) continue;
    arrays[i].dtype = check_dtype(L, i + 2);
    operands[i].array = &arrays[i];
  }
  Resolved resolved;
  if (op_resolve((Op)op, operands, &resolved) != OK) {
    lua_pushnil(L);
    lua_pushstring(L, failure_message());
    return 2;
  }
  lua_newtable(L);
  set_string(L, "name", op_info(resolved.op)->name);
  set_string(L, "result", dtype_name(resolved.result));
  for (int i = 0; i < op_info(resolved.op)->arity; i++) {
    lua_pushstring(L, dtype_name(resolved.operands[i]));
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

// round(x, dtype): the value that an element would hold.
static int round_scalar(lua_State *L) {
  Scalar value;
  if (!test_scalar(L, 1, &value))
    bind_error(L,
               "bad argument #1 to 'cast' (number or boolean expected, got %s; an array has "
               ":astype)",
               luaL_typename(L, 1));
  if (scalar_round(&value, check_dtype(L, 2)) != OK) bind_error(L, "%s", failure_message());
  push_scalar(L, value);
  return 1;
}

// ---- Plans. Each function reads from the table on top of the stack.

enum { FIELDS = 1, STEPS, SCOPES, CONSTANTS };

static int64_t integer_field(lua_State *L, const char *key) {
  int64_t value = lua_getfield(L, -1, key) == LUA_TNUMBER ? lua_tointeger(L, -1) : -1;
  lua_pop(L, 1);
  return value;
}

static bool boolean_field(lua_State *L, const char *key) {
  lua_getfield(L, -1, key);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

static int choice_field(lua_State *L, const char *key, const char *const choices[]) {
  lua_getfield(L, -1, key);
  int choice = luaL_checkoption(L, -1, NULL, choices);
  lua_pop(L, 1);
  return choice;
}

static DType dtype_field(lua_State *L) {
  lua_getfield(L, -1, "dtype");
  DType dtype = check_dtype(L, lua_gettop(L));
  lua_pop(L, 1);
  return dtype;
}

static Step *step_field(lua_State *L, const Plan *plan, const char *key) {
  int64_t position = integer_field(L, key);
  return position < 0 ? NULL : plan->steps + position;
}

static Label label_field(lua_State *L, State *state, const char *key) {
  Label label;
  lua_getfield(L, -1, key);
  BIND_TRY(L, state, label_intern(&state->runtime->labels, lua_tostring(L, -1), &label));
  lua_pop(L, 1);
  return label;
}

static int constant_field(lua_State *L, const char *key, int place) {
  lua_getfield(L, -1, key);
  lua_rawseti(L, CONSTANTS, place);
  return place;
}

static void read_array_step(lua_State *L, Step *step) {
  step->rank = (int)integer_field(L, "rank");
  step->contiguous = boolean_field(L, "contiguous");
  bool is_span = step->contiguous && step->rank <= 1, writes = boolean_field(L, "writes");
  DType dtype = dtype_field(L);
  step->form = (ArrayForm){.takes = TAKES_ELEMENTS,
                           .kind = is_span ? TYPE_SPAN : TYPE_VIEW,
                           .dtype = dtype,
                           .rank = is_span ? 0 : step->rank,
                           .writable = writes,
                           .alignment = (uint32_t)dtype_size(dtype),
                           .components = 1,
                           .slot_bytes = is_span ? 16 : 8 + 16 * (uint32_t)step->rank};
  lua_getfield(L, -1, "lengths");
  for (int axis = 0; axis < step->rank; axis++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, axis + 1);
    step->lengths[axis] = lua_tointeger(L, -1);
  }
  lua_pop(L, 1);
}

static void read_step(lua_State *L, Plan *plan, int position) {
  static const char *const REACHES[] = {"argument", "upvalue",  "field",   "metatable", "length",
                                        "identity", "constant", "element", "part",      NULL};
  static const char *const TESTS[] = {
      "nil",   "boolean",  "small", "integer", "float",  "number",  "constant", "same",
      "table", "function", "array", "list",    "opaque", "complex", "operand",  NULL};
  Step *step = &plan->steps[position];
  *step = (Step){.reach = (Reach)choice_field(L, "access", REACHES)};
  step->test = (Test)choice_field(L, "test", TESTS);
  step->parent = step_field(L, plan, "parent_step");
  step->same = step_field(L, plan, "same_step");
  step->key = step->reach == REACH_FIELD || step->reach == REACH_CONSTANT
                  ? constant_field(L, "key", 2 * position + 1)
                  : (int)integer_field(L, "key");
  step->constant = constant_field(L, "constant", 2 * position + 2);
  step->has_next = boolean_field(L, "has_next");
  step->tag = (int)integer_field(L, "tag");
  step->tag_offset = (int)integer_field(L, "tag_offset");
  step->offset = (int)integer_field(L, "offset");
  step->single_offset = (int)integer_field(L, "single_offset");
  if (step->test == TEST_ARRAY) read_array_step(L, step);
  if (step->test == TEST_OPERAND) step->form.dtype = dtype_field(L);
  plan->has_helpers |= step->test == TEST_FUNCTION && position > 0;
  plan->has_mixed_numbers |= step->test == TEST_NUMBER;
}

static void read_scope(lua_State *L, const Plan *plan, Scope *scopes, Scope *scope) {
  *scope = (Scope){.steps = plan->steps + integer_field(L, "first_step")};
  scope->parent = step_field(L, plan, "parent_step");
  scope->lists = scopes + integer_field(L, "first_list");
  scope->step_count = (int)integer_field(L, "step_count");
  scope->list_count = (int)integer_field(L, "list_count");
  scope->offset = (int)integer_field(L, "offset");
  scope->row = (Type){.size = (size_t)integer_field(L, "bytes"), .alignment = 8};
  if (scope->step_count) scope->row.form = scope->steps->form;
  scope->pointer = (Type){.kind = TYPE_POINTER, .target = &scope->row, .target_is_const = true};
}

static void read_call(lua_State *L, State *state, Plan *plan) {
  plan->dtype = dtype_field(L);
  if (!boolean_field(L, "source")) return;
  plan->source = label_field(L, state, "source");
  plan->entry = label_field(L, state, "entry");
  plan->can_fault = boolean_field(L, "can_fault");
  lua_getfield(L, -1, "operands");
  for (; lua_rawgeti(L, -1, plan->operand_count + 1) != LUA_TNIL; lua_pop(L, 1)) {
    PlanOperand *operand = &plan->operands[plan->operand_count++];
    operand->dtype = dtype_field(L);
    operand->argument = (int)integer_field(L, "argument");
    operand->offset = (int)integer_field(L, "offset");
  }
  lua_pop(L, 2);
}

// The constants are weak, so that a plan keeps none of a script's tables alive.
static void push_constants(lua_State *L, int count) {
  lua_createtable(L, count, 0);
  lua_createtable(L, 0, 1);
  set_string(L, "__mode", "v");
  lua_setmetatable(L, -2);
}

static int make_plan(lua_State *L) {
  State *state = bind_enter(L);
  lua_getfield(L, FIELDS, "steps");
  lua_getfield(L, FIELDS, "scopes");
  size_t steps = lua_rawlen(L, STEPS), scopes = lua_rawlen(L, SCOPES);
  push_constants(L, 2 * (int)steps);
  Plan *plan = lua_newuserdatauv(L, sizeof(Plan) + scopes * sizeof(Scope) + steps * sizeof(Step),
                                 PLAN_USER_VALUES);
  *plan = (Plan){.step_count = (int)steps, .scope_count = (int)scopes};
  plan->steps = (Step *)(plan->scopes + scopes);
  for (int i = 0; i < plan->step_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, STEPS, i + 1);
    read_step(L, plan, i);
  }
  for (int i = 0; i < plan->scope_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, SCOPES, i + 1);
    read_scope(L, plan, plan->scopes, &plan->scopes[i]);
  }
  lua_pushvalue(L, FIELDS);
  plan->argument_count = (int)integer_field(L, "argument_count");
  plan->is_large = boolean_field(L, "is_large");
  plan->has_lookups = boolean_field(L, "refresh");
  plan->bytes = (size_t)integer_field(L, "bytes");
  plan->shared_bytes = integer_field(L, "shared_bytes");
  plan->name = label_field(L, state, "name");
  plan->sites = label_field(L, state, "sites");
  if (boolean_field(L, "dtype")) read_call(L, state, plan);
  if (lua_getfield(L, FIELDS, "kernel") != LUA_TNIL) {
    plan->code = *(Kernel **)bind_check(L, state, lua_gettop(L), CLASS_KERNEL);
    plan->handle = lua_touserdata(L, -1);
  }
  lua_pop(L, 1);
  lua_copy(L, CONSTANTS, -1);
  lua_setiuservalue(L, -2, PLAN_CONSTANTS);
  static const char *const KEPT[] = {[PLAN_DUMPS] = "dumps",
                                     [PLAN_NAMES] = "names",
                                     [PLAN_KERNEL] = "kernel",
                                     [PLAN_REFRESH] = "refresh"};
  for (int i = PLAN_DUMPS; i <= PLAN_USER_VALUES; i++) {
    lua_getfield(L, FIELDS, KEPT[i]);
    lua_setiuservalue(L, -2, i);
  }
  return 1;
}

void open_reflection(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {{"dump", dump_function},
                                       {"source_of", source_of},
                                       {"upvalue", upvalue},
                                       {"metatable_of", metatable_of},
                                       {"address", address},
                                       {"is_list", is_list},
                                       {"is_small", is_small},
                                       {"dtypes", dtypes},
                                       {"operations", operations},
                                       {"resolve", resolve},
                                       {"compile", compile_generated_kernel},
                                       {"plan", make_plan},
                                       {"apply", apply_plan},
                                       {"empty_beside", empty_beside},
                                       {"wants_lines", wants_lines},
                                       {"round", round_scalar},
                                       {NULL, NULL}};
  bind_register(L, state->core, functions);
}
