// The arguments of gpu.kernel, gpu.module and gpu.loadmodule: the source, its place, its options.
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "bind/kernels/kernels.h"
#include "compile/locate.h"
#include "compile/precompiled.h"

enum { SOURCE = 1, OPTIONS = 2, MAX_SCRIPT_BYTES = 64 << 20 };

static const char *const OPTION_NAMES[] = {"defines", "include",   "flags",   "name",
                                           "checks",  "instances", "declare", NULL};

static void check_status(lua_State *L, Status status) {
  if (status != OK) bind_argument_error(L, OPTIONS, "%s", failure_message());
}

static const char *option_string(lua_State *L, int index, const char *option) {
  size_t length;
  const char *string = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &length) : NULL;
  if (!string || strlen(string) != length)
    bind_argument_error(L, OPTIONS, "string expected in '%s', got %s", option,
                        string ? "one with a zero byte" : luaL_typename(L, index));
  return string;
}

static lua_Integer count_keys(lua_State *L, int table) {
  lua_Integer count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count++;
  return count;
}

// One string, or a sequence of them.
static void read_strings(lua_State *L, Source *source, const char *option,
                         Status (*add)(Source *, const char *)) {
  int type = lua_getfield(L, OPTIONS, option), value = lua_gettop(L);
  if (type == LUA_TTABLE) {
    for (lua_Integer i = 1, count = count_keys(L, value); i <= count; i++, lua_pop(L, 1)) {
      lua_rawgeti(L, value, i);
      check_status(L, add(source, option_string(L, -1, option)));
    }
  } else if (type != LUA_TNIL) {
    check_status(L, add(source, option_string(L, value, option)));
  }
  lua_pop(L, 1);
}

// Written so that the compiler reads back the same double, whatever the host's locale.
static void format_real(double real, char text[32]) {
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(text, 32, "%.*g", digits, real);
    if (strtod(text, NULL) == real) break;
  }
  char *point = strchr(text, ',');
  if (point) *point = '.';
  if (!strpbrk(text, ".e")) memcpy(text + strlen(text), ".0", 3);
}

// Of the value on top; NULL to leave the macro undefined.
static const char *macro_value(lua_State *L, const char *name, char number[32]) {
  if (lua_isboolean(L, -1)) return lua_toboolean(L, -1) ? "1" : NULL;
  if (lua_type(L, -1) != LUA_TNUMBER) return option_string(L, -1, "defines");
  if (lua_isinteger(L, -1))
    snprintf(number, 32, "%lld", (long long)lua_tointeger(L, -1));
  else if (isfinite(lua_tonumber(L, -1)))
    format_real(lua_tonumber(L, -1), number);
  else
    bind_argument_error(L, OPTIONS, "macro '%.60s' is not finite; give it as a string", name);
  return number;
}

static int by_name(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// In order of name, since a table's own order would change the cache key from run to run.
static void read_defines(lua_State *L, Source *source) {
  int top = lua_gettop(L), type = lua_getfield(L, OPTIONS, "defines"), table = top + 1;
  if (type != LUA_TNIL && type != LUA_TTABLE)
    bind_argument_error(L, OPTIONS, "table expected for 'defines', got %s", luaL_typename(L, -1));
  // A copy, which no finalizer can change, keeps the names alive.
  lua_newtable(L);
  for (lua_pushnil(L); type == LUA_TTABLE && lua_next(L, table); lua_rawset(L, table + 1)) {
    if (lua_type(L, -2) != LUA_TSTRING)
      bind_argument_error(L, OPTIONS, "'defines' maps names to values, as in {N = 4}");
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  size_t count = 0;
  lua_settop(L, table + 1);
  const char **names = lua_newuserdatauv(L, (size_t)count_keys(L, table + 1) * sizeof *names, 0);
  for (lua_pushnil(L); lua_next(L, table + 1); lua_pop(L, 1))
    names[count++] = option_string(L, -2, "defines");
  qsort(names, count, sizeof *names, by_name);
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    char number[32];
    lua_getfield(L, table + 1, names[i]);
    const char *value = macro_value(L, names[i], number);
    if (value) check_status(L, source_add_define(source, names[i], value));
  }
  lua_settop(L, top);
}

static void read_declarations(lua_State *L, Source *source, bool has_options) {
  bool declares = has_options && lua_getfield(L, OPTIONS, "declare") != LUA_TNIL;
  if (declares && !source->image.length)
    bind_argument_error(L, OPTIONS,
                        "'declare' is for PTX, a cubin or a fatbin, and this is source, or a file "
                        "that is damaged at its start");
  if (!declares && source->image.length)
    bind_argument_error(L, OPTIONS,
                        "compiled code needs its kernels declared, as in {declare = "
                        "\"__global__ void k(float *x, int n);\"}");
  if (declares) check_status(L, precompiled_declare(source, option_string(L, -1, "declare")));
  if (has_options) lua_pop(L, 1);
}

static void read_options(lua_State *L, Source *source) {
  read_defines(L, source);
  read_strings(L, source, "include", source_add_folder);
  read_strings(L, source, "flags", source_add_flag);
  read_strings(L, source, "instances", source_add_instance);
  int type = lua_getfield(L, OPTIONS, "checks");
  if (type != LUA_TNIL && type != LUA_TBOOLEAN)
    bind_argument_error(L, OPTIONS, "boolean expected for 'checks', got %s", luaL_typename(L, -1));
  source->unchecked = type == LUA_TBOOLEAN && !lua_toboolean(L, -1);
  if (lua_getfield(L, OPTIONS, "name") != LUA_TNIL)
    text_add(&source->name, option_string(L, -1, "name"));
  lua_pop(L, 2);
}

// Reading anything but a plain file could block, or take what the script wants to read.
static bool is_small_file(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= MAX_SCRIPT_BYTES;
}

static int find_in_file(const Source *source, const char *path, int near_line) {
  Text raw = {0}, script = {0};
  if (is_small_file(path) && text_read_file(&raw, path) == OK)
    add_plain_text(&script, text_string(&raw), raw.length);
  int line = locate_source(&script, &source->text, near_line);
  text_free(&raw);
  text_free(&script);
  return line;
}

static int find_in_script(const Source *source, const lua_Debug *frame) {
  if (*frame->source == '@') return find_in_file(source, frame->source + 1, frame->currentline);
  Text script = {0};
  add_plain_text(&script, frame->source, frame->srclen);
  int line = locate_source(&script, &source->text, frame->currentline);
  text_free(&script);
  return line;
}

// Profilers read the file for themselves, perhaps from another folder. NVRTC writes a path into
// PTX with its quotes unescaped, and then fails to read that back.
static void tell_profilers(lua_State *L, Source *source, const char *path) {
  if (!bind_state(L)->runtime->settings.lineinfo) return;
  char *absolute = realpath(path, NULL);
  if (absolute && !strchr(absolute, '"')) text_add(&source->path, absolute);
  free(absolute);
}

// Whether the value on top is the source's string, or a table that has it as a field.
static bool offers_source(lua_State *L) {
  if (!lua_istable(L, -1)) return lua_rawequal(L, -1, SOURCE);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (!lua_rawequal(L, -1, SOURCE)) continue;
    lua_pop(L, 2);
    return true;
  }
  return false;
}

// Where `require` finds the module, or NULL. It leaves values on the stack.
static const char *module_path(lua_State *L, int loaded, const char *name) {
  if (lua_getfield(L, loaded, "package") != LUA_TTABLE) return NULL;
  if (lua_getfield(L, -1, "searchpath") != LUA_TFUNCTION) return NULL;
  lua_pushstring(L, name);
  if (lua_getfield(L, -3, "path") != LUA_TSTRING) return NULL;
  lua_call(L, 2, 1);
  return lua_tostring(L, -1);
}

// A module that only holds kernel strings has long since left the call stack.
static bool name_after_module(lua_State *L, Source *source) {
  int loaded = lua_gettop(L) + 1, key = loaded + 1, line = 0;
  bool has_modules = lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE;
  for (lua_pushnil(L); has_modules && !line && lua_next(L, loaded); lua_settop(L, key)) {
    if (lua_type(L, key) != LUA_TSTRING || !offers_source(L)) continue;
    const char *path = module_path(L, loaded, lua_tostring(L, key));
    line = path ? find_in_file(source, path, 1) : 0;
    if (!line) continue;
    source->line_offset = line - 1;
    text_add(&source->name, path);
    tell_profilers(L, source, path);
  }
  lua_settop(L, loaded - 1);
  return line != 0;
}

// The string may come from a caller of the function that compiles it.
static void name_after_script(lua_State *L, Source *source) {
  enum { MAX_LEVELS = 6 };
  lua_Debug frame;
  const char *searched = NULL;
  for (int level = 1; level <= MAX_LEVELS && lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline <= 0 || frame.source == searched) continue;
    searched = frame.source;
    int line = find_in_script(source, &frame);
    if (!line) continue;
    source->line_offset = line - 1;
    text_add(&source->name, frame.short_src);
    if (*frame.source == '@') tell_profilers(L, source, frame.source + 1);
    return;
  }
  if (name_after_module(L, source)) return;
  if (bind_script_frame(L, &frame))
    text_format(&source->name, "[kernel source at %s:%d]", frame.short_src, frame.currentline);
  else
    text_add(&source->name, "[kernel source]");
}

// A file's own folder is searched first for what it includes.
static Status load_file(Source *source, const char *path) {
  struct stat about;
  if (stat(path, &about) == 0 && !is_small_file(path))
    return fail("'%s' is not a file of up to 64 MiB", path);
  const char *slash = strrchr(path, '/');
  Text contents = {0}, folder = {0};
  text_format(&folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
  Status status = text_status(&folder);
  if (status == OK) status = text_read_file(&contents, path);
  if (status == OK)
    status = precompiled_recognises(&contents)
                 ? precompiled_set_image(source, &contents)
                 : source_set_text(source, text_string(&contents), contents.length);
  source->is_file = true;
  if (status == OK) status = source_add_folder(source, folder.data);
  text_free(&contents);
  text_free(&folder);
  return status;
}

static Status load_string(Source *source, const char *string) {
  TRY(source_set_text(source, string, strlen(string)));
  if (!precompiled_recognises(&source->text)) return OK;
  return fail("this is compiled code; load it from a file, with gpu.loadmodule");
}

void read_source(lua_State *L, State *state, Source *source, bool from_file) {
  const char *string = check_string(L, SOURCE);
  if (lua_isinteger(L, OPTIONS))
    bind_argument_error(L, OPTIONS,
                        "table of options expected, got number; if that is gsub's count, put the "
                        "gsub call in parentheses");
  bool has_options = check_options(L, OPTIONS, OPTION_NAMES);
  BIND_TRY(L, state, from_file ? load_file(source, string) : load_string(source, string));
  read_declarations(L, source, has_options);
  if (has_options) read_options(L, source);
  if (state->runtime->settings.lineinfo) BIND_TRY(L, state, source_add_line_information(source));
  if (from_file && !source->image.length) tell_profilers(L, source, string);
  if (!source->name.length && from_file) text_add(&source->name, string);
  if (!source->name.length) name_after_script(L, source);
  BIND_TRY(L, state, text_status(&source->name));
  BIND_TRY(L, state, text_status(&source->path));
  BIND_TRY(L, state, source_scan(source));
}
