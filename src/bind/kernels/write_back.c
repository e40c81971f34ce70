// Gives Lua tables the values that a kernel changed. The rest are left alone, so a 0.1 that was
// only read does not come back rounded to float.
#include "bind/kernels/kernels.h"

static bool has_changed(const Pack *pack, const Type *type, size_t at) {
  return type->has_numbers && memcmp(pack->bytes + at, pack->results + at, type->size) != 0;
}

static void update_table(lua_State *L, const Pack *pack, const Type *type, size_t at);

// With a table and a key on top; pops the key.
static void update_entry(lua_State *L, const Pack *pack, const Type *type, size_t at) {
  if (type->kind == TYPE_NUMBER) {
    push_scalar(L, scalar_load(type->dtype, pack->results + at));
    lua_settable(L, -3);
    return;
  }
  lua_pushvalue(L, -1);
  // A metamethod may have replaced the table since it was read.
  bool is_table = lua_gettable(L, -3) == LUA_TTABLE;
  if (is_table) update_table(L, pack, type, at);
  lua_pop(L, 1);
  if (is_table || type->complex_dtype == BOOL) {
    lua_pop(L, 1);
    return;
  }
  push_scalar(L, scalar_load(type->complex_dtype, pack->results + at));
  lua_settable(L, -3);
}

static void update_sequence(lua_State *L, const Pack *pack, const Type *element, size_t count,
                            size_t at, bool named) {
  for (size_t i = 0; i < count; i++, at += element->size) {
    if (!has_changed(pack, element, at)) continue;
    if (named)
      lua_pushstring(L, component_name(i));
    else
      lua_pushinteger(L, (lua_Integer)i + 1);
    update_entry(L, pack, element, at);
  }
}

// The table on top stands for an array or a struct.
static void update_table(lua_State *L, const Pack *pack, const Type *type, size_t at) {
  luaL_checkstack(L, 4, NULL);
  if (type->kind == TYPE_ARRAY)
    update_sequence(L, pack, type->target, type->count, at, has_named_components(L, type, -1));
  for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
    const Field *field = &type->fields[i];
    if (field->is_const || !has_changed(pack, field->type, at + field->offset)) continue;
    lua_pushstring(L, field->name);
    update_entry(L, pack, field->type, at + field->offset);
  }
}

void write_back(lua_State *L, const Pack *pack, int kept) {
  for (size_t i = 0; i < pack->returned_count; i++) {
    const Returned *table = &pack->returned[i];
    lua_rawgeti(L, kept, (lua_Integer)i + 1);
    if (table->single)
      update_table(L, pack, table->element, table->start);
    else
      update_sequence(L, pack, table->element, table->count, table->start, false);
    lua_pop(L, 1);
  }
}
