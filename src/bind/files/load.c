// gpu.load. A file's contents decide how it is read, and only a table of text goes by its name.
#include <string.h>

#include "bind/files/files.h"
#include "files/jpeg.h"

static void push_string(lua_State *L, const NpyHeader *header, const void *letters, int64_t index) {
  const uint8_t *bytes = (const uint8_t *)letters + index * header->letters;
  const uint32_t *codes =
      (const uint32_t *)letters + index * header->letters * (header->dtype == UINT32);
  int64_t length = header->letters;
  while (length > 0 && (header->dtype == UINT8 ? bytes[length - 1] : codes[length - 1]) == 0)
    length--;
  if (header->dtype == UINT8) {
    lua_pushlstring(L, (const char *)bytes, (size_t)length);
    return;
  }
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (int64_t i = 0; i < length; i++) {
    lua_pushfstring(L, "%U", codes[i] > 0x10ffff ? 0xfffdL : (long)codes[i]);
    luaL_addvalue(&text);
  }
  luaL_pushresult(&text);
}

// A string, or nested tables of them.
static void push_strings(lua_State *L, const NpyHeader *header, const void *letters, int axis,
                         int64_t index) {
  const Shape *shape = &header->shape;
  luaL_checkstack(L, 4, NULL);
  if (axis == shape->ndim) {
    push_string(L, header, letters, index);
    return;
  }
  lua_newtable(L);
  if (shape_size(shape) == 0) return;
  int64_t stride = 1;
  for (int other = 0; other < shape->ndim; other++)
    if (header->fortran_order ? other < axis : other > axis) stride *= shape->lengths[other];
  for (int64_t i = 0; i < shape->lengths[axis]; i++) {
    push_strings(L, header, letters, axis + 1, index + i * stride);
    lua_rawseti(L, -2, i + 1);
  }
}

static Status read_alone(Input *input, const NpyHeader *header, Context *context, Array *out,
                         void *letters) {
  input->position = header->length;
  NpyStream stream = npy_stream_of(input);
  return header->letters ? npy_read_letters(&stream, header, letters)
                         : npy_read_elements(&stream, header, context, out);
}

// The whole file, or that member of an archive.
static void push_npy(lua_State *L, State *state, File *file, size_t index,
                     const NpyHeader *header) {
  Context *context = bind_context(L, state);
  void *letters = header->letters ? lua_newuserdatauv(L, npy_data_bytes(header), 0) : NULL;
  Array *out = letters ? NULL : push_array(L, state);
  TRY_LOAD(L, state, file,
           file->npz.archive ? npz_load(&file->npz, index, header, context, out, letters)
                             : read_alone(&file->input, header, context, out, letters));
  if (!letters) return;
  push_strings(L, header, letters, 0, 0);
  lua_remove(L, -2);
}

static int explain_member(lua_State *L) {
  lua_settop(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TSTRING) bind_error(L, "%s", lua_tostring(L, -1));
  return 1;
}

// A member that cannot be loaded is an error only for whoever asks for it, as in NumPy.
static void push_members(lua_State *L, State *state, File *file) {
  TRY_LOAD(L, state, file, npz_open(&file->npz, &file->input));
  lua_newtable(L);
  lua_newtable(L);
  int reasons = lua_gettop(L), members = reasons - 1;
  size_t loaded = 0;
  const char *reason = NULL;
  for (size_t index = 0, length; index < file->npz.count; index++) {
    const char *name = npz_name(&file->npz, index, &length);
    if (!name) continue;
    lua_pushlstring(L, name, length);
    NpyHeader header;
    Status status = blame_path(npz_header(&file->npz, index, &header), "load", file->path);
    if (status == OK) {
      push_npy(L, state, file, index, &header);
      loaded++;
    } else if (header.foreign) {
      reason = lua_pushstring(L, failure_message());
    } else {
      bind_error(L, "%s", failure_message());
    }
    lua_rawset(L, status == OK ? members : reasons);
  }
  if (reason && loaded == 0) bind_error(L, "%s", reason);
  if (reason) {
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, reasons);
    lua_pushcclosure(L, explain_member, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, members);
  }
  lua_settop(L, members);
}

// SciPy marks a sparse matrix by a string member.
static void unpack_sparse(lua_State *L, State *state, const File *file) {
  bool is_marked = push_option(L, lua_gettop(L), "format") == LUA_TSTRING;
  lua_pop(L, 1);
  if (!is_marked) return;
  bind_require(L, state, "gpulua.files.sparse");
  lua_getfield(L, -1, "unpack");
  lua_pushvalue(L, -3);
  lua_pushstring(L, file->path);
  lua_call(L, 2, 1);
}

static int load_safetensors(lua_State *L, State *state, File *file) {
  const Safetensors *contents = &file->safetensors;
  TRY_LOAD(L, state, file, safetensors_open(&file->safetensors, &file->input));
  Context *context = bind_context(L, state);
  lua_newtable(L);
  for (const Tensor *tensor = contents->tensors; tensor < contents->tensors + contents->count;
       tensor++) {
    lua_pushstring(L, tensor->name);
    Array *out = push_array(L, state);
    TRY_LOAD(L, state, file, safetensors_load(tensor, &file->input, context, out));
    if (contents->count == 1 && cJSON_HasObjectItem(contents->metadata, SAFETENSORS_LONE_NOTE))
      return 1;
    lua_rawset(L, -3);
  }
  lua_newtable(L);
  for (const cJSON *note = contents->metadata ? contents->metadata->child : NULL; note;
       note = note->next) {
    lua_pushstring(L, cJSON_GetStringValue(note));
    lua_setfield(L, -2, note->string);
  }
  return 2;
}

int file_load(lua_State *L) {
  State *state = bind_enter(L);
  Format format = format_of(check_string(L, 1));
  refuse_extra(L, 2, "give the path and a table of options");
  lua_settop(L, 2);
  File *file = push_file(L, state);
  Input *input = &file->input;
  if (image_recognizes(input) || jpeg_recognizes(input))
    TRY_LOAD(L, state, file, fail("it is a picture, and not in NumPy's format; use gpu.imload"));
  bool named_as_text = format == FORMAT_CSV || format == FORMAT_TSV || format == FORMAT_TEXT;
  bool is_npy = input_starts_with(input, NPY_MAGIC, NPY_MAGIC_BYTES);
  // A header may begin with "PK", but no text goes on as an archive does.
  bool is_npz = named_as_text
                    ? input_starts_with(input, "PK\3\4", 4) || input_starts_with(input, "PK\5\6", 4)
                    : npz_recognizes(input);
  bool is_safetensors =
      !is_npy && (safetensors_recognizes(input) || (!is_npz && format == FORMAT_SAFETENSORS));
  if (!is_npy && !is_npz && !is_safetensors && (named_as_text || lua_istable(L, 2)))
    return load_table(L, state, file);
  if (!lua_isnil(L, 2))
    bind_argument_error(L, 2, "no value expected; only a table of text takes options");
  if (is_safetensors) return load_safetensors(L, state, file);
  if (is_npz) {
    push_members(L, state, file);
    unpack_sparse(L, state, file);
    return 1;
  }
  NpyHeader header;
  NpyStream stream = npy_stream_of(input);
  TRY_LOAD(L, state, file, npy_read_header(&stream, &header));
  push_npy(L, state, file, 0, &header);
  return 1;
}
