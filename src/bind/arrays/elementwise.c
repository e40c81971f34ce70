// Operators, comparisons and elementwise functions, all registered from fuse/operations.def.
#include "bind/bind.h"
#include "fuse/expression.h"

static Op own_op(lua_State *L) { return (Op)lua_tointeger(L, lua_upvalueindex(2)); }

static int push_elementwise(lua_State *L, State *state, Op op, const Operand operands[]) {
  Array *out = push_array(L, state);
  if (op == OP_POWER && operands[1].array) bind_mark_site(L, state);
  BIND_TRY(L, state, elementwise(state->runtime, op, operands, out));
  return 1;
}

// An operator has no argument list for an error to point into, so it does not use check_operand.
static int call_operator(lua_State *L) {
  State *state = bind_enter(L);
  Op op = own_op(L);
  const OpInfo *info = op_info(op);
  Operand operands[MAX_OPERANDS] = {0};
  for (int i = 0; i < info->arity; i++) {
    operands[i].array = test_array(L, state, i + 1);
    if (!operands[i].array && !test_scalar(L, i + 1, &operands[i].scalar))
      bind_error(L, "bad operand to '%s' (array, number or boolean expected, got %s%s)",
                 info->symbol, luaL_typename(L, i + 1),
                 lua_istable(L, i + 1) ? "; convert it with gpu.array" : "");
  }
  if (!operands[0].array && !operands[1].array) bind_context(L, state);
  return push_elementwise(L, state, op, operands);
}

static int push_function(lua_State *L, State *state, Op op, const Operand operands[]) {
  for (int i = 0; i < op_info(op)->arity; i++)
    if (operands[i].array) return push_elementwise(L, state, op, operands);
  Scalar value;
  BIND_TRY(L, state, op_apply(op, operands, &value));
  push_scalar(L, value);
  return 1;
}

static int call_function(lua_State *L) {
  State *state = bind_enter(L);
  Op op = own_op(L);
  int arity = op_info(op)->arity;
  Operand operands[MAX_OPERANDS] = {0};
  for (int i = 0; i < arity; i++) operands[i] = check_operand(L, state, i + 1);
  refuse_extra(L, arity, "leave it out");
  return push_function(L, state, op, operands);
}

// False for a bound that is nil, or an integer past the `side` (-1 or 1) of the array's range.
static bool check_bound(lua_State *L, const State *state, int index, int side, const Array *array,
                        Operand *bound) {
  if (lua_isnoneornil(L, index)) return false;
  *bound = check_operand(L, state, index);
  if (!array || !dtype_is_integer(array->dtype) || !lua_isinteger(L, index)) return true;
  int64_t value = bound->scalar.integer;
  return dtype_holds(array->dtype, value) || (value < 0) != (side < 0);
}

static int call_clip(lua_State *L) {
  State *state = bind_enter(L);
  Operand x = check_operand(L, state, 1), low, high;
  bool has_low = check_bound(L, state, 2, -1, x.array, &low);
  bool has_high = check_bound(L, state, 3, 1, x.array, &high);
  refuse_extra(L, 3, "leave it out");
  if (has_low && has_high) return push_function(L, state, OP_CLIP, (Operand[]){x, low, high});
  if (has_high) return push_function(L, state, OP_MINIMUM, (Operand[]){x, high});
  return push_function(L, state, OP_MAXIMUM, (Operand[]){x, has_low ? low : x});
}

static int refuse_order(lua_State *L) {
  bind_error(L, "'<', '<=', '>' and '>=' give one boolean, so they cannot compare arrays; use "
                "a:lt(b), a:le(b), a:gt(b) or a:ge(b)");
}

// Stores the value on top of the stack, and leaves it there.
static void store(lua_State *L, int table, const char *name) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, table);
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, name);
  lua_pop(L, 1);
}

void open_elementwise(lua_State *L, State *state) {
  int metatable = state->classes[CLASS_ARRAY].metatable;
  for (int op = 0; op < OP_COUNT; op++) {
    const OpInfo *info = op_info((Op)op);
    lua_pushinteger(L, op);
    bind_push_closure(L,
                      info->metamethod ? call_operator
                      : op == OP_CLIP  ? call_clip
                                       : call_function,
                      1);
    if (info->metamethod) store(L, metatable, info->metamethod);
    if (info->is_function) {
      store(L, state->module, info->name);
      store(L, state->methods, info->name);
    }
    lua_pop(L, 1);
  }
  static const luaL_Reg ORDER[] = {{"__lt", refuse_order}, {"__le", refuse_order}, {NULL, NULL}};
  bind_register(L, metatable, ORDER);
}
