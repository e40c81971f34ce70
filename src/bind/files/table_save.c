// gpu.save of a table of text. What C points into is first put in a private table, where no
// finalizer can change it.
#include <stdlib.h>
#include <string.h>

#include "bind/files/files.h"

enum { VALUE = 2, OPTIONS = 3, KEPT = 4 };

static void keep_top(lua_State *L) { lua_rawseti(L, KEPT, (lua_Integer)lua_rawlen(L, KEPT) + 1); }

static void *keep_memory(lua_State *L, size_t bytes) {
  void *memory = lua_newuserdatauv(L, bytes, 0);
  keep_top(L);
  return memory;
}

// Pops it. NULL unless it is a string without a zero byte.
static const char *keep_string(lua_State *L) {
  const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
  if (text && strlen(text) != lua_rawlen(L, -1)) text = NULL;
  keep_top(L);
  return text;
}

// Pops a table of strings.
static const char **keep_strings(lua_State *L, int argument, const char *what, size_t *count) {
  if (!lua_istable(L, -1))
    bind_argument_error(L, argument, "'%.80s' must be a table of strings", what);
  *count = lua_rawlen(L, -1);
  if (*count > INT32_MAX) bind_argument_error(L, argument, "'%.80s' has gaps; fill them", what);
  const char **texts = keep_memory(L, *count * sizeof *texts);
  for (size_t i = 0; i < *count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    if (!(texts[i] = keep_string(L)))
      bind_argument_error(
          L, argument, "entry %zu of '%.80s' is not text; use gpu.array for numbers", i + 1, what);
  }
  lua_pop(L, 1);
  return texts;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// NULL if some key is not a name.
static const char **sorted_names(lua_State *L, size_t *count) {
  lua_newtable(L);
  *count = 0;
  for (lua_pushnil(L); lua_next(L, VALUE); lua_rawseti(L, -3, (lua_Integer)++ * count)) {
    if (lua_type(L, -2) != LUA_TSTRING) return NULL;
    lua_copy(L, -2, -1);
  }
  const char **names = keep_strings(L, VALUE, "the names", count);
  qsort(names, *count, sizeof *names, compare_names);
  return names;
}

// Returns its length, or -1 for a value that is no column.
static int64_t read_series(lua_State *L, const State *state, const char *name,
                           TableSeries *series) {
  int type = push_option(L, VALUE, name);
  if (type == LUA_TNIL) bind_argument_error(L, OPTIONS, "there is no column '%.80s'", name);
  *series = (TableSeries){.array = test_array(L, state, -1)};
  size_t count;
  if (type == LUA_TTABLE)
    return series->texts = keep_strings(L, VALUE, name, &count), (int64_t)count;
  keep_top(L);
  return series->array && series->array->shape.ndim == 1 ? series->array->shape.lengths[0] : -1;
}

bool save_table(lua_State *L, State *state, const char *path, char separator) {
  static const char *const KEYS[] = {"columns", NULL};
  check_options(L, OPTIONS, KEYS);
  lua_newtable(L);
  size_t count = 0;
  const char **names = NULL;
  if (push_option(L, OPTIONS, "columns") != LUA_TNIL)
    names = keep_strings(L, OPTIONS, "columns", &count);
  const Array *array = test_array(L, state, VALUE);
  if (array) {
    const Shape *shape = &array->shape;
    int64_t width = shape->ndim < 2 ? 1 : shape->lengths[shape->ndim - 1];
    if (names && (int64_t)count != width)
      bind_argument_error(L, OPTIONS, "%zu names were given for %lld columns", count,
                          (long long)width);
    TRY_SAVE(L, state, path, table_save_array(path, separator, array, names));
    return true;
  }
  if (!names && !(names = sorted_names(L, &count))) return false;
  TableSeries *series = keep_memory(L, count * sizeof *series);
  int64_t rows = -1;
  bool fits = count > 0, has_text = false;
  for (size_t i = 0; i < count; i++) {
    int64_t length = read_series(L, state, names[i], &series[i]);
    fits &= length >= 0 && (i == 0 || length == rows);
    has_text |= series[i].texts != NULL;
    rows = length;
  }
  if (!fits && (has_text || lua_istable(L, OPTIONS)))
    bind_argument_error(L, VALUE,
                        "each column must be a vector or a table of strings, all of one length");
  if (fits)
    TRY_SAVE(L, state, path, table_save_series(path, separator, series, names, count, rows));
  return fits;
}
