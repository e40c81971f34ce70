// Unscaled Fourier transforms over neighbouring axes.
#pragma once

#include "array/array.h"
#include "device/libraries/fft.h"

typedef struct {
  FftKind kind;
  bool inverse;
  int first_axis, rank; // they end at the last axis, or for FFT_COMPLEX may start at the first
  int64_t real_length;  // for FFT_TO_REAL, of the result's last axis
} FftRequest;

// The axes are not empty, and the dtype suits the kind: float32, float64, or either's complex one.
Status fft(const Array *array, const FftRequest *request, Array *out);
