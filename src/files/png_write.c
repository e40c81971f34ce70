// Encoding a PNG. A colour map becomes the file's palette.
#include <string.h>

#include "files/blocks.h"
#include "files/image.h"
#include "files/png_session.h"

typedef struct {
  PngSession session;
  Picture picture;
  bool deep; // 16 bits a channel
} Encoder;

static Status write_header(Encoder *encoder) {
  static const int COLOR_TYPES[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                    PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  PNG_GUARD(&encoder->session);
  png_structp png = encoder->session.png;
  png_infop info = encoder->session.info;
  const Colormap *colormap = encoder->picture.style.colormap;
  png_set_IHDR(png, info, (png_uint_32)encoder->picture.width, (png_uint_32)encoder->picture.height,
               encoder->deep ? 16 : 8,
               colormap ? PNG_COLOR_TYPE_PALETTE : COLOR_TYPES[encoder->picture.channels - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (colormap) {
    png_color palette[COLORMAP_LEVELS];
    _Static_assert(sizeof palette == sizeof colormap->colors, "both are packed RGB");
    memcpy(palette, colormap->colors, sizeof palette);
    png_set_PLTE(png, info, palette, COLORMAP_LEVELS);
  }
  png_write_info(png, info);
  png_set_swap(png);
  return OK;
}

static Status write_rows(void *user, void *elements, int64_t count) {
  Encoder *encoder = user;
  PNG_GUARD(&encoder->session);
  const Picture *picture = &encoder->picture;
  if (!encoder->deep) picture_make_levels(picture, elements, count);
  for (int64_t done = 0; done < count; done += picture->width * picture->channels)
    png_write_row(encoder->session.png, (png_const_bytep)elements + (done << encoder->deep));
  return OK;
}

static Status write_end(PngSession *session) {
  PNG_GUARD(session);
  png_write_end(session->png, NULL);
  return OK;
}

static Status encode(Encoder *encoder, const Array *image) {
  TRY(png_session_open(&encoder->session));
  TRY(write_header(encoder));
  TRY(blocks_read(image, encoder->picture.width * encoder->picture.channels, write_rows, encoder));
  return write_end(&encoder->session);
}

Status image_save(const char *path, const Array *image, const ImageStyle *style) {
  Output output;
  Encoder encoder = {.session.output = &output};
  ImageStyle settled = *style;
  encoder.deep = image->dtype == UINT16 && !style->has_range && !style->colormap;
  settled.has_range |= encoder.deep;
  TRY(picture_describe(image, &settled, IMAGE_SIDE_LIMIT, &encoder.picture));
  TRY(output_begin(&output, path));
  Status status = encode(&encoder, image);
  png_session_close(&encoder.session);
  return output_finish(&output, status);
}
