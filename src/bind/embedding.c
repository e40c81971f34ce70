// The calls of gpulua.h. Each runs its body as a protected Lua function, so none jumps.
#include <string.h>

#include "bind/internal.h"
#include "fuse/gate.h"
#include "gpulua.h"
#include "runtime/foreign.h"
#include "runtime/runtime.h"
#include "runtime/transfer.h"

typedef struct Call {
  const char *name;
  void (*body)(lua_State *L, State *state, const struct Call *call);
  bool takes_array, gives_array;
  int index;
  const gpulua_desc *description;
  void *pointer;
  size_t bytes;
  void (*release)(void *);
  const char *option, *value;
} Call;

enum { ARRAY = 2 }; // where a body finds its array

static int run_body(lua_State *L) {
  const Call *call = lua_touserdata(L, 1);
  State *state = bind_state(L);
  bind_attend(L, state);
  call->body(L, state, call);
  return call->gives_array;
}

static int protect(lua_State *L, Call call) {
  if (!lua_checkstack(L, 4)) {
    if (lua_checkstack(L, 1)) lua_pushnil(L);
    return LUA_ERRMEM;
  }
  int top = lua_gettop(L), index = lua_absindex(L, call.index);
  bool exists = call.takes_array && call.index != 0 &&
                (call.index <= LUA_REGISTRYINDEX || (index >= 1 && index <= top));
  lua_pushcfunction(L, run_body);
  lua_pushlightuserdata(L, &call);
  if (exists)
    lua_pushvalue(L, index);
  else
    lua_pushnil(L);
  return lua_pcall(L, 2, call.gives_array, 0);
}

static Array *given_array(lua_State *L, const State *state, const Call *call) {
  if (!test_array(L, state, ARRAY))
    bind_error(L, "%s: array expected at index %d, got %s", call->name, call->index,
               luaL_typename(L, ARRAY));
  return check_array(L, state, ARRAY);
}

static void check_struct(lua_State *L, const Call *call, const gpulua_desc *description) {
  if (!description || description->struct_size < sizeof *description)
    bind_error(L, "%s: pass a gpulua_desc whose struct_size is sizeof(gpulua_desc)", call->name);
}

static Foreign check_description(lua_State *L, const Call *call) {
  const gpulua_desc *given = call->description;
  check_struct(L, call, given);
  DType dtype;
  Foreign foreign;
  if (dtype_parse(given->dtype ? given->dtype : "(null)", &dtype) != OK ||
      foreign_describe(given->data, dtype, given->ndim, given->shape, given->strides, &foreign) !=
          OK)
    bind_error(L, "%s: %s", call->name, failure_message());
  if (given->readonly) foreign.layout.readonly = "memory that the host lent for reading";
  return foreign;
}

static void push_copy(lua_State *L, State *state, const Call *call) {
  Foreign foreign = check_description(L, call);
  Context *source = NULL, *target = bind_context(L, state);
  const char *device = call->description->device;
  if (device && strcmp(device, "cpu") != 0)
    BIND_TRY(L, state, runtime_context(state->runtime, device, &source));
  Array *out = push_array(L, state);
  BIND_TRY(L, state, foreign_copy(&foreign, source, target, out));
}

int gpulua_pushcopy(lua_State *L, const gpulua_desc *d) {
  return protect(L, (Call){"gpulua_pushcopy", push_copy, .gives_array = true, .description = d});
}

static void wrap(lua_State *L, State *state, const Call *call) {
  Foreign foreign = check_description(L, call);
  const char *device = call->description->device;
  Context *context;
  BIND_TRY(L, state, runtime_context(state->runtime, device ? device : "cpu", &context));
  // The handle remembers its loan, so that a script cannot keep it from revocation by freeing it.
  Array *out = push_array(L, state);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->loans);
  lua_pushvalue(L, -2);
  Loan **loan = bind_new(L, state, CLASS_LOAN, sizeof(void *));
  lua_rawset(L, -3);
  lua_pop(L, 1);
  BIND_TRY(L, state, loan_begin(&foreign, context, call->release, call->pointer, out, loan));
}

int gpulua_wrap(lua_State *L, const gpulua_desc *d, void (*release)(void *), void *ud) {
  return protect(L, (Call){"gpulua_wrap", wrap, .gives_array = true, .description = d,
                           .release = release, .pointer = ud});
}

static void read_out(lua_State *L, State *state, const Call *call) {
  const Array *array = given_array(L, state, call);
  size_t bytes = (size_t)array_size(array) * (size_t)dtype_size(array->dtype);
  if (call->bytes != bytes || (bytes && !call->pointer))
    bind_error(L, "%s: this %s array of shape %s needs a buffer of exactly %zu bytes, got %zu",
               call->name, dtype_name(array->dtype), shape_text(&array->shape).text, bytes,
               call->pointer ? call->bytes : 0);
  BIND_TRY(L, state, array_read(array, call->pointer));
}

int gpulua_read(lua_State *L, int idx, void *host, size_t bytes) {
  return protect(L, (Call){"gpulua_read", read_out, .takes_array = true, .index = idx,
                           .pointer = host, .bytes = bytes});
}

static void expose(lua_State *L, State *state, const Call *call) {
  gpulua_desc *out = call->pointer;
  check_struct(L, call, out);
  const Array *array = given_array(L, state, call);
  bool strided = false;
  for (int axis = 0; axis < array->shape.ndim; axis++) strided |= array->strides[axis] != 0;
  if (!strided && array_size(array) > 1)
    bind_error(L,
               "%s: one broadcast element has no description, since zero strides mean "
               "row-major; expose a :copy()",
               call->name);
  BIND_TRY(L, state, queue_refuse_capture(array_context(array), call->name));
  // The host may write from now on, even through another view.
  BIND_TRY(L, state, array->buffer ? gate_buffer(array->buffer, WRITE) : array_check(array));
  buffer_expose(array->buffer, false);
  *out = (gpulua_desc){.struct_size = out->struct_size,
                       .data = array_data(array),
                       .dtype = dtype_name(array->dtype),
                       .device = array_context(array)->device->info.id,
                       .ndim = array->shape.ndim,
                       .readonly = array->readonly != NULL};
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    out->shape[axis] = array->shape.lengths[axis];
    out->strides[axis] = array->strides[axis];
  }
}

int gpulua_expose(lua_State *L, int idx, gpulua_desc *out) {
  return protect(
      L, (Call){"gpulua_expose", expose, .takes_array = true, .index = idx, .pointer = out});
}

static void revoke_loan(lua_State *L, State *state, const Call *call) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->loans);
  lua_pushvalue(L, ARRAY);
  lua_rawget(L, -2);
  Loan **remembered = bind_test(L, state, -1, CLASS_LOAN);
  const Array *array = test_array(L, state, ARRAY);
  Loan *loan = remembered ? *remembered : array && array->buffer ? loan_of(array->buffer) : NULL;
  if (!loan)
    bind_error(L, "%s: the value at index %d is not an array from gpulua_wrap, or a view of one",
               call->name, call->index);
  loan_revoke(loan);
}

int gpulua_revoke(lua_State *L, int idx) {
  return protect(L, (Call){"gpulua_revoke", revoke_loan, .takes_array = true, .index = idx});
}

static void set_stream(lua_State *L, State *state, const Call *call) {
  Context *context = bind_context(L, state);
  if (call->pointer && strcmp(context->device->info.id, "cpu") == 0)
    bind_error(L, "%s: the current device is the CPU, which takes no CUDA stream", call->name);
  BIND_TRY(L, state, stream_adopt(context, call->pointer));
}

int gpulua_setstream(lua_State *L, void *custream) {
  return protect(L, (Call){"gpulua_setstream", set_stream, .pointer = custream});
}

static void set_option(lua_State *L, State *state, const Call *call) {
  if (!call->option || !call->value) bind_error(L, "%s: pass a name and a value", call->name);
  Runtime *runtime = state->runtime;
  if (strcmp(call->option, "device") == 0) {
    BIND_TRY(L, state, runtime_context(runtime, call->value, &runtime->current));
    return;
  }
  BIND_TRY(L, state, settings_set(&runtime->settings, call->option, call->value));
  if (strcmp(call->option, "memory_limit") == 0) runtime_trim(runtime);
}

int gpulua_setoption(lua_State *L, const char *name, const char *value) {
  return protect(L, (Call){"gpulua_setoption", set_option, .option = name, .value = value});
}

static void synchronize(lua_State *L, State *state, const Call *call) {
  (void)call;
  BIND_TRY(L, state, runtime_sync(state->runtime));
}

int gpulua_sync(lua_State *L) { return protect(L, (Call){"gpulua_sync", .body = synchronize}); }

static void release_loan(void *object) { loan_release(*(Loan **)object); }

void open_embedding(lua_State *L, State *state) {
  bind_class(L, state, CLASS_LOAN, "gpulua.loan", release_loan, NULL, NULL);
  state->loans = new_weak_table(L, "k");
}
