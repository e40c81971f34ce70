// An array as rows of brightness levels, for any format. They are made on the host, which costs
// little beside compressing them, and needs no kernel.
#include "files/image.h"
#include "files/reals.h"

static Status take_shape(Picture *picture, const Shape *shape, int side_limit) {
  picture->channels = shape->ndim == 3 ? shape->lengths[2] : 1;
  if (shape->ndim < 2 || shape->ndim > 3 || picture->channels < 1 || picture->channels > 4)
    return fail("an image is {height, width} or {height, width, channels} with 1 to 4 channels, "
                "got %s; see reshape and transpose",
                shape_text(shape).text);
  picture->height = shape->lengths[0];
  picture->width = shape->lengths[1];
  if (shape_size(shape) == 0 || picture->height > side_limit || picture->width > side_limit)
    return fail("an image's height and width must be from 1 to %d, got %s", side_limit,
                shape_text(shape).text);
  if (picture->style.colormap && picture->channels != 1)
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

Status picture_describe(const Array *image, const ImageStyle *style, int side_limit,
                        Picture *picture) {
  *picture = (Picture){.dtype = image->dtype, .style = *style};
  TRY(take_shape(picture, &image->shape, side_limit));
  return settle_range(&picture->style, image->dtype);
}

void picture_make_levels(const Picture *picture, void *elements, int64_t count) {
  if (picture->dtype == UINT8 && !picture->style.has_range) return;
  double low = picture->style.low, span = picture->style.high - low;
  uint8_t *levels = elements;
  for (int64_t i = 0; i < count; i++) {
    double fraction = (real_at(picture->dtype, elements, i) - low) / span;
    levels[i] = (uint8_t)(fraction >= 1 ? 255 : fraction > 0 ? fraction * 255 + 0.5 : 0);
  }
}
