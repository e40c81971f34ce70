// Encoding a PNG. Values become levels on the host, which costs little beside deflating them, and
// needs no kernel. A colour map becomes the file's palette.
#include <string.h>

#include "files/blocks.h"
#include "files/image.h"
#include "files/png_session.h"
#include "files/reals.h"

typedef struct {
  PngSession session;
  DType dtype;
  int64_t height, width, channels;
  ImageStyle style;
} Encoder;

static Status take_shape(Encoder *encoder, const Shape *shape) {
  encoder->channels = shape->ndim == 3 ? shape->lengths[2] : 1;
  if (shape->ndim < 2 || shape->ndim > 3 || encoder->channels < 1 || encoder->channels > 4)
    return fail("an image is {height, width} or {height, width, channels} with 1 to 4 channels, "
                "got %s; see reshape and transpose",
                shape_text(shape).text);
  encoder->height = shape->lengths[0];
  encoder->width = shape->lengths[1];
  if (shape_size(shape) == 0 || encoder->height > IMAGE_SIDE_LIMIT ||
      encoder->width > IMAGE_SIDE_LIMIT)
    return fail("an image's height and width must be from 1 to %d, got %s", IMAGE_SIDE_LIMIT,
                shape_text(shape).text);
  if (encoder->style.colormap && encoder->channels != 1)
    return fail("a colormap needs one channel, got %s; pick one, or leave the colormap out",
                shape_text(shape).text);
  return OK;
}

static Status settle_range(ImageStyle *style, DType dtype) {
  TRY(dtype_require_real(dtype, "imsave"));
  if (style->has_range) return OK;
  if (dtype_is_integer(dtype) && dtype != UINT8)
    return fail("%s has no usual range of brightness; give {range = {low, high}}, or use "
                ":astype(\"uint8\")",
                dtype_name(dtype));
  style->low = 0;
  style->high = dtype == UINT8 ? 255 : 1;
  return OK;
}

static Status write_header(Encoder *encoder) {
  static const int COLOR_TYPES[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                    PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  PNG_GUARD(&encoder->session);
  png_structp png = encoder->session.png;
  png_infop info = encoder->session.info;
  const Colormap *colormap = encoder->style.colormap;
  png_set_IHDR(png, info, (png_uint_32)encoder->width, (png_uint_32)encoder->height, 8,
               colormap ? PNG_COLOR_TYPE_PALETTE : COLOR_TYPES[encoder->channels - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (colormap) {
    png_color palette[COLORMAP_LEVELS];
    _Static_assert(sizeof palette == sizeof colormap->colors, "both are packed RGB");
    memcpy(palette, colormap->colors, sizeof palette);
    png_set_PLTE(png, info, palette, COLORMAP_LEVELS);
  }
  png_write_info(png, info);
  return OK;
}

// In place: a level is never wider than the element that it replaces. NaN gives 0.
static void make_levels(const Encoder *encoder, void *elements, int64_t count) {
  double low = encoder->style.low, span = encoder->style.high - low;
  uint8_t *levels = elements;
  for (int64_t i = 0; i < count; i++) {
    double fraction = (real_at(encoder->dtype, elements, i) - low) / span;
    levels[i] = (uint8_t)(fraction >= 1 ? 255 : fraction > 0 ? fraction * 255 + 0.5 : 0);
  }
}

static Status write_rows(void *user, void *elements, int64_t count) {
  Encoder *encoder = user;
  PNG_GUARD(&encoder->session);
  if (encoder->dtype != UINT8 || encoder->style.has_range) make_levels(encoder, elements, count);
  for (int64_t done = 0; done < count; done += encoder->width * encoder->channels)
    png_write_row(encoder->session.png, (png_const_bytep)elements + done);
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
  TRY(blocks_read(image, encoder->width * encoder->channels, write_rows, encoder));
  return write_end(&encoder->session);
}

Status image_save(const char *path, const Array *image, const ImageStyle *style) {
  Output output;
  Encoder encoder = {.session.output = &output, .dtype = image->dtype, .style = *style};
  TRY(take_shape(&encoder, &image->shape));
  TRY(settle_range(&encoder.style, image->dtype));
  TRY(output_begin(&output, path));
  Status status = encode(&encoder, image);
  png_session_close(&encoder.session);
  return output_finish(&output, status);
}
