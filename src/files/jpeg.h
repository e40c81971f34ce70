// Arrays to and from JPEG files, through libjpeg-turbo.
#pragma once

#include "files/image.h"

enum { JPEG_SIDE_LIMIT = 65500, JPEG_USUAL_QUALITY = 90 };

bool jpeg_recognizes(const Input *input);

// Gives uint8, H x W x 1 or H x W x 3. The whole file is decoded once before that is allocated.
Status jpeg_load(Input *input, Context *context, Array *out);

// Takes H x W, or H x W x C with 1 or 3 channels.
Status jpeg_save(const char *path, const Array *image, const ImageStyle *style);
