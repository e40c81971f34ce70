// gpu.eval and gpu.explain.
#include "bind/arrays/list_math.h"
#include "fuse/gate.h"

enum { FEW_ARRAYS = 16 };

// Numbers and booleans are passed over, as they pass through elementwise functions.
static int find_arrays(lua_State *L, const State *state, int count, bool past_lists,
                       const Array *arrays[]) {
  int found = 0;
  for (int index = 1; index <= count; index++) {
    const Array *array = test_array(L, state, index);
    if (array) arrays[found++] = array;
    if (array ? array_check(array) != OK : !past_lists || !bind_test(L, state, index, CLASS_LIST))
      check_operand(L, state, index);
  }
  return found;
}

static int eval(lua_State *L) {
  State *state = bind_enter(L);
  int count = lua_gettop(L);
  const Array *few[FEW_ARRAYS];
  const Array **arrays =
      count <= FEW_ARRAYS ? few
                          : (const Array **)lua_newuserdatauv(L, (size_t)count * sizeof(void *), 0);
  int found = find_arrays(L, state, count, true, arrays);
  BIND_TRY(L, state, evaluate_together(arrays, found, NULL));
  for (int index = 1; index <= count && found < count; index++)
    test_list(L, state, index); // which computes it
  lua_settop(L, count);
  return count;
}

static int push_text(lua_State *L) {
  const Text *text = lua_touserdata(L, 1);
  lua_pushstring(L, text->length ? text->data : "nothing to compute\n");
  return 1;
}

static int explain(lua_State *L) {
  State *state = bind_enter(L);
  int count = lua_gettop(L);
  if (count == 0) bind_type_error(L, 1, "array");
  const Array **arrays = (const Array **)lua_newuserdatauv(L, (size_t)count * sizeof(void *), 0);
  int found = find_arrays(L, state, count, false, arrays);
  Text text = {0};
  Status status = evaluate_together(arrays, found, &text);
  if (status == OK) status = text_status(&text);
  lua_pushcfunction(L, push_text);
  lua_pushlightuserdata(L, &text);
  int outcome = lua_pcall(L, 1, 1, 0); // so that the text is freed whatever happens
  text_free(&text);
  if (status != OK) bind_error(L, "%s", failure_message());
  return outcome == LUA_OK ? 1 : lua_error(L);
}

void open_evaluate(lua_State *L, State *state) {
  static const luaL_Reg FUNCTIONS[] = {{"eval", eval}, {"explain", explain}, {NULL, NULL}};
  bind_register(L, state->methods, FUNCTIONS);
  bind_register(L, state->module, FUNCTIONS);
}
