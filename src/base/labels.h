// Names and script positions as small numbers, which a kernel can carry and hand back with a fault
// long after the thing that they named is gone. 0 is "none". Start from {0}.
#pragma once

#include <stdint.h>

#include "base/map.h"

typedef uint32_t Label;

typedef struct {
  Map by_text;
  struct LabelEntry **entries;
  size_t count, capacity;
} Labels;

Status label_intern(Labels *labels, const char *text, Label *label);

// "?" for a number that was never given out.
const char *label_text(const Labels *labels, Label label);
void labels_free(Labels *labels);
