// What every part of the Lua binding shares.
//
// Any Lua allocation can raise, and can run finalizers that free arrays or call gpulua. So: make
// the result's userdata first, in its empty state, and let the operation fill it; hold no C
// resource that only a local variable knows of; and keep no buffer or address across a call into
// Lua.
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "array/array.h"
#include "fuse/operation.h"

typedef enum {
  CLASS_ARRAY,
  CLASS_MODULE,
  CLASS_KERNEL,
  CLASS_LIST,
  CLASS_NULL,
  CLASS_TEXTURE,
  CLASS_SCOPE,
  CLASS_STREAM,
  CLASS_EVENT,
  CLASS_GRAPH,
  CLASS_FILE,
  CLASS_LOAN,
  CLASS_WORLD,
  CLASS_SCRATCH,
  CLASS_COUNT
} Class;

// A write before which a step of the collector freed none of the array's readers.
typedef struct {
  uint32_t place, turns_left;
} FutileWrite;
enum { FUTILE_WRITES = 32 };

// One per lua_State. Every function registered through this file has it as upvalue 1.
typedef struct State {
  Runtime *runtime; // NULL once closed
  struct {
    const char *name;
    const void *identity; // its metatable's address
    int metatable;        // a registry reference
    void (*release)(void *object);
  } classes[CLASS_COUNT];
  int module, methods, core; // registry references: `gpu`, array methods, "gpulua.core"
  int builtin_modules;       // and what bind_require has loaded
  int loans; // and a weak table from each array that the host knows to what it holds
  bool ready;
  bool may_peek;                     // see arrays/peek.h
  bool is_plain_module;              // `require` opened it, and no host has made a call
  void (*release_dead_arrays)(void); // NULL where handles have finalizers
  bool finalizer_captures;           // the capture in progress began inside a finalizer
  struct Object *objects;
  struct Membership *membership; // of a job, once gpu.world has joined one
  struct {
    uint64_t step_at, early_at, full_at, overdue_at; // thresholds of collectable_bytes
    uint64_t early_after;                            // and one of pool_growths
    int64_t handles_left;                            // to be made before the next step
    int64_t patience;  // plus handles_left: to be made before a full collection is timely
    size_t unreported; // host bytes behind new handles
    bool steps_pay;
    FutileWrite futile[FUTILE_WRITES];
    int canary, anchor; // registry references: a weak table, and a recent live object
  } collector;
} State;

// ---- Entering and failing (open.c, errors.c, collector.c)

// Opens the module if need be, so it may raise. Leaves the stack as it was.
State *bind_state(lua_State *L);

void bind_attend(lua_State *L, State *state);

static inline uint64_t collectable_bytes(const Runtime *runtime) {
  return runtime->stats.live_bytes + runtime->imported_bytes;
}

static inline bool collection_is_due(const State *state) {
  return collectable_bytes(state->runtime) > state->collector.step_at ||
         state->collector.handles_left < 0;
}

// The first call of each function, except __gc and __close. It may run the collector.
static inline State *bind_enter(lua_State *L) {
  State *state = lua_touserdata(L, lua_upvalueindex(1));
  const Runtime *runtime = state->runtime;
  if (!runtime || collection_is_due(state) || runtime->capture || runtime->settings.profile)
    bind_attend(L, state);
  return state;
}

// The same for a function that only describes an object, which is allowed at any time.
static inline State *bind_enter_to_look(lua_State *L) {
  State *state = lua_touserdata(L, lua_upvalueindex(1));
  if (!state->runtime) bind_attend(L, state);
  return state;
}

// A full collection, which also stores the pending arrays that alone keep much memory alive.
void bind_collect(lua_State *L, State *state);

// There the collector refuses every request.
bool bind_in_finalizer(lua_State *L);

// Before a write: if the array's pending readers would cost a large copy, tries a cheap collection.
// `offset` is that of the part written.
void bind_before_write_at(lua_State *L, State *state, const Array *array, int64_t offset);
static inline void bind_before_write(lua_State *L, State *state, const Array *array) {
  bind_before_write_at(L, state, array, array->offset);
}

// Sets runtime->site, for an operation that can fail on the device after it has returned.
void bind_mark_site(lua_State *L, State *state);

// These raise at the line of the nearest function that is not gpulua's own. Formats are printf's.
_Noreturn void bind_error(lua_State *L, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// "bad argument #2 to 'f' (...)", counting as Lua does for methods.
_Noreturn void bind_argument_error(lua_State *L, int index, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// "... (<expected> expected, got <its type>)"
_Noreturn void bind_type_error(lua_State *L, int index, const char *expected);
// For an error about to be raised: the value's class, else its type. It may push a value.
const char *bind_type_name(lua_State *L, int index);

// Fills `frame` ("Sl") for the function that errors point at. False if there is none.
bool bind_script_frame(lua_State *L, lua_Debug *frame);

// Returns after collecting garbage if that may cure `status`; else raises the failure's message.
void bind_recover(lua_State *L, State *state, Status status, int attempt);

// Runs a call that returns a Status. When the device is full it collects and runs the call again,
// so a failed call must have changed nothing that matters.
#define BIND_TRY(L, state, call)                                                                   \
  do {                                                                                             \
    Status bind_status;                                                                            \
    for (int bind_attempt = 0; (bind_status = (call)) != OK; bind_attempt++)                       \
      bind_recover(L, state, bind_status, bind_attempt);                                           \
  } while (0)

// The current device.
Context *bind_context(lua_State *L, State *state);

// ---- Classes (objects.c)

// Makes the class's metatable, with __name, __gc and (if `methods` is given) __index. `release`
// runs once for each object, at its collection or when the state closes; it must accept a zeroed
// object. Any argument after `name` may be NULL.
void bind_class(lua_State *L, State *state, Class class, const char *name,
                void (*release)(void *object), const luaL_Reg *metamethods,
                const luaL_Reg *methods);

// Pushes a userdata with one user value, and returns its zeroed object. Not for arrays.
void *bind_new(lua_State *L, State *state, Class class, size_t bytes);

// A __pairs that walks as ipairs does.
int bind_pairs(lua_State *L);

// Pops a table of properties for the object under it, which gets a metatable of its own: finding a
// method then stays a table lookup, where an __index function would cost a call.
void bind_set_properties(lua_State *L);

// The object, or for a value of another type NULL (bind_test) or an error (bind_check).
void *bind_test(lua_State *L, const State *state, int index, Class class);
void *bind_check(lua_State *L, const State *state, int index, Class class);

// Pushes host memory that lasts while that stack slot does, and is freed as the function ends.
// The slot is to-be-closed: leave it where it is.
void *bind_scratch(lua_State *L, State *state, size_t bytes);

// Pushes an array that holds nothing, for an operation to fill.
Array *push_array(lua_State *L, State *state);

// An array's userdata. Until it is finalized, it bears a mark that is quicker to check than its
// metatable.
typedef struct {
  Array array;
  uintptr_t mark;
} Handle;

// No pointer looks like this, and no string ends so.
static inline uintptr_t handle_mark(const State *state) { return ~(uintptr_t)state; }

// For a host whose allocator keeps the handles that Lua frees, and whose function then releases
// their arrays. That is quicker than finalizers. Call it before any array is made.
void bind_leave_handles_to_host(lua_State *L, State *state, void (*release_dead_arrays)(void));

static inline void bind_release_dead_arrays(const State *state) {
  if (state->release_dead_arrays) state->release_dead_arrays();
}

bool has_array_metatable(lua_State *L, const State *state, int index);

// NULL for a value of another type. The array may have been freed.
static inline Array *test_array(lua_State *L, const State *state, int index) {
  Handle *handle = lua_touserdata(L, index);
  if (!handle || lua_rawlen(L, index) != sizeof *handle) return NULL;
  bool is_ours = handle->mark == handle_mark(state) || has_array_metatable(L, state, index);
  return is_ours ? &handle->array : NULL;
}

// An array that passes array_check.
Array *check_array(lua_State *L, const State *state, int index);

// ---- Arguments (arguments.c). `argument` is the one to blame for a value found inside a table.

// An integer, or a float with an integer's value. Never a string.
bool test_integer(lua_State *L, int index, int64_t *value);
int64_t check_integer(lua_State *L, int index);
double check_number(lua_State *L, int index);
// Refuses a string with a zero byte in it.
const char *check_string(lua_State *L, int index);
bool test_scalar(lua_State *L, int index, Scalar *value);
void push_scalar(lua_State *L, Scalar value);
// An array, a number or a boolean.
Operand check_operand(lua_State *L, const State *state, int index);
DType check_dtype(lua_State *L, int index);
// Where the argument is spelt {name = x}, replaces it with x.
void unwrap_option(lua_State *L, int index, const char *name);
// Its name, or {dtype = name}.
DType opt_dtype(lua_State *L, int index, DType fallback);
// For a table that is read raw: refuses one whose items only its __len and __index know.
void refuse_proxy(lua_State *L, int index);
// An integer or a table of them. check_lengths leaves their values unchecked.
Shape check_lengths(lua_State *L, int index);
Shape check_shape(lua_State *L, int index);
// Counted from 1, or from the end; returned counted from 0.
Status read_axis(lua_State *L, int index, int ndim, int *axis);
int check_axis(lua_State *L, int index, int argument, int ndim);
// Refuses an argument after the first `count`. Habits from other libraries supply an axis, a device
// or a precision there, and ignoring it would mislead.
static inline void refuse_extra(lua_State *L, int count, const char *remedy) {
  if (!lua_isnoneornil(L, count + 1))
    bind_argument_error(L, count + 1, "no value expected; %s", remedy);
}
// The same after a dtype, for a function that makes an array.
static inline void refuse_device(lua_State *L, int count) {
  refuse_extra(L, count, "choose the device with gpu.use");
}
// Whether options were given. Refuses any key that is not among `keys`, which ends with NULL.
bool check_options(lua_State *L, int index, const char *const keys[]);

// ---- Registration (open.c, builtin_modules.c)

// Sets the functions in the table behind a registry reference: state->module, methods or core.
void bind_register(lua_State *L, int table, const luaL_Reg *functions);

// Pushes a C closure with the state as upvalue 1, then `extra` values popped from the stack.
void bind_push_closure(lua_State *L, lua_CFunction function, int extra);

// Pushes the built-in Lua module ("gpulua.format" is lua/gpulua/format.lua), loading it once.
// Inside these modules `require` finds only each other, and "gpulua.core": a table with `gpu`, the
// array `methods`, the array `metatable`, `fail(message)` and whatever C registers there.
// Each file directly in lua/gpulua/ is loaded when the module opens; those in folders on demand.
void bind_require(lua_State *L, const State *state, const char *name);
