// What each call of gpulua.h does. These run as protected Lua functions: see host_call.c.
#include <stddef.h>
#include <string.h>

#include "bind/hosting.h"
#include "bind/world/world.h"
#include "fuse/gate.h"
#include "runtime/exchange.h"
#include "runtime/foreign.h"
#include "runtime/runtime.h"
#include "runtime/transfer.h"

// A host compiled against release 0.1 passes a struct that ends there.
enum { OLDEST_DESCRIPTION = offsetof(gpulua_desc, fuse) };

// An array's Lua value keeps a note for the host, where a script's `free` cannot reach it: a loan's
// number, or an exposed buffer. A number has no finalizer, so it still serves in the host's own.
static int push_note(lua_State *L, const State *state, int index) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->loans);
  lua_pushvalue(L, index);
  int type = lua_rawget(L, -2);
  lua_remove(L, -2);
  return type;
}

// Pops the note.
static void set_note(lua_State *L, const State *state, int index) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->loans);
  lua_pushvalue(L, index);
  lua_pushvalue(L, -3);
  lua_rawset(L, -3);
  lua_pop(L, 2);
}

static void release_exposed(void *object) {
  Buffer **exposed = object;
  if (*exposed) buffer_release(*exposed);
}

// Where the call's array keeps its buffer once it is exposed.
static Buffer **exposed_note(lua_State *L, State *state) {
  if (push_note(L, state, CALL_ARRAY) != LUA_TNIL) return bind_test(L, state, -1, CLASS_LOAN);
  Buffer **exposed = bind_new(L, state, CLASS_LOAN, sizeof(Buffer *));
  set_note(L, state, CALL_ARRAY);
  return exposed;
}

static Array *given_array(lua_State *L, const State *state, const Call *call) {
  if (!test_array(L, state, CALL_ARRAY))
    bind_error(L, "%s: array expected at index %d, got %s", call->name, call->index,
               luaL_typename(L, CALL_ARRAY));
  return check_array(L, state, CALL_ARRAY);
}

static void check_struct(lua_State *L, const Call *call, const gpulua_desc *description) {
  if (!description || description->struct_size < OLDEST_DESCRIPTION)
    bind_error(L, "%s: pass a gpulua_desc whose struct_size is sizeof(gpulua_desc)", call->name);
}

static bool opts_in(const gpulua_desc *description) {
  return description->struct_size >= sizeof *description && description->fuse == GPULUA_FUSE;
}

static bool has_strides(int ndim, const int64_t strides[]) {
  for (int axis = 0; axis < ndim && axis < MAX_AXES; axis++)
    if (strides[axis]) return true;
  return false;
}

static Foreign check_description(lua_State *L, const Call *call) {
  const gpulua_desc *given = call->description;
  check_struct(L, call, given);
  DType dtype;
  Foreign foreign;
  const int64_t *strides = has_strides(given->ndim, given->strides) ? given->strides : NULL;
  if (dtype_parse(given->dtype ? given->dtype : "(null)", &dtype) != OK ||
      foreign_describe(given->data, dtype, given->ndim, given->shape, strides, &foreign) != OK)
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

static void wrap(lua_State *L, State *state, const Call *call) {
  Foreign foreign = check_description(L, call);
  const char *device = call->description->device;
  Context *context;
  BIND_TRY(L, state, runtime_context(state->runtime, device ? device : "cpu", &context));
  Array *out = push_array(L, state);
  int index = lua_gettop(L);
  lua_pushinteger(L, 0); // makes room, since nothing may fail once the loan has begun
  set_note(L, state, index);
  BIND_TRY(L, state, loan_begin(&foreign, context, call->release, call->pointer, out));
  lua_pushinteger(L, loan_of(out->buffer));
  set_note(L, state, index);
  if (opts_in(call->description)) buffer_allow_late_reads(out->buffer);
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

static void read_into(lua_State *L, State *state, const Call *call) {
  const Array *array = given_array(L, state, call);
  Foreign target = check_description(L, call);
  const Array *wanted = &target.layout;
  if (wanted->dtype != array->dtype || !shape_equal(&wanted->shape, &array->shape))
    bind_error(L, "%s: %s %s expected, got %s %s; convert it with :astype or :reshape", call->name,
               dtype_name(wanted->dtype), shape_text(&wanted->shape).text, dtype_name(array->dtype),
               shape_text(&array->shape).text);
  const char *device = call->description->device;
  if (!array_is_contiguous(wanted) || (device && strcmp(device, "cpu") != 0))
    bind_error(L,
               "%s: describe row-major host memory, with a NULL device; for any other, wrap it and "
               "assign to it",
               call->name);
  BIND_TRY(L, state, array_read(array, target.data));
}

// Writes only the fields that every release's struct has.
static void fill_description(const Array *array, gpulua_desc *out) {
  gpulua_desc filled = {.struct_size = out->struct_size,
                        .dtype = dtype_name(array->dtype),
                        .device = array_context(array)->device->info.id,
                        .ndim = array->shape.ndim,
                        .readonly = array->readonly != NULL};
  for (int axis = 0; axis < array->shape.ndim; axis++)
    filled.shape[axis] = array->shape.lengths[axis];
  memcpy(out, &filled, OLDEST_DESCRIPTION);
}

static void describe(lua_State *L, State *state, const Call *call) {
  check_struct(L, call, call->pointer);
  fill_description(given_array(L, state, call), call->pointer);
}

static void expose(lua_State *L, State *state, const Call *call) {
  gpulua_desc *out = call->pointer;
  check_struct(L, call, out);
  const Array *array = given_array(L, state, call);
  if (!has_strides(array->shape.ndim, array->strides) && array_size(array) > 1)
    bind_error(L,
               "%s: one broadcast element has no description, since zero strides mean "
               "row-major; expose a :copy()",
               call->name);
  BIND_TRY(L, state, queue_refuse_capture(array_context(array), call->name));
  // The host's own memory needs no keeping, and its release must not be put off.
  Buffer **kept = loan_of(array->buffer) ? NULL : exposed_note(L, state);
  // The host may write from now on, even through another view.
  bind_before_write(L, state, array);
  BIND_TRY(L, state, array->buffer ? gate_buffer(array->buffer, WRITE) : array_check(array));
  buffer_expose(array->buffer, opts_in(out));
  queue_deliver(array_context(array));
  if (kept && !*kept) *kept = buffer_retain(array->buffer);
  fill_description(array, out);
  out->data = array_data(array);
  for (int axis = 0; axis < array->shape.ndim; axis++) out->strides[axis] = array->strides[axis];
}

static void revoke_loan(lua_State *L, State *state, const Call *call) {
  push_note(L, state, CALL_ARRAY);
  int64_t loan = lua_tointeger(L, -1);
  const Array *array = test_array(L, state, CALL_ARRAY);
  if (!loan && array && array->buffer) loan = loan_of(array->buffer);
  if (!loan)
    bind_error(L, "%s: the value at index %d is not an array from gpulua_wrap, or a view of one",
               call->name, call->index);
  collector_before_copy(L, state, loan_revoke_cost(state->runtime, loan));
  loan_revoke(state->runtime, loan);
}

static void push_dlpack(lua_State *L, State *state, const Call *call) {
  Array *out = push_array(L, state);
  BIND_TRY(L, state, exchange_import(state->runtime, call->pointer, (Terms){0}, out));
}

static void to_dlpack(lua_State *L, State *state, const Call *call) {
  if (!call->pointer) bind_error(L, "%s: pass the address of a pointer for the tensor", call->name);
  const Array *array = given_array(L, state, call);
  bind_before_write(L, state, array);
  BIND_TRY(L, state, exchange_export(array, (Terms){0}, call->pointer));
}

static void set_stream(lua_State *L, State *state, const Call *call) {
  Context *context = bind_context(L, state);
  if (call->pointer && strcmp(context->device->info.id, "cpu") == 0)
    bind_error(L, "%s: the current device is the CPU, which takes no CUDA stream", call->name);
  BIND_TRY(L, state, stream_adopt(context, call->pointer));
}

static void set_option(lua_State *L, State *state, const Call *call) {
  if (!call->option || !call->value) bind_error(L, "%s: pass a name and a value", call->name);
  Runtime *runtime = state->runtime;
  if (strcmp(call->option, "device") == 0) {
    BIND_TRY(L, state, runtime_use(runtime, call->value));
    return;
  }
  BIND_TRY(L, state, settings_set(&runtime->settings, call->option, call->value));
  if (strcmp(call->option, "memory_limit") == 0) runtime_trim(runtime);
}

static void set_world(lua_State *L, State *state, const Call *call) {
  if (!call->pointer) bind_error(L, "%s: pass the address of an MPI_Comm", call->name);
  world_adopt(L, state, call->pointer);
}

void bind_flush(lua_State *L, State *state) {
  collector_before_copy(L, state, foreign_flush_cost(state->runtime));
  BIND_TRY(L, state, foreign_flush(state->runtime));
  runtime_collect(state->runtime);
}

static void flush(lua_State *L, State *state, const Call *call) {
  (void)call;
  bind_flush(L, state);
}

static void synchronize(lua_State *L, State *state, const Call *call) {
  flush(L, state, call);
  BIND_TRY(L, state, runtime_sync(state->runtime));
}

CallBody *const CALL_BODIES[] = {
    [CALL_PUSHCOPY] = push_copy,   [CALL_WRAP] = wrap,
    [CALL_READ] = read_out,        [CALL_READINTO] = read_into,
    [CALL_DESCRIBE] = describe,    [CALL_EXPOSE] = expose,
    [CALL_REVOKE] = revoke_loan,   [CALL_PUSHDLPACK] = push_dlpack,
    [CALL_TODLPACK] = to_dlpack,   [CALL_SETSTREAM] = set_stream,
    [CALL_SETOPTION] = set_option, [CALL_FLUSH] = flush,
    [CALL_SYNC] = synchronize,     [CALL_SETWORLD] = set_world,
};

void open_embedding(lua_State *L, State *state) {
  bind_class(L, state, CLASS_LOAN, "gpulua.loan", release_exposed, NULL, NULL);
  state->loans = new_weak_table(L, "k");
}
