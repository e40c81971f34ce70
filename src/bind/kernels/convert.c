// Converts Lua values to a kernel's arguments, by their C types. Each function converts the value
// at a stack index into the bytes at `at` in the pack. A failure builds its path on the way out.
#include "bind/kernels/kernels.h"
#include "ops/list/value.h"

typedef struct {
  lua_State *L;
  const State *state;
  Pack *pack;
  int kept, depth;
  size_t path_length;
  char path[200];
} Converter;

static Status convert(Converter *converter, const Type *type, int index, size_t at);

// A path too long to show loses its inner end.
static Status prepend(Converter *converter, const char *step) {
  char joined[sizeof converter->path];
  int length =
      snprintf(joined, sizeof joined, "%s%.*s", step, (int)converter->path_length, converter->path);
  if (length >= (int)sizeof joined) memcpy(joined + sizeof joined - 4, "...", 4);
  converter->path_length = strlen(joined);
  memcpy(converter->path, joined, converter->path_length);
  return FAILED;
}

static Status at_position(Converter *converter, size_t position) {
  char step[32];
  snprintf(step, sizeof step, "[%zu]", position);
  return prepend(converter, step);
}

static Status mismatch(const Converter *converter, int index, const char *expected) {
  lua_State *L = converter->L;
  const State *state = converter->state;
  const char *found = test_array(L, state, index)                 ? "array"
                      : bind_test(L, state, index, CLASS_LIST)    ? "list"
                      : bind_test(L, state, index, CLASS_TEXTURE) ? "texture"
                      : bind_test(L, state, index, CLASS_NULL)    ? "gpu.null"
                                                                  : luaL_typename(L, index);
  return fail("%s expected, got %s", expected, found);
}

// To the compiler, a cudaTextureObject_t is an unsigned long long.
static Status convert_other(const Converter *converter, const Type *type, int index, size_t at) {
  Texture **texture = bind_test(converter->L, converter->state, index, CLASS_TEXTURE);
  if (texture && type->dtype == UINT64) return pack_texture(converter->pack, at, *texture);
  return mismatch(converter, index,
                  dtype_is_float(type->dtype) ? "number"
                  : type->dtype == UINT64 && test_array(converter->L, converter->state, index)
                      ? "integer or gpu.texture"
                      : "integer");
}

static Status convert_number(const Converter *converter, const Type *type, int index, size_t at) {
  lua_State *L = converter->L;
  char *to = converter->pack->bytes + at;
  if (type->dtype == BOOL) {
    *to = (char)lua_toboolean(L, index);
    return lua_isboolean(L, index) ? OK : mismatch(converter, index, "boolean");
  }
  if (lua_type(L, index) != LUA_TNUMBER) return convert_other(converter, type, index, at);
  if (type->dtype == FLOAT32) {
    float single = (float)lua_tonumber(L, index);
    memcpy(to, &single, sizeof single);
    return OK;
  }
  if (type->dtype == INT32) {
    int is_whole;
    lua_Integer whole = lua_tointegerx(L, index, &is_whole);
    int32_t narrow = (int32_t)whole;
    memcpy(to, &narrow, sizeof narrow);
    if (is_whole && narrow == whole) return OK;
  }
  return scalar_store(lua_isinteger(L, index) ? scalar_integer(lua_tointeger(L, index))
                                              : scalar_float(lua_tonumber(L, index)),
                      type->dtype, to);
}

static lua_Integer table_length(lua_State *L, int index) {
  if (!lua_getmetatable(L, index)) return (lua_Integer)lua_rawlen(L, index);
  lua_pop(L, 1);
  lua_Integer length = luaL_len(L, index);
  return length < 0 ? 0 : length;
}

static Status descend(Converter *converter) {
  if (++converter->depth > MAX_NESTING)
    return fail("tables nest more than %d deep, or one contains itself", MAX_NESTING);
  return lua_checkstack(converter->L, 4) ? OK : fail_host_memory();
}

// As test_array, but an array's metatable stays on the stack, to be popped with many others.
static const Array *peek_array(lua_State *L, const State *state, int index) {
  const Array *array = lua_touserdata(L, index);
  if (!array || !lua_getmetatable(L, index)) return NULL;
  if (lua_topointer(L, -1) == state->classes[CLASS_ARRAY].identity) return array;
  lua_pop(L, 1);
  return NULL;
}

enum { BATCH = 32 };

// Pushes the values first and converts them afterwards, so that their cache misses overlap: a long
// table's arrays are scattered over far more memory than the caches hold.
static Status convert_batch(Converter *converter, const Type *element, int index, size_t first,
                            int count, size_t at) {
  lua_State *L = converter->L;
  const Array *arrays[BATCH];
  int slots[BATCH], top = lua_gettop(L), slot = top;
  bool takes_arrays = element->form.takes != TAKES_NO_ARRAY;
  for (int i = 0; i < count; i++) {
    int type = lua_geti(L, index, (lua_Integer)first + i + 1);
    slots[i] = ++slot;
    arrays[i] = takes_arrays && type == LUA_TUSERDATA ? peek_array(L, converter->state, -1) : NULL;
    slot = arrays[i] ? slot + 1 : lua_gettop(L);
    if (!arrays[i]) continue;
    __builtin_prefetch(arrays[i]->strides);
    __builtin_prefetch(arrays[i]->buffer);
    __builtin_prefetch((const void *)((uintptr_t)arrays[i]->buffer + offsetof(Buffer, pins)));
  }
  for (int i = 0; i < count; i++, at += element->size) {
    Status status = arrays[i] ? pack_array(converter->pack, &element->form, at, arrays[i])
                              : convert(converter, element, slots[i], at);
    if (status != OK) return at_position(converter, first + (size_t)i + 1);
  }
  lua_settop(L, top);
  return OK;
}

static Status convert_sequence(Converter *converter, const Type *element, int index, size_t count,
                               size_t at) {
  TRY(descend(converter));
  if (!lua_checkstack(converter->L, 2 * BATCH + LUA_MINSTACK)) return fail_host_memory();
  for (size_t first = 0; first < count; first += BATCH, at += BATCH * element->size)
    TRY(convert_batch(converter, element, index, first,
                      count - first < BATCH ? (int)(count - first) : BATCH, at));
  converter->depth--;
  return OK;
}

static Status convert_field(Converter *converter, const Type *owner, const Field *field, int index,
                            size_t at) {
  lua_State *L = converter->L;
  int top = lua_gettop(L);
  Status status = lua_getfield(L, index, field->name) == LUA_TNIL
                      ? fail("this field of %s is missing", owner->name)
                      : convert(converter, field->type, top + 1, at + field->offset);
  lua_settop(L, top);
  if (status == OK) return OK;
  char step[128];
  snprintf(step, sizeof step, ".%s", field->name);
  return prepend(converter, step);
}

bool has_named_components(lua_State *L, const Type *type, int index) {
  if (!type_is_vector(type) || lua_rawlen(L, index) > 0) return false;
  bool named = lua_getfield(L, index, component_name(0)) != LUA_TNIL;
  lua_pop(L, 1);
  return named;
}

static Status convert_components(Converter *converter, const Type *type, int index, size_t at) {
  for (size_t i = 0; i < type->count; i++) {
    Field component = {component_name(i), i * type->target->size, type->target, false};
    TRY(convert_field(converter, type, &component, index, at));
  }
  return OK;
}

static Status convert_array(Converter *converter, const Type *type, int index, size_t at) {
  lua_State *L = converter->L;
  if (!lua_istable(L, index)) {
    char expected[48];
    snprintf(expected, sizeof expected, "table of %zu values", type->count);
    return mismatch(converter, index, expected);
  }
  if (has_named_components(L, type, index)) return convert_components(converter, type, index, at);
  lua_Integer length = table_length(L, index);
  if ((size_t)length != type->count)
    return fail("table of %zu values expected, got %lld", type->count, (long long)length);
  return convert_sequence(converter, type->target, index, type->count, at);
}

static Status convert_struct(Converter *converter, const Type *type, int index, size_t at) {
  if (!lua_istable(converter->L, index)) {
    char text[128];
    snprintf(text, sizeof text, "table with the fields of %s", type->name);
    return mismatch(converter, index, text);
  }
  TRY(descend(converter));
  for (const Field *field = type->fields; field < type->fields + type->count; field++)
    TRY(convert_field(converter, type, field, index, at));
  converter->depth--;
  return OK;
}

// Whether a table with no elements is an object rather than an empty sequence.
static bool is_object(lua_State *L, int index) {
  int top = lua_gettop(L);
  bool counted = luaL_getmetafield(L, index, "__len") != LUA_TNIL;
  bool inherits = luaL_getmetafield(L, index, "__index") != LUA_TNIL;
  lua_pushnil(L);
  bool has_keys = lua_next(L, index);
  lua_settop(L, top);
  return !counted && (has_keys || inherits);
}

// A struct's table may have elements of its own, which are ignored like any other key.
static bool is_single_struct(lua_State *L, int index, lua_Integer length) {
  if (length == 0) return is_object(L, index);
  bool single = lua_geti(L, index, 1) != LUA_TTABLE;
  lua_pop(L, 1);
  return single;
}

static Status keep_for_return(Converter *converter, int index, Returned returned) {
  lua_State *L = converter->L;
  if (converter->pack->returned_count == 0) {
    lua_newtable(L);
    lua_replace(L, converter->kept);
  }
  lua_pushvalue(L, index);
  lua_rawseti(L, converter->kept, (lua_Integer)converter->pack->returned_count + 1);
  return pack_return(converter->pack, returned);
}

// Puts the value, or the sequence's `count` values, behind the pointer.
static Status convert_pointee(Converter *converter, const Type *pointer, int index, size_t at,
                              size_t count, bool single) {
  const Type *element = pointer->target;
  size_t start;
  TRY(pack_table(converter->pack, pointer, at, count, &start));
  if (element->has_numbers && !pointer->target_is_const)
    TRY(keep_for_return(converter, index,
                        (Returned){element, (uint32_t)start, (uint32_t)count, single}));
  return single ? convert(converter, element, index, start)
                : convert_sequence(converter, element, index, count, start);
}

// A number that the kernel may change needs a table to come back in.
static Status convert_reference(Converter *converter, const Type *type, int index, size_t at) {
  lua_State *L = converter->L;
  if (type->target->kind != TYPE_NUMBER || (type->target_is_const && !lua_istable(L, index)))
    return convert_pointee(converter, type, index, at, 1, true);
  if (!lua_istable(L, index)) return mismatch(converter, index, "array or table of one value");
  if (table_length(L, index) != 1) return fail("a table for a reference must hold one value");
  return convert_pointee(converter, type, index, at, 1, false);
}

// A class that hides its parts takes a real number too, having no other form in Lua.
static bool test_complex_for(lua_State *L, const Type *type, int index, Scalar *value) {
  return type->complex_dtype != BOOL && test_scalar(L, index, value) &&
         (value->kind == SCALAR_COMPLEX ||
          (type->kind == TYPE_OPAQUE && value->kind != SCALAR_BOOL));
}

static bool holds_complex(lua_State *L, const Type *element, int index) {
  if (element->complex_dtype == BOOL) return false;
  lua_geti(L, index, 1);
  bool holds = test_complex_for(L, element, -1, &(Scalar){0});
  lua_pop(L, 1);
  return holds;
}

static Status convert_table(Converter *converter, const Type *pointer, int index, size_t at) {
  lua_State *L = converter->L;
  const Type *element = pointer->target;
  lua_Integer length = table_length(L, index);
  bool is_class = element->kind == TYPE_STRUCT || element->kind == TYPE_OPAQUE;
  bool single = is_class && !holds_complex(L, element, index) && is_single_struct(L, index, length);
  if (length == 0 && !single) {
    lua_pushnil(L);
    if (!lua_next(L, index)) return OK;
    lua_pop(L, 2);
    return is_object(L, index) ? fail("sequence expected, got a table with only other keys") : OK;
  }
  return convert_pointee(converter, pointer, index, at, single ? 1 : (size_t)length, single);
}

static Status refuse_pointer(const Converter *converter, const Type *type, int index) {
  const ArrayForm *form = &type->form;
  bool takes_table = type->kind != TYPE_VIEW && type->target->size;
  Text expected = {0};
  if (form->takes != TAKES_NO_ARRAY) slot_describe(form, &expected);
  if (takes_table) text_add(&expected, expected.length ? " or table" : "table");
  if (!expected.length) text_add(&expected, "gpu.null");
  Status status = expected.failed ? fail_host_memory() : mismatch(converter, index, expected.data);
  text_free(&expected);
  return status;
}

static Status convert_pointer(Converter *converter, const Type *type, int index, size_t at) {
  lua_State *L = converter->L;
  const State *state = converter->state;
  const Array *array = test_array(L, state, index);
  if (array && type->form.takes != TAKES_NO_ARRAY)
    return pack_array(converter->pack, &type->form, at, array);
  if (type->kind == TYPE_VIEW) return refuse_pointer(converter, type, index);
  if (type->is_reference && type->target->size)
    return convert_reference(converter, type, index, at);
  if (lua_istable(L, index) && type->target->size) return convert_table(converter, type, index, at);
  if (bind_test(L, state, index, CLASS_NULL)) return OK;
  ListValue *list = bind_test(L, state, index, CLASS_LIST);
  if (!list || type->target->form.takes == TAKES_NO_ARRAY)
    return refuse_pointer(converter, type, index);
  TRY(list_evaluate(list));
  size_t culprit;
  Status status = pack_list(converter->pack, type, at, list->stored, &culprit);
  return culprit ? at_position(converter, culprit) : status;
}

static Status convert(Converter *converter, const Type *type, int index, size_t at) {
  Scalar value;
  if (test_complex_for(converter->L, type, index, &value))
    return scalar_store(value, type->complex_dtype, converter->pack->bytes + at);
  switch (type->kind) {
  case TYPE_NUMBER: return convert_number(converter, type, index, at);
  case TYPE_ARRAY: return convert_array(converter, type, index, at);
  case TYPE_STRUCT: return convert_struct(converter, type, index, at);
  case TYPE_OPAQUE:
    if (type->complex_dtype != BOOL) return mismatch(converter, index, "complex number");
    return fail("no Lua value converts to %s: %s; use a struct of plain public fields", type->name,
                type->problem);
  default: return convert_pointer(converter, type, index, at);
  }
}

static _Noreturn void raise_count(lua_State *L, State *state, const Kernel *kernel, int given) {
  int count = kernel->root->signature->count;
  Text names = {0};
  for (int i = 0; i < count; i++) {
    text_add(&names, i ? ", " : " (");
    kernel_parameter_name(kernel, i, &names);
    text_add(&names, i + 1 < count ? "" : ")");
  }
  push_text(L, state, &names);
  bind_error(L, "kernel '%s' takes %d argument%s%s, got %d", kernel->root->name, count,
             count == 1 ? "" : "s", lua_tostring(L, -1), given);
}

static _Noreturn void raise_mismatch(const Converter *converter, const Kernel *kernel, int index) {
  Text name = {0};
  kernel_parameter_name(kernel, index, &name);
  set_failure("bad argument '%s%.*s' to kernel '%s' (%s)", text_string(&name),
              (int)converter->path_length, converter->path, kernel->root->name, failure_message());
  text_free(&name);
  bind_error(converter->L, "%s", failure_message());
}

// Leaves `path` as it is, being too large to clear at every launch.
static void start(Converter *converter, lua_State *L, const State *state, Pack *pack, int kept) {
  converter->L = L;
  converter->state = state;
  converter->pack = pack;
  converter->kept = kept;
  converter->depth = 0;
  converter->path_length = 0;
}

void convert_arguments(lua_State *L, State *state, const Kernel *kernel, Pack *pack, int first,
                       int kept) {
  const Signature *signature = kernel->root->signature;
  int given = lua_gettop(L) - first + 1;
  if (given != signature->count) raise_count(L, state, kernel, given);
  BIND_TRY(L, state, pack_begin(pack, signature->bytes));
  Converter converter;
  start(&converter, L, state, pack, kept);
  for (int i = 0; i < given; i++) {
    const Field *parameter = &signature->parameters[i];
    if (convert(&converter, parameter->type, first + i, parameter->offset) != OK)
      raise_mismatch(&converter, kernel, i);
  }
}

static bool convert_flat(const Converter *converter, const Field *parameter, int index) {
  const Type *type = parameter->type;
  if (type->kind == TYPE_NUMBER)
    return convert_number(converter, type, index, parameter->offset) == OK;
  if (type->form.takes == TAKES_NO_ARRAY) return false;
  const Array *array = test_array(converter->L, converter->state, index);
  return array && pack_array(converter->pack, &type->form, parameter->offset, array) == OK;
}

bool convert_flat_arguments(lua_State *L, const State *state, const Kernel *kernel, Pack *pack,
                            int first) {
  const Signature *signature = kernel->root->signature;
  if (lua_gettop(L) - first + 1 != signature->count || pack_begin(pack, signature->bytes) != OK)
    return false;
  Converter converter;
  start(&converter, L, state, pack, 0);
  for (int i = 0; i < signature->count; i++)
    if (!convert_flat(&converter, &signature->parameters[i], first + i)) return false;
  return true;
}
