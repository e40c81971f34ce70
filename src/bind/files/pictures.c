// gpu.imsave and gpu.imload.
#include <math.h>

#include "bind/files/files.h"
#include "files/jpeg.h"

static Status load_picture(Input *input, ImageRequest request, Context *context, Array *out) {
  if (!jpeg_recognizes(input)) return image_load(input, request, context, out);
  if (request.indices)
    return fail("a JPEG has no palette, so it has no indices; leave that option out");
  return jpeg_load(input, context, out);
}

int file_imload(lua_State *L) {
  static const char *const OPTIONS[] = {"indices", "bits", NULL};
  State *state = bind_enter(L);
  check_string(L, 1);
  refuse_extra(L, 2, "give the path and a table of options");
  ImageRequest request = {0};
  if (check_options(L, 2, OPTIONS)) {
    int64_t bits = 0;
    request.indices = option_flag(L, 2, "indices") == 1;
    request.eight_bits = push_option(L, 2, "bits") != LUA_TNIL;
    if (request.eight_bits && (!test_integer(L, -1, &bits) || bits != 8))
      bind_argument_error(L, 2, "bits must be 8; leave it out to keep the file's depth");
  }
  File *file = push_file(L, state);
  Context *context = bind_context(L, state);
  Array *out = push_array(L, state);
  TRY_LOAD(L, state, file, load_picture(&file->input, request, context, out));
  return 1;
}

// NaN unless the table on top has a number there.
static double number_at(lua_State *L, int position) {
  double number = lua_rawgeti(L, -1, position) == LUA_TNUMBER ? lua_tonumber(L, -1) : NAN;
  lua_pop(L, 1);
  return number;
}

static void read_range(lua_State *L, ImageStyle *style) {
  if (push_option(L, 3, "range") == LUA_TNIL) return;
  bool is_pair = lua_istable(L, -1) && lua_rawlen(L, -1) == 2;
  style->has_range = true;
  style->low = is_pair ? number_at(L, 1) : NAN;
  style->high = is_pair ? number_at(L, 2) : NAN;
  if (!isfinite(style->high - style->low) || style->low == style->high)
    bind_argument_error(L, 3, "range must be {low, high}: two different, finite numbers");
}

static bool read_colormap(lua_State *L, Colormap *colormap) {
  int type = push_option(L, 3, "colormap");
  if (type == LUA_TNIL) return false;
  if (type != LUA_TSTRING)
    bind_argument_error(L, 3, "colormap must be a name, got %s", luaL_typename(L, -1));
  if (colormap_find(lua_tostring(L, -1), colormap) != OK)
    bind_argument_error(L, 3, "%s", failure_message());
  return true;
}

static void read_quality(lua_State *L, bool is_jpeg, ImageStyle *style) {
  int64_t quality = 0;
  if (push_option(L, 3, "quality") == LUA_TNIL) return;
  if (!is_jpeg) bind_argument_error(L, 3, "a PNG loses nothing, so quality is only for .jpg");
  if (!test_integer(L, -1, &quality) || quality < 1 || quality > 100)
    bind_argument_error(L, 3, "quality must be an integer from 1 to 100");
  style->quality = (int)quality;
}

int file_imsave(lua_State *L) {
  static const char *const OPTIONS[] = {"colormap", "range", "quality", NULL};
  State *state = bind_enter(L);
  const char *path = check_string(L, 1);
  const Array *image = check_array(L, state, 2);
  Format format = format_of(path);
  ImageStyle style = {0};
  Colormap colormap;
  if (check_options(L, 3, OPTIONS)) {
    read_range(L, &style);
    read_quality(L, format == FORMAT_JPEG, &style);
    if (read_colormap(L, &colormap)) style.colormap = &colormap;
  }
  if (format == FORMAT_OTHER_PICTURE)
    TRY_SAVE(L, state, path,
             fail("gpu.imsave writes only PNG and JPEG; end the name with .png or .jpg"));
  TRY_SAVE(L, state, path, (format == FORMAT_JPEG ? jpeg_save : image_save)(path, image, &style));
  return 0;
}
