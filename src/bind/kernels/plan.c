// Follows a plan: checks each value against what the code assumed, and packs it.
#include "bind/kernels/plan.h"

#include <stdlib.h>

#include "bind/arrays/complex.h"
#include "ops/list/value.h"

// A value that fails its test is no error: another plan may fit.
static Status misfit(Walk *walk) {
  walk->is_misfit = true;
  return FAILED;
}

static Status blame(Walk *walk, const Step *step, Status status) {
  if (status != OK) walk->culprit = step;
  return status;
}

bool array_is_small(const Array *array) {
  int64_t size = 1, extent = 0;
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    int64_t length = array->shape.lengths[axis], stride = llabs(array->strides[axis]);
    if (length > PLAN_SMALL || stride > PLAN_SMALL) return false;
    size *= length ? length : 1;
    extent += length ? stride * (length - 1) : 0;
    if (size > PLAN_SMALL || extent > PLAN_SMALL) return false;
  }
  return true;
}

static bool has_dtype(const Array *array, const Step *step) {
  return array && array->dtype == step->form.dtype;
}

// Strided code is slower, so only a list, whose arrays may differ, uses it on contiguous ones.
static bool array_fits(const Walk *walk, const Step *step, const Array *array) {
  if (!has_dtype(array, step)) return false;
  if (step->rank >= 0 && array->shape.ndim != step->rank) return false;
  for (int axis = 0; axis < step->rank; axis++)
    if (step->lengths[axis] >= 0 && step->lengths[axis] != array->shape.lengths[axis]) return false;
  bool contiguous =
      (array->shape.ndim == 1 && array->strides[0] == 1) || array_is_contiguous(array);
  if (contiguous != step->contiguous && (step->contiguous || walk->depth == 0)) return false;
  return walk->plan->is_large || array_is_small(array);
}

typedef struct {
  const char *next;
  size_t left;
} Comparison;

static int compare_piece(lua_State *L, const void *piece, size_t bytes, void *data) {
  (void)L;
  Comparison *comparison = data;
  if (bytes > comparison->left || memcmp(piece, comparison->next, bytes) != 0) return 1;
  comparison->next += bytes;
  comparison->left -= bytes;
  return 0;
}

static bool has_prototype(Walk *walk, const Step *step, int index) {
  lua_State *L = walk->L;
  if (!lua_isfunction(L, index)) return false;
  Comparison comparison;
  lua_rawgeti(L, walk->constants, step->constant);
  lua_pushvalue(L, index);
  bool same = false;
  if (lua_rawget(L, walk->dumps) != LUA_TNIL) {
    same = lua_rawequal(L, -1, -2);
  } else {
    comparison.next = lua_tolstring(L, -2, &comparison.left);
    lua_copy(L, index, -1);
    same = lua_dump(L, compare_piece, &comparison, 0) == 0 && comparison.left == 0;
    if (same) lua_copy(L, index, walk->stranger);
    if (same) walk->stranger_step = step;
  }
  lua_pop(L, 2);
  return same;
}

static bool is_constant(const Walk *walk, const Step *step, int index) {
  lua_State *L = walk->L;
  int type = lua_rawgeti(L, walk->constants, step->constant);
  bool same = type != LUA_TNIL && lua_rawequal(L, -1, index) &&
              (type != LUA_TNUMBER || lua_isinteger(L, -1) == lua_isinteger(L, index));
  lua_pop(L, 1);
  return same;
}

static bool is_opaque(const Walk *walk, int index) {
  lua_State *L = walk->L;
  Scalar number;
  return !test_complex(L, index, &number) && (lua_isuserdata(L, index) || lua_isthread(L, index)) &&
         !test_array(L, walk->state, index) && !bind_test(L, walk->state, index, CLASS_LIST) &&
         !bind_test(L, walk->state, index, CLASS_NULL);
}

static void put(const Walk *walk, size_t row, int offset, const void *value, size_t bytes) {
  if (offset >= 0) memcpy(walk->pack->bytes + row + offset, value, bytes);
}

static bool take_integer(const Walk *walk, const Step *step, int index, size_t row) {
  if (!lua_isinteger(walk->L, index)) return false;
  int64_t integer = lua_tointeger(walk->L, index);
  put(walk, row, step->offset, &integer, step->test == TEST_SMALL ? 4 : 8);
  return step->test != TEST_SMALL || (integer >= -PLAN_SMALL && integer <= PLAN_SMALL);
}

static bool take_float(const Walk *walk, Step *step, int index, size_t row) {
  if (lua_type(walk->L, index) != LUA_TNUMBER) return false;
  bool is_float = !lua_isinteger(walk->L, index);
  double real = lua_tonumber(walk->L, index);
  float single = (float)real;
  put(walk, row, step->offset, &real, sizeof real);
  put(walk, row, step->single_offset, &single, sizeof single);
  step->saw_number = true;
  step->saw_float |= is_float;
  return is_float || step->test == TEST_NUMBER;
}

// Whether the value passes the step's test. All but arrays are packed here too.
static bool take(Walk *walk, Step *step, int index, size_t row) {
  lua_State *L = walk->L;
  switch (step->test) {
  case TEST_NIL: return lua_isnil(L, index);
  case TEST_BOOLEAN:
    put(walk, row, step->offset, &(bool){lua_toboolean(L, index)}, sizeof(bool));
    return lua_isboolean(L, index);
  case TEST_SMALL:
  case TEST_INTEGER: return take_integer(walk, step, index, row);
  case TEST_FLOAT:
  case TEST_NUMBER: return take_float(walk, step, index, row);
  case TEST_CONSTANT: return is_constant(walk, step, index);
  case TEST_SAME: return lua_rawequal(L, index, step->same->index);
  case TEST_TABLE: return lua_istable(L, index);
  case TEST_FUNCTION: return index == walk->function || has_prototype(walk, step, index);
  case TEST_LIST: return bind_test(L, walk->state, index, CLASS_LIST) != NULL;
  case TEST_OPAQUE: return is_opaque(walk, index);
  case TEST_COMPLEX: return test_complex(L, index, &(Scalar){0});
  case TEST_OPERAND: return has_dtype(test_array(L, walk->state, index), step);
  default: return false;
  }
}

static ListValue *list_at(const Walk *walk, int index) {
  return bind_test(walk->L, walk->state, index, CLASS_LIST);
}

static size_t length_of(const Walk *walk, const Step *step) {
  return step->test == TEST_LIST ? list_at(walk, step->index)->stored->count
                                 : lua_rawlen(walk->L, step->index);
}

static void push_part(lua_State *L, int index, int which) {
  Scalar number = {0};
  test_complex(L, index, &number);
  lua_pushnumber(L, which == 1 ? number.real : number.imaginary);
}

// Returns the value's stack index. A row's element is on top as its scope begins.
static int reach(const Walk *walk, const Step *step, int top) {
  lua_State *L = walk->L;
  static const Step NONE = {0};
  const Step *parent = step->parent ? step->parent : &NONE;
  int owner = parent->index;
  switch (step->reach) {
  case REACH_ARGUMENT: return walk->function + step->key;
  case REACH_ELEMENT: return top;
  case REACH_UPVALUE: lua_getupvalue(L, owner, step->key); break;
  case REACH_CONSTANT: lua_rawgeti(L, walk->constants, step->key); break;
  case REACH_LENGTH: lua_pushinteger(L, (lua_Integer)length_of(walk, parent)); break;
  case REACH_IDENTITY: lua_pushinteger(L, (lua_Integer)(intptr_t)lua_topointer(L, owner)); break;
  case REACH_PART: push_part(L, owner, step->key); break;
  case REACH_FIELD:
    lua_rawgeti(L, walk->constants, step->key);
    lua_rawget(L, owner);
    break;
  case REACH_METATABLE:
    if (!lua_getmetatable(L, owner)) lua_pushnil(L);
    break;
  }
  return lua_gettop(L);
}

static Status follow_list(Walk *walk, const Scope *scope, size_t at);

// `element` stands for the value on top, in a row of a gpu.list.
static Status follow_scope(Walk *walk, const Scope *scope, size_t row, const Array *element) {
  int top = lua_gettop(walk->L), index = 0;
  bool is_alternative = false, found = false;
  for (Step *step = scope->steps, *end = step + scope->step_count; step < end;
       is_alternative = step++->has_next) {
    step->index = 0;
    if ((step->parent && !step->parent->index) || (is_alternative && found)) continue;
    if (!is_alternative) index = reach(walk, step, top);
    if (step->test == TEST_ARRAY) {
      const Array *array = element ? element : test_array(walk->L, walk->state, index);
      if ((found = array_fits(walk, step, array)))
        TRY(blame(walk, step,
                  pack_array(walk->pack, &step->form, row + (size_t)step->offset, array)));
    } else {
      found = !element && take(walk, step, index, row);
    }
    if (!found && !step->has_next) return misfit(walk);
    if (!found) continue;
    if (step->test == TEST_LIST) TRY(list_evaluate(list_at(walk, index)));
    step->index = index;
    put(walk, row, step->tag_offset, &step->tag, sizeof step->tag);
  }
  for (const Scope *list = scope->lists; list < scope->lists + scope->list_count; list++)
    if (list->parent->index) TRY(follow_list(walk, list, row + (size_t)list->offset));
  return OK;
}

// Rows that hold only an array are packed once, and kept with the list.
static Status share_rows(Walk *walk, const Scope *scope, size_t at, List *list) {
  size_t *position = &walk->positions[walk->depth - 1];
  for (size_t i = 0; i < list->count; i++)
    if (!array_fits(walk, scope->steps, &list->arrays[i])) return misfit(walk);
  return blame(walk, scope->steps, pack_list(walk->pack, &scope->pointer, at, list, position));
}

static Status follow_arrays(Walk *walk, const Scope *scope, size_t start, const List *list) {
  for (size_t i = 0; i < list->count; i++) {
    walk->positions[walk->depth - 1] = i + 1;
    TRY(follow_scope(walk, scope, start + i * scope->row.size, &list->arrays[i]));
  }
  return OK;
}

// Every key is visited, since the code takes any other number to be absent.
static Status follow_table(Walk *walk, const Scope *scope, size_t start, size_t count) {
  lua_State *L = walk->L;
  size_t seen = 0;
  lua_pushnil(L);
  for (int key = lua_gettop(L); lua_next(L, scope->parent->index); lua_settop(L, key)) {
    if (lua_type(L, key) != LUA_TNUMBER) continue;
    size_t position = (size_t)lua_tointeger(L, key);
    if (position < 1 || position > count || scope->step_count == 0) return misfit(walk);
    walk->positions[walk->depth - 1] = position;
    TRY(follow_scope(walk, scope, start + (position - 1) * scope->row.size, NULL));
    seen++;
  }
  return seen == count ? OK : misfit(walk);
}

static Status follow_list(Walk *walk, const Scope *scope, size_t at) {
  size_t count = length_of(walk, scope->parent), start;
  List *list =
      scope->parent->test == TEST_LIST ? list_at(walk, scope->parent->index)->stored : NULL;
  if (count && scope->step_count == 0) return misfit(walk);
  if (list && scope->step_count == 1 && scope->steps->test == TEST_ARRAY) {
    walk->depth++;
    TRY(share_rows(walk, scope, at, list));
  } else {
    TRY(blame(walk, scope->parent, pack_table(walk->pack, &scope->pointer, at, count, &start)));
    walk->depth++;
    TRY(list ? follow_arrays(walk, scope, start, list) : follow_table(walk, scope, start, count));
  }
  walk->depth--;
  return OK;
}

// Code for mixed numbers would turn a list of integers into floats.
static bool numbers_were_mixed(const Plan *plan) {
  for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++)
    if (step->test == TEST_NUMBER && step->saw_number && !step->saw_float) return false;
  return true;
}

void plan_refresh(lua_State *L, int function, int count) {
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  lua_getiuservalue(L, -1, PLAN_REFRESH);
  for (int i = 0; i <= count; i++) lua_pushvalue(L, function + i);
  lua_call(L, count + 1, 1);
  lua_insert(L, -2);
}

Status plan_follow(Walk *walk, int function, int count, bool *fits) {
  lua_State *L = walk->L;
  Plan *plan = walk->plan;
  *fits = walk->is_misfit = false;
  walk->culprit = walk->stranger_step = NULL;
  if (count != plan->argument_count) return OK;
  if (!lua_checkstack(L, plan->step_count + 2 * plan->scope_count + LUA_MINSTACK))
    return fail_host_memory();
  lua_getiuservalue(L, -1, PLAN_CONSTANTS);
  walk->function = function;
  walk->constants = lua_gettop(L);
  walk->dumps = walk->constants + 1;
  walk->stranger = walk->constants + 2;
  if (plan->has_helpers) {
    lua_getiuservalue(L, -2, PLAN_DUMPS);
    lua_pushnil(L);
  }
  walk->depth = 0;
  for (int i = 0; plan->has_mixed_numbers && i < plan->step_count; i++)
    plan->steps[i].saw_number = plan->steps[i].saw_float = false;
  TRY(pack_begin(walk->pack, plan->bytes));
  Status status = follow_scope(walk, plan->scopes, 0, NULL);
  *fits = status == OK && (!plan->has_mixed_numbers || numbers_were_mixed(plan));
  return walk->is_misfit ? OK : status;
}

void plan_remember(const Walk *walk) {
  if (!walk->stranger_step) return;
  lua_pushvalue(walk->L, walk->stranger);
  lua_rawgeti(walk->L, walk->constants, walk->stranger_step->constant);
  lua_rawset(walk->L, walk->dumps);
}

void plan_blame(const Walk *walk, int plan) {
  lua_State *L = walk->L;
  char name[200], reason[MESSAGE_LIMIT];
  snprintf(reason, sizeof reason, "%s", failure_message());
  lua_getiuservalue(L, plan, PLAN_NAMES);
  lua_rawgeti(L, -1, walk->culprit - walk->plan->steps + 1);
  size_t length = 0;
  int depth = 0;
  for (const char *at = lua_tostring(L, -1); *at && length < sizeof name - 32; at++) {
    name[length++] = *at;
    if (at[0] == '[' && at[1] == ']' && depth < walk->depth)
      length += (size_t)snprintf(name + length, 24, "%zu", walk->positions[depth++]);
  }
  name[length] = '\0';
  bind_error(L, "bad value '%s' for kernel '%s' (%s)", name,
             label_text(&walk->state->runtime->labels, walk->plan->name), reason);
}
