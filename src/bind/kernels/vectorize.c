// Calls of a vectorized function: its plan gathers the numbers that it reads, and those and its
// array arguments become the operands of one node.
#include "bind/kernels/plan.h"

enum { PLAN = 1, FUNCTION = 2 };

static bool gather(lua_State *L, State *state, int count, Operand operands[]) {
  Pack pack = {0};
  Walk walk = {.L = L, .state = state, .pack = &pack, .plan = lua_touserdata(L, PLAN)};
  bool fits;
  Status status = plan_follow(&walk, FUNCTION, count, &fits);
  for (int i = 0; fits && i < walk.plan->operand_count; i++) {
    const PlanOperand *operand = &walk.plan->operands[i];
    if (operand->argument >= 0)
      operands[i] = (Operand){.array = lua_touserdata(L, FUNCTION + operand->argument)};
    else
      operands[i] = (Operand){.scalar = scalar_load(operand->dtype, pack.bytes + operand->offset)};
  }
  pack_end(&pack);
  pack_free(&pack);
  if (status != OK) bind_error(L, "%s", failure_message());
  plan_remember(&walk);
  return fits;
}

int apply_plan(lua_State *L) {
  State *state = bind_enter(L);
  int count = lua_gettop(L) - FUNCTION;
  const Plan *plan = lua_touserdata(L, PLAN);
  Operand operands[MOST_CALL_OPERANDS];
  lua_pushvalue(L, PLAN);
  if (plan->has_lookups) plan_refresh(L, FUNCTION, count);
  if (!gather(L, state, count, operands)) return 0;
  if (!plan->operand_count) {
    lua_pushstring(L, dtype_name(plan->dtype));
    return 1;
  }
  DType types[MOST_CALL_OPERANDS];
  for (int i = 0; i < plan->operand_count; i++) types[i] = plan->operands[i].dtype;
  UserFunction function = {plan->source, plan->entry, plan->sites, plan->can_fault};
  Array *out = push_array(L, state);
  BIND_TRY(L, state,
           elementwise_call(state->runtime, &function, plan->operand_count, operands, types,
                            plan->dtype, out));
  return 1;
}
