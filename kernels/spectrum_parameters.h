// The parameters of the kernel in spectrum.cuh, shared with the host.
#pragma once

enum { SPECTRUM_THREADS = 128 };

// Spectra of rows * columns lines each. A line is half of the transform of `length` real numbers.
typedef struct {
  void *data;
  long long lines; // in all the spectra together
  long long rows, columns, length;
} SpectrumParameters;
