// What the picture formats share, and arrays to and from PNG files.
#pragma once

#include "array/array.h"
#include "files/colormap.h"
#include "files/input.h"

enum { IMAGE_SIDE_LIMIT = 1000000 };

typedef struct {
  const Colormap *colormap; // or NULL
  bool has_range;
  double low, high; // the values shown as 0 and 255: finite, and not the same
  int quality;      // of a JPEG, from 1 to 100; 0 for the usual one
} ImageStyle;

typedef struct {
  DType dtype;
  int64_t height, width, channels;
  ImageStyle style; // with its range settled
} Picture;

// Refuses an array that is no picture.
Status picture_describe(const Array *image, const ImageStyle *style, int side_limit,
                        Picture *picture);

// Turns elements into bytes, in place: a level is never wider than an element. NaN gives 0.
void picture_make_levels(const Picture *picture, void *elements, int64_t count);

// Takes H x W, or H x W x C with 1 to 4 channels.
Status image_save(const char *path, const Array *image, const ImageStyle *style);

// Whether it starts as a PNG does.
bool image_recognizes(const Input *input);

typedef struct {
  bool indices;    // of a palette's colours, in place of those
  bool eight_bits; // scale 16 down to that
} ImageRequest;

// Gives uint8 or uint16, H x W x C. The whole file is decoded once before that is allocated.
Status image_load(Input *input, ImageRequest request, Context *context, Array *out);
