// gpu.plot and gpu.progress are written in Lua, and loaded when first called. This is what they
// need from C.
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bind/bind.h"
#include "files/colormap.h"
#include "files/summary.h"

enum { USUAL_COLUMNS = 80, USUAL_ROWS = 24 };

static bool variable_is(const char *name, const char *value) {
  const char *found = getenv(name);
  return strcmp(found ? found : "", value) == 0;
}

static void set_number(lua_State *L, const char *key, Scalar value) {
  push_scalar(L, value);
  lua_setfield(L, -2, key);
}

static int color_bits(void) {
  if (!variable_is("NO_COLOR", "") || variable_is("TERM", "dumb")) return 0;
  return variable_is("COLORTERM", "truecolor") || variable_is("COLORTERM", "24bit") ? 24 : 8;
}

// core.terminal(descriptor): {columns, rows, color_bits}, or nothing if it is not a terminal.
static int terminal(lua_State *L) {
  int descriptor = (int)check_integer(L, 1);
  if (!isatty(descriptor)) return 0;
  struct winsize size = {0};
  ioctl(descriptor, TIOCGWINSZ, &size);
  lua_createtable(L, 0, 3);
  set_number(L, "columns", scalar_integer(size.ws_col ? size.ws_col : USUAL_COLUMNS));
  set_number(L, "rows", scalar_integer(size.ws_row ? size.ws_row : USUAL_ROWS));
  set_number(L, "color_bits", scalar_integer(color_bits()));
  return 1;
}

// core.unflushed(): how many bytes wait in standard output's buffer.
static int unflushed(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)__fpending(stdout));
  return 1;
}

// core.colormap(name): a string with three bytes for each level.
static int colormap_bytes(lua_State *L) {
  Colormap colormap;
  if (colormap_find(check_string(L, 1), &colormap) != OK) bind_error(L, "%s", failure_message());
  lua_pushlstring(L, (const char *)colormap.colors, sizeof colormap.colors);
  return 1;
}

static void push_cell(lua_State *L, const Cell *cell) {
  if (cell->count == 0) {
    lua_pushboolean(L, false);
    return;
  }
  lua_createtable(L, 0, 5);
  set_number(L, "low", scalar_float(cell->low));
  set_number(L, "high", scalar_float(cell->high));
  set_number(L, "mean", scalar_float(cell->mean));
  set_number(L, "first", scalar_float(cell->first));
  set_number(L, "last", scalar_float(cell->last));
}

// core.summarize(array, rows, columns): its cells row by row, with false for an empty one.
static int summarize_array(lua_State *L) {
  State *state = bind_enter(L);
  const Array *array = check_array(L, state, 1);
  BIND_TRY(L, state, dtype_require_real(array->dtype, "plot"));
  Summary summary = {.rows = check_integer(L, 2), .columns = check_integer(L, 3)};
  int count = (int)(summary.rows * summary.columns);
  summary.cells = bind_scratch(L, state, (size_t)count * sizeof(Cell));
  BIND_TRY(L, state, summarize(array, &summary));
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    push_cell(L, &summary.cells[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int call_module(lua_State *L, const char *name) {
  bind_require(L, bind_enter(L), name);
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

static int plot(lua_State *L) { return call_module(L, "gpulua.text.plot"); }
static int progress(lua_State *L) { return call_module(L, "gpulua.text.progress"); }

void open_terminal(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {{"plot", plot}, {"progress", progress}, {NULL, NULL}};
  static const luaL_Reg core[] = {{"terminal", terminal},
                                  {"unflushed", unflushed},
                                  {"colormap", colormap_bytes},
                                  {"summarize", summarize_array},
                                  {NULL, NULL}};
  bind_register(L, state->module, functions);
  bind_register(L, state->core, core);
}
