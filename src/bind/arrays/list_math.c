// A list's operators, elementwise functions, assignment and reductions. What one kernel cannot take
// goes to lua/gpulua/lists/piecewise.lua.
#include "bind/arrays/list_math.h"

#include "bind/arrays/elementwise.h"
#include "bind/hosting.h"
#include "ops/list/value.h"

List *test_list(lua_State *L, State *state, int index) {
  ListValue *list = bind_test(L, state, index, CLASS_LIST);
  if (!list) return NULL;
  BIND_TRY(L, state, list_evaluate(list));
  return list->stored;
}

static bool test_list_operand(lua_State *L, const State *state, int index, ListOperand *operand) {
  *operand = (ListOperand){.list = bind_test(L, state, index, CLASS_LIST)};
  return operand->list || (operand->plain.array = test_array(L, state, index)) ||
         test_scalar(L, index, &operand->plain.scalar);
}

// Calls that function of the module with the whole stack.
static int call_piecewise(lua_State *L, const State *state, const char *name) {
  bind_require(L, state, "gpulua.lists.piecewise");
  lua_getfield(L, -1, name);
  lua_insert(L, 1);
  lua_pop(L, 1);
  lua_call(L, lua_gettop(L) - 1, 1);
  return 1;
}

// Says in `done` whether one kernel can take the operation. `cast` is the dtype for astype.
static Status try_elementwise(Op op, const ListOperand operands[], const DType *cast,
                              ListValue *out, bool *done) {
  int arity = op_info(op)->arity;
  TRY(list_check_operands(operands, arity, done));
  if (!*done) return OK;
  if (cast) return list_elementwise(&(Resolved){op, {*cast}, *cast, false}, operands, out);
  Array stand_ins[MAX_OPERANDS];
  Operand types[MAX_OPERANDS] = {0};
  for (int i = 0; i < arity; i++) types[i] = list_operand_type(&operands[i], &stand_ins[i]);
  Resolved operation;
  TRY(op_resolve(op, types, &operation));
  *done = !operation.can_fault;
  return *done ? list_elementwise(&operation, operands, out) : OK;
}

// Pushes the result, or nothing if the work must go piecewise.
static bool push_elementwise(lua_State *L, State *state, Op op, const ListOperand operands[],
                             const DType *cast) {
  ListValue *out = bind_new(L, state, CLASS_LIST, sizeof *out);
  bool done;
  BIND_TRY(L, state, try_elementwise(op, operands, cast, out, &done));
  if (!done) lua_pop(L, 1);
  return done;
}

// Turns a clip with a missing bound into the operation that is left. The operands start at 3.
static Op simplify_clip(lua_State *L) {
  if (lua_isnil(L, 4) && lua_isnil(L, 5)) lua_copy(L, 3, 4);
  if (lua_isnil(L, 5)) return OP_MAXIMUM;
  if (!lua_isnil(L, 4)) return OP_CLIP;
  lua_copy(L, 5, 4);
  return OP_MINIMUM;
}

// __elementwise(name, apply, operand...)
static int list_hook(lua_State *L) {
  State *state = bind_enter(L);
  Op op;
  if (!find_operation(check_string(L, 1), &op)) bind_argument_error(L, 1, "unknown operation");
  int top = 2 + op_info(op)->arity;
  lua_settop(L, top);
  for (int index = 3; index <= top; index++) lua_pushvalue(L, index);
  if (op == OP_CLIP) op = simplify_clip(L);
  ListOperand operands[MAX_OPERANDS] = {0};
  bool any_list = false;
  for (int i = 0; i < op_info(op)->arity; i++) {
    if (!test_list_operand(L, state, 3 + i, &operands[i]))
      bind_error(
          L, "bad operand beside a list (list, number or array of one element expected, got %s)",
          luaL_typename(L, 3 + i));
    any_list |= operands[i].list != NULL;
  }
  if (!any_list) bind_type_error(L, 3, "list");
  if (push_elementwise(L, state, op, operands, NULL)) return 1;
  // What stays is `apply`, and the operands as they were given.
  lua_rotate(L, 3, top - 2);
  lua_settop(L, top);
  lua_remove(L, 1);
  return call_piecewise(L, state, "apply");
}

static int list_astype(lua_State *L) {
  State *state = bind_enter(L);
  ListOperand operand = {.list = bind_check(L, state, 1, CLASS_LIST)};
  DType dtype = check_dtype(L, 2);
  refuse_extra(L, 2, "leave it out");
  if (push_elementwise(L, state, OP_POSITIVE, &operand, &dtype)) return 1;
  return call_piecewise(L, state, "astype");
}

static int list_eval(lua_State *L) {
  State *state = bind_enter(L);
  if (!test_list(L, state, 1)) bind_type_error(L, 1, "gpulua.list");
  lua_settop(L, 1);
  return 1;
}

static Status try_assign(const ListOperand operands[2], bool *done) {
  ListValue *target = operands[0].list;
  TRY(list_check_operands(operands, 2, done));
  TRY(list_check_assign(target, &operands[1]));
  *done &= target->disjoint;
  return *done ? list_assign(target, &operands[1]) : OK;
}

// Dead temporaries that still read the target would have its old values saved. Those that read the
// other lists would have each entry copied at its next write, so many small entries count as large.
static void collect_before_assign(lua_State *L, State *state, const ListValue *target) {
  enum { MANY_ENTRIES = 8, LARGE_BYTES = 1 << 20 };
  if (!target->uniform) return;
  size_t bytes = (size_t)(target->tiling->size * dtype_size(target->dtype));
  collector_before_copy(L, state, bytes + (list_count(target) >= MANY_ENTRIES ? LARGE_BYTES : 0));
}

static int list_assign_method(lua_State *L) {
  State *state = bind_enter(L);
  ListOperand operands[2] = {{.list = bind_check(L, state, 1, CLASS_LIST)}};
  if (!test_list_operand(L, state, 2, &operands[1]))
    bind_type_error(L, 2, "list, number or array of one element");
  refuse_extra(L, 2, "leave it out");
  lua_settop(L, 2);
  collect_before_assign(L, state, operands[0].list);
  bool done;
  BIND_TRY(L, state, try_assign(operands, &done));
  if (!done) return call_piecewise(L, state, "assign");
  lua_settop(L, 1);
  return 1;
}

static const char *const REDUCTIONS[] = {
    [REDUCE_SUM] = "sum", [REDUCE_MEAN] = "mean", [REDUCE_NORM] = "norm", [REDUCE_MIN] = "min",
    [REDUCE_MAX] = "max", [REDUCE_ANY] = "any",   [REDUCE_ALL] = "all"};
enum { REDUCTION_SLOTS = sizeof REDUCTIONS / sizeof *REDUCTIONS };

static bool check_keepdims(lua_State *L) {
  static const char *const KEYS[] = {"keepdims", NULL};
  refuse_extra(L, 2, "give options in one table");
  if (lua_type(L, 2) == LUA_TNUMBER)
    bind_argument_error(L, 2, "a list has no axes; reduce one of its arrays");
  if (!check_options(L, 2, KEYS)) return false;
  if (lua_getfield(L, 2, "keepdims") != LUA_TNIL && !lua_isboolean(L, -1))
    bind_argument_error(L, 2, "option 'keepdims': boolean expected, got %s", luaL_typename(L, -1));
  return lua_toboolean(L, -1);
}

static Status try_reduce(ListValue *list, Reduction kind, Array *out, Scalar *value, bool *done) {
  TRY(list_check_operands(&(ListOperand){.list = list}, 1, done));
  return *done ? list_reduce(list, kind, out, value) : OK;
}

int push_list_reduction(lua_State *L, State *state, Reduction kind) {
  ListValue *list = bind_check(L, state, 1, CLASS_LIST);
  if ((int)kind >= REDUCTION_SLOTS || !REDUCTIONS[kind]) bind_type_error(L, 1, "array");
  bool keepdims = check_keepdims(L), done;
  Array *out = keepdims ? push_array(L, state) : NULL;
  Scalar value;
  BIND_TRY(L, state, try_reduce(list, kind, out, &value, &done));
  if (done && !keepdims) push_scalar(L, value);
  if (done) return 1;
  lua_settop(L, 1);
  lua_pushstring(L, REDUCTIONS[kind]);
  lua_pushboolean(L, keepdims);
  return call_piecewise(L, state, "reduce");
}

static int list_reduction(lua_State *L) {
  return push_list_reduction(L, bind_enter(L), (Reduction)lua_tointeger(L, lua_upvalueindex(2)));
}

static void set_function(lua_State *L, const char *name, lua_CFunction function) {
  bind_push_closure(L, function, 0);
  lua_setfield(L, -2, name);
}

void list_math_open(lua_State *L, State *state) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->classes[CLASS_LIST].metatable);
  bind_add_operators(L);
  set_function(L, "__elementwise", list_hook);
  lua_pop(L, 1);
  lua_newtable(L);
  bind_add_elementwise(L, state);
  set_function(L, "assign", list_assign_method);
  set_function(L, "astype", list_astype);
  set_function(L, "eval", list_eval);
  for (int kind = 0; kind < REDUCTION_SLOTS; kind++) {
    if (!REDUCTIONS[kind]) continue;
    lua_pushinteger(L, kind);
    bind_push_closure(L, list_reduction, 1);
    lua_setfield(L, -2, REDUCTIONS[kind]);
  }
}
