// A place says which element of an array each position of a kernel means: an offset, plus a stride
// for each variable. The variables are the kernel's axes, a few positions that the kernel computes
// (of a pad or a gather), and the counter of one unrolled loop.
#pragma once

#include <string.h>

#include "array/layout.h"

enum { MOST_TERMS = 4, UNROLLED = MAX_AXES + MOST_TERMS, PLACE_VARIABLES };

// What is not in use is zero, so places compare as bytes.
typedef struct {
  int64_t offset;
  int64_t strides[PLACE_VARIABLES];
  int64_t term_lengths[MOST_TERMS]; // each computed position is below this
  uint16_t terms[MOST_TERMS];       // as Values of the program
  uint16_t term_count;
  uint16_t unrolled_length, unrolled_at;
  uint16_t unused;
} Place;

// Of the fields in which a kernel's many places mostly differ. The top bits are the best.
static inline uint64_t place_digest(const Place *place) {
  const uint64_t ODD = 0x9e3779b97f4a7c15;
  uint64_t digest = (uint64_t)place->offset * ODD + (uint64_t)place->strides[0];
  digest = digest * ODD + (uint64_t)place->strides[UNROLLED];
  return (digest * ODD + place->unrolled_at + (place->terms[0] << 8)) * ODD;
}

// `from` counts the elements of `shape` in row-major order. Finds those elements where `shape` has
// the given strides. False if no place can say that, as when `from` is a reshape that strides could
// not follow.
bool place_through(const Place *from, const Shape *kernel, const Shape *shape,
                   const int64_t strides[], Place *to);

// A bit for each of the kernel's axes that has a stride.
unsigned place_axes(const Place *place);

// False if it has too many terms.
bool place_add_term(Place *place, uint16_t term, int64_t length, int64_t stride);

// Makes the counter of the unrolled loop part of the offset.
void place_fix_unrolled(Place *place);

// Starts another unrolled loop, at its first turn.
void place_unroll(Place *place, int64_t length, int64_t stride);
