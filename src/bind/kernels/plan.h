// A plan ties code that was compiled from a Lua function to the host's values: it says how to reach
// each one that the code reads, what was assumed of it, and where it goes among the parameters.
// lua/gpulua/compiler/capture.lua writes plans, and every launch follows one.
#pragma once

#include "bind/kernels/kernels.h"
#include "fuse/expression.h"

// Integers, lengths and grids up to this size have code in 32 bits; see compiler/values.lua.
enum { PLAN_SMALL = 1 << 30 };

// A plan's user values.
enum {
  PLAN_CONSTANTS = 1,
  PLAN_DUMPS,
  PLAN_NAMES,
  PLAN_KERNEL,
  PLAN_REFRESH,
  PLAN_USER_VALUES = PLAN_REFRESH
};

typedef enum {
  REACH_ARGUMENT, // 0 is the function itself
  REACH_UPVALUE,
  REACH_FIELD,
  REACH_METATABLE,
  REACH_LENGTH,
  REACH_IDENTITY,
  REACH_CONSTANT,
  REACH_ELEMENT,
  REACH_PART, // of a complex number
} Reach;

typedef enum {
  TEST_NIL,
  TEST_BOOLEAN,
  TEST_SMALL,
  TEST_INTEGER,
  TEST_FLOAT,
  TEST_NUMBER, // in a list that has both integers and floats
  TEST_CONSTANT,
  TEST_SAME,
  TEST_TABLE,
  TEST_FUNCTION, // a closure of one prototype
  TEST_ARRAY,
  TEST_LIST,
  TEST_OPAQUE,
  TEST_COMPLEX,
  TEST_OPERAND, // an array that is not packed
} Test;

typedef struct Step {
  Reach reach;
  Test test;
  struct Step *parent, *same;
  int key;       // a number; for a field or a constant, its place among the plan's constants
  int constant;  // likewise
  bool has_next; // another step tries the same value if this one's test fails
  int tag, tag_offset, offset, single_offset; // an offset is -1 where the code reads nothing
  ArrayForm form;
  int rank; // -1 for any
  bool contiguous;
  int64_t lengths[MAX_AXES]; // -1 for any

  // While the plan is followed:
  int index; // of its value on the stack, or 0 if it has none
  bool saw_number, saw_float;
} Step;

// The steps for the parameters, or for one row of a list.
typedef struct Scope {
  Step *steps, *parent;
  struct Scope *lists;
  int step_count, list_count, offset;
  Type pointer, row;
} Scope;

typedef struct {
  DType dtype;
  int argument, offset; // an array's position; or -1, and where the number is among the parameters
} PlanOperand;

typedef struct {
  int argument_count, step_count, scope_count;
  bool is_large, has_mixed_numbers, has_lookups, has_helpers;
  size_t bytes; // of parameters
  int64_t shared_bytes;
  Label name, sites;
  Kernel *code;        // good while its handle, a user value, has not been collected
  void *const *handle; // whereupon this holds NULL

  // Of a vectorized function. It has no operands if it cannot be fused.
  DType dtype;
  Label source, entry;
  bool can_fault;
  int operand_count;
  PlanOperand operands[MOST_CALL_OPERANDS];

  Step *steps;
  Scope scopes[];
} Plan;

// One attempt to follow a plan. Start from {L, state, pack, plan}.
typedef struct {
  lua_State *L;
  const State *state;
  Pack *pack;
  Plan *plan;
  int function, constants, dumps, stranger; // stack indices
  const Step *stranger_step;
  bool is_misfit;
  const Step *culprit; // the step at which it failed, other than by a test
  size_t positions[MAX_NESTING];
  int depth;
} Walk;

// Fills the pack for the function at that index, whose `count` arguments follow it, by the plan on
// top of the stack. It leaves values on the stack, runs no Lua and never raises. End the pack
// whatever it returns.
Status plan_follow(Walk *walk, int function, int count, bool *fits);

// Before each walk of a plan that has lookups, which is on top: runs its __index functions. It may
// raise, and leaves what they found under the plan.
void plan_refresh(lua_State *L, int function, int count);

// Once the pack is ended, so that the next walk need not compare some function's bytecode again.
void plan_remember(const Walk *walk);

// Raises for a walk that failed with a culprit. `plan` is its stack index.
_Noreturn void plan_blame(const Walk *walk, int plan);

bool array_is_small(const Array *array);

// ---- function.c: kernels made from Lua functions. Their handles hold no Kernel.

int push_function_kernel(lua_State *L, State *state);
int launch_function_kernel(lua_State *L, State *state, LaunchShape *shape);
int push_function_source(lua_State *L, State *state);

// The code that the kernel at index 1 compiled last; it stays on the stack.
Kernel *newest_function_code(lua_State *L);

// ---- vectorize.c

// core.apply(plan, function, ...): nothing if the plan does not fit; else the pending array, or its
// dtype if the function cannot be fused.
int apply_plan(lua_State *L);

// ---- reflect.c

// What the compiler asks of C, in "gpulua.core".
void open_reflection(lua_State *L, State *state);
