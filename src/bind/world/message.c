// Between a call's Lua values and its Message. Tables are read raw, so no script runs meanwhile.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "bind/world/world.h"

typedef struct {
  lua_State *L;
  State *state;
  Message *message;
  int argument;
  int anchors; // a table of every array met, since a finalizer could take one out of the script's
  size_t entries;
  EntryKey path[MAX_MESSAGE_DEPTH];
} Walk;

static _Noreturn void refuse_at(const Walk *walk, int depth, const char *expected,
                                const char *got) {
  char place[512];
  Text words = {0};
  describe_path(&words, walk->path, depth);
  snprintf(place, sizeof place, "%s%s", depth ? " at " : "", text_string(&words));
  text_free(&words);
  bind_argument_error(walk->L, walk->argument, "%s expected%s, got %s", expected, place, got);
}

static void add_item(lua_State *L, Message *message, Item item) {
  if (!host_reserve(&message->items, &message->capacity, message->count + 1, sizeof item))
    bind_error(L, NO_HOST_MEMORY);
  message->items[message->count++] = item;
}

static void add_entry(Walk *walk, EntryKind kind, int depth, const Array *array) {
  if (++walk->entries > MAX_MESSAGE_ENTRIES)
    bind_argument_error(walk->L, walk->argument, "a message is limited to %d arrays and tables",
                        MAX_MESSAGE_ENTRIES);
  Entry entry;
  entry.kind = kind;
  entry.depth = depth;
  entry.key = depth ? walk->path[depth - 1] : (EntryKey){0};
  entry.dtype = array ? array->dtype : BOOL;
  entry.shape.ndim = 0;
  if (array) entry.shape = array->shape;
  Text *description = &walk->message->description;
  if (description->failed) bind_error(walk->L, NO_HOST_MEMORY);
  const Request *request = description_request(description);
  int axis;
  if (array && request->pattern == HALO && request_axis(request, &entry.shape, &axis) == OK)
    entry.shape.lengths[axis] = ANY_LENGTH;
  description_add(description, &entry);
}

static void add_value(Walk *walk, int depth);

// Of a list or a sequence, on top of the stack.
static void add_positions(Walk *walk, int depth, lua_Integer count, bool raw) {
  for (lua_Integer position = 1; position <= count; position++) {
    walk->path[depth] = (EntryKey){.number = position};
    (raw ? lua_rawgeti : lua_geti)(walk->L, -1, position);
    add_value(walk, depth + 1);
  }
}

typedef struct {
  EntryKey key;
  lua_Integer slot; // in a table that holds the key, and after it the value
} Field;

static int compare_fields(const void *left, const void *right) {
  const EntryKey *a = &((const Field *)left)->key, *b = &((const Field *)right)->key;
  if (!a->name != !b->name) return a->name ? 1 : -1;
  int order = 0;
  if (a->name)
    order = memcmp(a->name, b->name, (size_t)(a->number < b->number ? a->number : b->number));
  return order ? order : (a->number > b->number) - (a->number < b->number);
}

// In sorted order, since that of `next` differs from one process to another.
static void add_fields(Walk *walk, int depth, size_t most) {
  lua_State *L = walk->L;
  int table = lua_gettop(L);
  Field *fields = lua_newuserdatauv(L, most * sizeof *fields, 0);
  lua_createtable(L, (int)(2 * most), 0);
  int slots = lua_gettop(L);
  size_t count = 0;
  for (lua_pushnil(L); count < most && lua_next(L, table); count++) {
    Field *field = &fields[count];
    *field = (Field){.slot = (lua_Integer)(2 * count + 1)};
    size_t length = 0;
    if (lua_type(L, -2) == LUA_TSTRING)
      field->key.name = lua_tolstring(L, -2, &length);
    else if (!lua_isinteger(L, -2))
      refuse_at(walk, depth, "string and integer keys", luaL_typename(L, -2));
    field->key.number = field->key.name ? (int64_t)length : lua_tointeger(L, -2);
    lua_rawseti(L, slots, field->slot + 1);
    lua_pushvalue(L, -1);
    lua_rawseti(L, slots, field->slot);
  }
  qsort(fields, count, sizeof *fields, compare_fields);
  for (size_t i = 0; i < count; i++) {
    walk->path[depth] = fields[i].key;
    lua_rawgeti(L, slots, fields[i].slot + 1);
    add_value(walk, depth + 1);
  }
  lua_settop(L, table);
}

static void add_table(Walk *walk, int depth) {
  lua_State *L = walk->L;
  lua_Integer count = 0;
  bool in_order = true;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (++count > MAX_MESSAGE_ENTRIES) walk->entries = MAX_MESSAGE_ENTRIES;
    in_order = in_order && lua_isinteger(L, -2) && lua_tointeger(L, -2) == count;
  }
  add_entry(walk, ENTRY_TABLE, depth, NULL);
  if (in_order)
    add_positions(walk, depth, count, true);
  else
    add_fields(walk, depth, (size_t)count);
}

// Pops it.
static void add_value(Walk *walk, int depth) {
  lua_State *L = walk->L;
  const Array *array = test_array(L, walk->state, -1);
  if (array) {
    add_entry(walk, ENTRY_ARRAY, depth, array);
    add_item(L, walk->message, (Item){.given = array});
    if (depth) {
      lua_rawseti(L, walk->anchors, (lua_Integer)walk->message->count);
      return;
    }
  } else {
    bool is_list = bind_test(L, walk->state, -1, CLASS_LIST);
    if (!is_list && !lua_istable(L, -1))
      refuse_at(walk, depth, "array, table or list", bind_type_name(L, -1));
    if (depth == MAX_MESSAGE_DEPTH)
      bind_argument_error(L, walk->argument, "tables nest more than %d deep, or contain themselves",
                          MAX_MESSAGE_DEPTH);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (is_list) {
      add_entry(walk, ENTRY_LIST, depth, NULL);
      add_positions(walk, depth, luaL_len(L, -1), false);
    } else {
      add_table(walk, depth);
    }
  }
  lua_pop(L, 1);
}

void message_add_argument(lua_State *L, State *state, int index, Message *message) {
  Walk walk; // its path is filled as it is needed
  walk.L = L;
  walk.state = state;
  walk.message = message;
  walk.argument = index;
  walk.entries = 0;
  if (!test_array(L, state, index)) {
    lua_Unsigned length = lua_istable(L, index) ? lua_rawlen(L, index) : 0;
    lua_createtable(L, length < MAX_MESSAGE_ENTRIES ? (int)length : 0, 0);
  }
  walk.anchors = lua_gettop(L);
  lua_pushvalue(L, index);
  add_value(&walk, 0);
}

// ---- Results

typedef struct {
  lua_State *L;
  State *state;
  const World *world;
  Message *message;
  size_t offset, arrays; // read so far
  Entry next;
  bool has_next;
} Builder;

static void advance(Builder *builder) {
  builder->has_next =
      description_next(&builder->message->description, &builder->offset, &builder->next);
}

static void push_result(Builder *builder, Entry *entry) {
  lua_State *L = builder->L;
  State *state = builder->state;
  Message *message = builder->message;
  Array *result = push_array(L, state);
  if (builder->arrays == message->count) add_item(L, message, (Item){0});
  Item *item = &message->items[builder->arrays++];
  Context *context = NULL;
  if (item->given) {
    BIND_TRY(L, state, array_check(item->given));
    context = array_context(item->given);
  } else {
    BIND_TRY(L, state, message_context(builder->world, message, &context));
  }
  BIND_TRY(L, state, message_result_shape(builder->world, message, &entry->shape));
  BIND_TRY(L, state, array_create(context, entry->dtype, &entry->shape, result));
  item->result = result;
}

static void push_entry(Builder *builder) {
  lua_State *L = builder->L;
  Entry entry = builder->next;
  advance(builder);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (entry.kind == ENTRY_ARRAY) {
    push_result(builder, &entry);
    return;
  }
  lua_newtable(L);
  while (builder->has_next && builder->next.depth > entry.depth) {
    EntryKey key = builder->next.key;
    if (key.name)
      lua_pushlstring(L, key.name, (size_t)key.number);
    else
      lua_pushinteger(L, key.number);
    push_entry(builder);
    lua_rawset(L, -3);
  }
  if (entry.kind != ENTRY_LIST) return;
  // The list keeps these very handles.
  lua_rawgeti(L, LUA_REGISTRYINDEX, builder->state->membership->make_list);
  lua_insert(L, -2);
  lua_call(L, 1, 1);
}

void message_push_results(lua_State *L, State *state, const World *world, Message *message) {
  Builder builder = {.L = L, .state = state, .world = world, .message = message};
  advance(&builder);
  push_entry(&builder);
}
