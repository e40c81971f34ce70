// gpu.load of a table of text: its options, and the choice of its columns.
#include <string.h>

#include "bind/files/files.h"

enum { OPTIONS = 2 };

static char option_mark(lua_State *L, const char *key, const char *allowed, const char *shown) {
  char mark = 0;
  if (push_option(L, OPTIONS, key) != LUA_TNIL) {
    if (lua_type(L, -1) == LUA_TSTRING && lua_rawlen(L, -1) == 1) mark = *lua_tostring(L, -1);
    if (!mark || !strchr(allowed, mark))
      bind_argument_error(L, OPTIONS, "%s must be %s", key, shown);
  }
  lua_pop(L, 1);
  return mark;
}

static void read_lines(lua_State *L, TableOptions *options) {
  int top = lua_gettop(L), type = push_option(L, OPTIONS, "lines");
  bool is_sound = type == LUA_TNIL;
  if (type == LUA_TTABLE) {
    lua_rawgeti(L, top + 1, 1);
    is_sound =
        test_integer(L, -1, &options->first_line) && options->first_line >= 1 &&
        (lua_rawgeti(L, top + 1, 2) == LUA_TNIL ||
         (test_integer(L, -1, &options->last_line) && options->last_line >= options->first_line));
  }
  if (!is_sound)
    bind_argument_error(L, OPTIONS, "lines must be {first} or {first, last}, counted from 1");
  lua_settop(L, top);
}

static TableOptions read_options(lua_State *L, DType *dtype) {
  static const char *const KEYS[] = {"separator", "decimal", "header", "lines",
                                     "columns",   "named",   "dtype",  NULL};
  check_options(L, OPTIONS, KEYS);
  int header = option_flag(L, OPTIONS, "header");
  TableOptions options = {.header = header < 0 ? HEADER_UNKNOWN
                                    : header   ? HEADER_PRESENT
                                               : HEADER_ABSENT};
  options.separator =
      option_mark(L, "separator", ",;\t| :~^/!&", "one of , ; \\t | : ~ ^ / ! & or a space");
  options.decimal = option_mark(L, "decimal", ".,", "\".\" or \",\"");
  read_lines(L, &options);
  *dtype = DTYPE_COUNT;
  int type = push_option(L, OPTIONS, "dtype");
  if (type != LUA_TNIL && dtype_parse(type == LUA_TSTRING ? lua_tostring(L, -1) : "", dtype) != OK)
    bind_argument_error(L, OPTIONS, "%s", failure_message());
  lua_pop(L, 1);
  return options;
}

static size_t *choose_columns(lua_State *L, State *state, File *file, size_t *count) {
  const Table *table = &file->table;
  int type = push_option(L, OPTIONS, "columns"), wanted = lua_gettop(L);
  *count = type == LUA_TTABLE ? lua_rawlen(L, wanted) : table->column_count;
  if (type != LUA_TNIL && (type != LUA_TTABLE || *count == 0 || *count > TABLE_COLUMN_LIMIT))
    bind_argument_error(L, OPTIONS, "columns must be a table of names or positions");
  size_t *columns = bind_scratch(L, state, *count * sizeof *columns);
  for (size_t i = 0; i < *count; i++) {
    columns[i] = i;
    if (type == LUA_TNIL) continue;
    int64_t position;
    if (lua_rawgeti(L, wanted, (lua_Integer)i + 1) == LUA_TSTRING)
      TRY_LOAD(L, state, file, table_find(table, lua_tostring(L, -1), &columns[i]));
    else if (test_integer(L, -1, &position) && position >= 1 &&
             (size_t)position <= table->column_count)
      columns[i] = (size_t)position - 1;
    else
      bind_argument_error(L, OPTIONS, "columns[%zu] must be a name, or a position from 1 to %zu",
                          i + 1, table->column_count);
    lua_pop(L, 1);
  }
  return columns;
}

static void push_values(lua_State *L, State *state, File *file, const size_t columns[],
                        size_t count, DType dtype) {
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  TRY_LOAD(L, state, file, table_load(&file->table, columns, count, dtype, context, out));
}

// A column with no name goes under its position.
static void push_named(lua_State *L, State *state, File *file, const size_t columns[], size_t count,
                       DType dtype) {
  Table *table = &file->table;
  table->has_shape = false;
  lua_newtable(L);
  for (const size_t *column = columns; column < columns + count; column++) {
    const char *name = table->columns[*column].name;
    if (*name)
      lua_pushstring(L, name);
    else
      lua_pushinteger(L, (lua_Integer)*column + 1);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, -3) != LUA_TNIL)
      TRY_LOAD(L, state, file,
               fail("two columns are named '%.80s'; choose one by position with {columns = {...}}",
                    name));
    lua_pop(L, 1);
    if (table->columns[*column].is_text) {
      lua_newtable(L);
      for (size_t row = 0; row < table->cells.row_count; row++) {
        lua_pushstring(L, table_text(table, row, *column));
        lua_rawseti(L, -2, (lua_Integer)row + 1);
      }
    } else {
      push_values(L, state, file, column, 1, dtype);
    }
    lua_rawset(L, -3);
  }
}

int load_table(lua_State *L, State *state, File *file) {
  DType dtype;
  TableOptions options = read_options(L, &dtype);
  bool is_named = option_flag(L, OPTIONS, "named") == 1;
  Table *table = &file->table;
  TRY_LOAD(L, state, file, table_open(table, &file->input, &options));
  size_t count, *columns = choose_columns(L, state, file, &count);
  TRY_LOAD(L, state, file, table_find_decimal(table, columns, count));
  (is_named ? push_named : push_values)(L, state, file, columns, count, dtype);
  if (!table->has_header) return 1;
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    lua_pushstring(L, table->columns[columns[i]].name);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 2;
}
