// Operators, comparisons and elementwise functions, all registered from fuse/operations.def.
#include "bind/arrays/elementwise.h"

#include <string.h>

#include "bind/arrays/complex.h"
#include "bind/warnings.h"
#include "fuse/expression.h"
#include "fuse/scalar_math.h"

static Op own_op(lua_State *L) { return (Op)lua_tointeger(L, lua_upvalueindex(2)); }

bool find_operation(const char *name, Op *op) {
  for (*op = 0; *op < OP_COUNT; ++*op)
    if (strcmp(op_info(*op)->name, name) == 0) return true;
  return false;
}

static int return_one(lua_State *L, int status, lua_KContext context) {
  (void)L, (void)status, (void)context;
  return 1;
}

// Calls the hook of the first operand that has one, and leaves its result. False if none has.
static bool call_hook(lua_State *L, Op op) {
  int arity = op_info(op)->arity, index = 1;
  lua_settop(L, arity);
  while (index <= arity && luaL_getmetafield(L, index, "__elementwise") == LUA_TNIL) index++;
  if (index > arity) return false;
  lua_pushstring(L, op_info(op)->name);
  lua_Debug call;
  lua_getstack(L, 0, &call);
  lua_getinfo(L, "f", &call);
  lua_rotate(L, 1, 3);
  lua_callk(L, arity + 2, 1, 0, return_one);
  return true;
}

// Reads the operands as far as they are arrays and scalars, and returns how many it read.
static int read_operands(lua_State *L, const State *state, int arity, Operand operands[]) {
  int count = 0;
  while (count < arity && ((operands[count].array = test_array(L, state, count + 1)) ||
                           test_scalar(L, count + 1, &operands[count].scalar)))
    count++;
  return count;
}

static int push_elementwise(lua_State *L, State *state, Op op, const Operand operands[]) {
  Array *out = push_array(L, state);
  if (op == OP_POWER && operands[1].array) bind_mark_site(L, state);
  BIND_TRY(L, state, elementwise(state->runtime, op, operands, out));
  return 1;
}

static int push_function(lua_State *L, State *state, Op op, const Operand operands[]) {
  for (int i = 0; i < op_info(op)->arity; i++)
    if (operands[i].array) return push_elementwise(L, state, op, operands);
  Scalar value;
  BIND_TRY(L, state, op_apply(op, operands, &value));
  push_scalar(L, value);
  return 1;
}

// An operator has no argument list for an error to point into, so it does not use check_operand.
static int call_operator(lua_State *L) {
  State *state = bind_enter(L);
  Op op = own_op(L);
  const OpInfo *info = op_info(op);
  Operand operands[MAX_OPERANDS] = {0};
  int next = read_operands(L, state, info->arity, operands) + 1;
  if (next <= info->arity) {
    if (call_hook(L, op)) return 1;
    bind_error(L, "bad operand to '%s' (array, number or boolean expected, got %s%s)", info->symbol,
               luaL_typename(L, next), lua_istable(L, next) ? "; convert it with gpu.array" : "");
  }
  if (operands[0].array || operands[1].array) return push_elementwise(L, state, op, operands);
  if (operands[0].scalar.kind == SCALAR_COMPLEX || operands[1].scalar.kind == SCALAR_COMPLEX)
    return push_function(L, state, op, operands);
  bind_context(L, state);
  return push_elementwise(L, state, op, operands);
}

static int call_function(lua_State *L) {
  State *state = bind_enter(L);
  Op op = own_op(L);
  int arity = op_info(op)->arity, given = lua_gettop(L);
  Operand operands[MAX_OPERANDS] = {0};
  int next = read_operands(L, state, arity, operands) + 1;
  if (next <= arity && next > given) check_operand(L, state, next);
  refuse_extra(L, arity, "leave it out");
  if (next <= arity) {
    if (call_hook(L, op)) return 1;
    check_operand(L, state, next);
  }
  if (op == OP_WHERE && lua_isboolean(L, 1) && (operands[1].array || operands[2].array))
    bind_warn(L, "the condition of 'where' is one Lua boolean, as '==' and '~=' give; compare "
                 "elements with a:eq(b) or a:ne(b), or choose with 'if'");
  return push_function(L, state, op, operands);
}

static int call_complex(lua_State *L) {
  if (lua_gettop(L) == 1) lua_pushinteger(L, 0);
  return call_function(L);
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
  refuse_extra(L, 3, "leave it out");
  if (lua_gettop(L) > 0 && call_hook(L, OP_CLIP)) return 1;
  Operand x = check_operand(L, state, 1), low, high;
  bool has_low = check_bound(L, state, 2, -1, x.array, &low);
  bool has_high = check_bound(L, state, 3, 1, x.array, &high);
  if (has_low && has_high) return push_function(L, state, OP_CLIP, (Operand[]){x, low, high});
  if (has_high) return push_function(L, state, OP_MINIMUM, (Operand[]){x, high});
  return push_function(L, state, OP_MAXIMUM, (Operand[]){x, has_low ? low : x});
}

static int refuse_order(lua_State *L) {
  bind_error(L, "'<', '<=', '>' and '>=' give one boolean, so they cannot compare arrays; use "
                "a:lt(b), a:le(b), a:gt(b) or a:ge(b)");
}

static void set_operation(lua_State *L, Op op, lua_CFunction function, const char *key) {
  lua_pushinteger(L, op);
  bind_push_closure(L, function, 1);
  lua_setfield(L, -2, key);
}

void bind_add_operators(lua_State *L) {
  for (Op op = 0; op < OP_COUNT; op++)
    if (op_info(op)->metamethod) set_operation(L, op, call_operator, op_info(op)->metamethod);
}

void bind_add_elementwise(lua_State *L, const State *state) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  for (Op op = 0; op < OP_COUNT; op++) {
    if (!op_info(op)->is_function) continue;
    lua_getfield(L, -1, op_info(op)->name);
    lua_setfield(L, -3, op_info(op)->name);
  }
  lua_pop(L, 1);
}

void open_elementwise(lua_State *L, State *state) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  for (Op op = 0; op < OP_COUNT; op++) {
    lua_CFunction call = op == OP_CLIP      ? call_clip
                         : op == OP_COMPLEX ? call_complex
                                            : call_function;
    if (op_info(op)->is_function) set_operation(L, op, call, op_info(op)->name);
  }
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->methods);
  bind_add_elementwise(L, state);
  int metatable = state->classes[CLASS_ARRAY].metatable;
  lua_rawgeti(L, LUA_REGISTRYINDEX, metatable);
  bind_add_operators(L);
  lua_pop(L, 3);
  static const luaL_Reg ORDER[] = {{"__lt", refuse_order}, {"__le", refuse_order}, {NULL, NULL}};
  bind_register(L, metatable, ORDER);
  complex_class_open(L, state);
}
