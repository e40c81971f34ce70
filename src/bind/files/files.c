// Open files, the formats that names promise, and the registration of the four functions.
#include "bind/files/files.h"

#include <string.h>
#include <strings.h>

Format format_of(const char *path) {
  static const struct {
    const char *ending;
    Format format;
  } ENDINGS[] = {
      {".safetensors", FORMAT_SAFETENSORS},
      {".csv", FORMAT_CSV},
      {".tsv", FORMAT_TSV},
      {".txt", FORMAT_TEXT},
      {".dat", FORMAT_TEXT},
      {".png", FORMAT_PNG},
      {".jpg", FORMAT_JPEG},
      {".jpeg", FORMAT_JPEG},
      {".gif", FORMAT_OTHER_PICTURE},
      {".bmp", FORMAT_OTHER_PICTURE},
      {".tif", FORMAT_OTHER_PICTURE},
      {".tiff", FORMAT_OTHER_PICTURE},
      {".webp", FORMAT_OTHER_PICTURE},
  };
  const char *ending = strrchr(path, '.');
  for (size_t i = 0; ending && i < sizeof ENDINGS / sizeof *ENDINGS; i++)
    if (strcasecmp(ending, ENDINGS[i].ending) == 0) return ENDINGS[i].format;
  return FORMAT_NUMPY;
}

Status blame_path(Status status, const char *verb, const char *path) {
  if (status == OK) return OK;
  return fail_as(status, "cannot %s '%.4096s': %s", verb, path, failure_message());
}

static void release_file(void *object) {
  File *file = object;
  npz_close(&file->npz);
  safetensors_close(&file->safetensors);
  table_close(&file->table);
  input_close(&file->input);
}

static int close_file(lua_State *L) {
  File *file = bind_test(L, lua_touserdata(L, lua_upvalueindex(1)), 1, CLASS_FILE);
  if (file) release_file(file);
  return 0;
}

File *push_file(lua_State *L, State *state) {
  const char *path = check_string(L, 1);
  File *file = bind_new(L, state, CLASS_FILE, sizeof *file);
  lua_toclose(L, -1);
  file->path = path;
  TRY_LOAD(L, state, file, input_open(&file->input, path));
  return file;
}

int push_option(lua_State *L, int options, const char *key) {
  if (!lua_istable(L, options)) return lua_pushnil(L), LUA_TNIL;
  lua_pushstring(L, key);
  return lua_rawget(L, options);
}

int option_flag(lua_State *L, int options, const char *key) {
  int type = push_option(L, options, key), flag = lua_toboolean(L, -1);
  if (type != LUA_TNIL && type != LUA_TBOOLEAN)
    bind_argument_error(L, options, "%s must be true or false, got %s", key, lua_typename(L, type));
  lua_pop(L, 1);
  return type == LUA_TNIL ? -1 : flag;
}

void open_files(lua_State *L, State *state) {
  static const luaL_Reg metamethods[] = {{"__close", close_file}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"save", file_save},
                                       {"load", file_load},
                                       {"imsave", file_imsave},
                                       {"imload", file_imload},
                                       {NULL, NULL}};
  bind_class(L, state, CLASS_FILE, "gpulua.file", release_file, metamethods, NULL);
  bind_register(L, state->module, functions);
}
