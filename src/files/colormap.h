// The colour maps that pictures and plots share.
#pragma once

#include <stdint.h>

#include "base/status.h"

enum { COLORMAP_LEVELS = 256 };

typedef struct {
  uint8_t colors[COLORMAP_LEVELS][3]; // red, green, blue
} Colormap;

Status colormap_find(const char *name, Colormap *colormap);
