// Forward Fourier transforms along one axis, of any length, in double precision.
#pragma once

#include <stddef.h>

#include "base/status.h"

typedef struct {
  double re, im;
} Point;

typedef struct {
  size_t length;
  size_t room;   // the length, or the longer one over which it is computed as a convolution
  Point *roots;  // of unity, `room` of them
  Point *chirp;  // for a convolution; else NULL
  Point *filter; // the transform of the conjugate chirp
} Fourier;

Status fourier_create(size_t length, Fourier *fourier);
void fourier_free(Fourier *fourier); // takes a zeroed one

// Transforms `lanes` interleaved lines. Both buffers hold room * lanes points; the result is in the
// one returned.
Point *fourier_run(const Fourier *fourier, Point *points, Point *spare, size_t lanes);
