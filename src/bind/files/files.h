// What the files that bind loading and saving share.
#pragma once

#include "bind/bind.h"
#include "files/npz.h"
#include "files/safetensors.h"
#include "files/table/table.h"

// What a name's ending promises. Any ending that is not listed is NumPy's.
typedef enum {
  FORMAT_NUMPY,
  FORMAT_SAFETENSORS,
  FORMAT_CSV,
  FORMAT_TSV,
  FORMAT_TEXT,
  FORMAT_PNG,
  FORMAT_JPEG,
  FORMAT_OTHER_PICTURE,
} Format;

Format format_of(const char *path);

typedef struct {
  const char *path;
  Input input;
  Npz npz;
  Safetensors safetensors;
  Table table;
} File;

// Opens the path in argument 1, in a to-be-closed slot.
File *push_file(lua_State *L, State *state);

Status blame_path(Status status, const char *verb, const char *path);
#define TRY_LOAD(L, state, file, call) BIND_TRY(L, state, blame_path(call, "load", (file)->path))
#define TRY_SAVE(L, state, path, call) BIND_TRY(L, state, blame_path(call, "save", path))

// Returns its type.
int push_option(lua_State *L, int options, const char *key);
// 0 or 1, or -1 if it is not given.
int option_flag(lua_State *L, int options, const char *key);

int file_load(lua_State *L);
int file_save(lua_State *L);
int file_imload(lua_State *L);
int file_imsave(lua_State *L);

// Returns how many values it pushed.
int load_table(lua_State *L, State *state, File *file);
// Saves argument 2. False, with nothing written, if its values are not columns of one length.
bool save_table(lua_State *L, State *state, const char *path, char separator);
