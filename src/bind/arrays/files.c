// gpu.save, gpu.load, gpu.imsave and gpu.imload.
#include <math.h>
#include <string.h>
#include <strings.h>

#include "bind/bind.h"
#include "files/image.h"
#include "files/npy.h"
#include "files/npz.h"

static Status blame(Status status, const char *verb, const char *path) {
  if (status == OK) return OK;
  return fail_as(status, "cannot %s '%.4096s': %s", verb, path, failure_message());
}

// ---- Loading

typedef struct {
  const char *path;
  Input input;
  Npz npz;
} File;

#define TRY_LOAD(L, state, file, call) BIND_TRY(L, state, blame(call, "load", (file)->path))

static void release_file(void *object) {
  File *file = object;
  npz_close(&file->npz);
  input_close(&file->input);
}

static int close_file(lua_State *L) {
  File *file = bind_test(L, lua_touserdata(L, lua_upvalueindex(1)), 1, CLASS_FILE);
  if (file) release_file(file);
  return 0;
}

// Opens the path in argument 1, in a to-be-closed slot.
static File *push_file(lua_State *L, State *state) {
  const char *path = check_string(L, 1);
  refuse_extra(L, 1, "give only the path");
  File *file = bind_new(L, state, CLASS_FILE, sizeof *file);
  lua_toclose(L, -1);
  file->path = path;
  TRY_LOAD(L, state, file, input_open(&file->input, path));
  return file;
}

static void push_members(lua_State *L, State *state, File *file, Context *context) {
  TRY_LOAD(L, state, file, npz_open(&file->npz, &file->input));
  lua_newtable(L);
  for (size_t index = 0, length; index < file->npz.count; index++) {
    const char *name = npz_name(&file->npz, index, &length);
    if (!name) continue;
    lua_pushlstring(L, name, length);
    Array *out = push_array(L, state);
    TRY_LOAD(L, state, file, npz_load(&file->npz, index, context, out));
    lua_rawset(L, -3);
  }
}

static int load(lua_State *L) {
  State *state = bind_enter(L);
  File *file = push_file(L, state);
  Context *context = bind_context(L, state);
  if (image_recognizes(&file->input))
    TRY_LOAD(L, state, file, fail("it is a PNG, and not in NumPy's format; use gpu.imload"));
  if (npz_recognizes(&file->input)) {
    push_members(L, state, file, context);
  } else {
    Array *out = push_array(L, state);
    TRY_LOAD(L, state, file, npy_load(&file->input, context, out));
  }
  return 1;
}

static int imload(lua_State *L) {
  State *state = bind_enter(L);
  File *file = push_file(L, state);
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  TRY_LOAD(L, state, file, image_load(&file->input, context, out));
  return 1;
}

// ---- Saving

// The key and the value are on top of the stack.
static void check_entry(lua_State *L, const State *state) {
  if (lua_type(L, -2) != LUA_TSTRING)
    bind_argument_error(L, 2,
                        "arrays need names, got a %s key; write {name = array}, or use gpu.array "
                        "for a table of numbers",
                        luaL_typename(L, -2));
  const char *name = lua_tostring(L, -2);
  if (strlen(name) != lua_rawlen(L, -2)) bind_argument_error(L, 2, "a name has a zero byte in it");
  if (!test_array(L, state, -1))
    bind_argument_error(L, 2, "array expected for '%.200s', got %s; use gpu.array", name,
                        luaL_typename(L, -1));
}

// Works from a private copy of the table, which no finalizer can change under us.
static void save_table(lua_State *L, State *state, const char *path) {
  lua_newtable(L);
  int copy = lua_gettop(L);
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, 2); count++) {
    check_entry(L, state);
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, copy);
  }
  NamedArray *arrays = bind_scratch(L, state, count * sizeof *arrays), *next = arrays;
  for (lua_pushnil(L); lua_next(L, copy); lua_pop(L, 1))
    *next++ = (NamedArray){lua_tostring(L, -2), lua_touserdata(L, -1)};
  BIND_TRY(L, state, blame(npz_save(path, arrays, count), "save", path));
}

// Other programs go by a picture's name, so one that belies its contents would not open.
static Status check_extension(const char *path, bool is_png) {
  static const char *const PICTURES[] = {".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp"};
  const char *extension = strrchr(path, '.');
  if (!extension) return OK;
  bool belies = !is_png && strcasecmp(extension, ".png") == 0;
  for (size_t i = 0; i < sizeof PICTURES / sizeof *PICTURES; i++)
    belies |= strcasecmp(extension, PICTURES[i]) == 0;
  if (!belies) return OK;
  return fail("%s", is_png ? "gpu.imsave writes only PNG; end the name with .png"
                           : "gpu.save writes .npy and .npz; for a picture, use gpu.imsave");
}

static int save(lua_State *L) {
  State *state = bind_enter(L);
  const char *path = check_string(L, 1);
  const Array *array = test_array(L, state, 2);
  if (!array && !lua_istable(L, 2)) bind_type_error(L, 2, "array or table of arrays");
  refuse_extra(L, 2, "save several arrays as {name = array, ...}");
  BIND_TRY(L, state, blame(check_extension(path, false), "save", path));
  if (array)
    BIND_TRY(L, state, blame(npy_save(path, array), "save", path));
  else
    save_table(L, state, path);
  return 0;
}

static int push_option(lua_State *L, const char *key) {
  lua_pushstring(L, key);
  return lua_rawget(L, 3);
}

// NaN unless the table on top has a number there.
static double number_at(lua_State *L, int position) {
  double number = lua_rawgeti(L, -1, position) == LUA_TNUMBER ? lua_tonumber(L, -1) : NAN;
  lua_pop(L, 1);
  return number;
}

static void read_range(lua_State *L, ImageStyle *style) {
  if (push_option(L, "range") == LUA_TNIL) return;
  bool is_pair = lua_istable(L, -1) && lua_rawlen(L, -1) == 2;
  style->has_range = true;
  style->low = is_pair ? number_at(L, 1) : NAN;
  style->high = is_pair ? number_at(L, 2) : NAN;
  if (!isfinite(style->high - style->low) || style->low == style->high)
    bind_argument_error(L, 3, "range must be {low, high}: two different, finite numbers");
}

static bool read_colormap(lua_State *L, Colormap *colormap) {
  int type = push_option(L, "colormap");
  if (type == LUA_TNIL) return false;
  if (type != LUA_TSTRING)
    bind_argument_error(L, 3, "colormap must be a name, got %s", luaL_typename(L, -1));
  if (colormap_find(lua_tostring(L, -1), colormap) != OK)
    bind_argument_error(L, 3, "%s", failure_message());
  return true;
}

static int imsave(lua_State *L) {
  static const char *const OPTIONS[] = {"colormap", "range", NULL};
  State *state = bind_enter(L);
  const char *path = check_string(L, 1);
  const Array *image = check_array(L, state, 2);
  ImageStyle style = {0};
  Colormap colormap;
  if (check_options(L, 3, OPTIONS)) {
    read_range(L, &style);
    if (read_colormap(L, &colormap)) style.colormap = &colormap;
  }
  BIND_TRY(L, state, blame(check_extension(path, true), "save", path));
  BIND_TRY(L, state, blame(image_save(path, image, &style), "save", path));
  return 0;
}

void open_files(lua_State *L, State *state) {
  static const luaL_Reg metamethods[] = {{"__close", close_file}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"save", save}, {"load", load}, {"imsave", imsave}, {"imload", imload}, {NULL, NULL}};
  bind_class(L, state, CLASS_FILE, "gpulua.file", release_file, metamethods, NULL);
  bind_register(L, state->module, functions);
}
