// Arrays to and from PNG files.
#pragma once

#include "array/array.h"
#include "files/colormap.h"
#include "files/input.h"

enum { IMAGE_SIDE_LIMIT = 1000000 };

typedef struct {
  const Colormap *colormap; // or NULL
  bool has_range;
  double low, high; // the values shown as 0 and 255: finite, and not the same
} ImageStyle;

// Takes H x W, or H x W x C with 1 to 4 channels.
Status image_save(const char *path, const Array *image, const ImageStyle *style);

// Whether it starts as a PNG does.
bool image_recognizes(const Input *input);

// Decodes the whole file and keeps none of it. It needs no device, and memory for one row only.
Status image_check(Input *input, Shape *shape);

// Gives uint8, H x W x C. It runs image_check before it allocates the array.
Status image_load(Input *input, Context *context, Array *out);
