// The parameters of the histogram kernel. Shared by C and kernels.
#pragma once

enum { HISTOGRAM_THREADS = 256, HISTOGRAM_SHARED_BYTES = 32768, HISTOGRAM_RUN = 4 };

typedef struct {
  void *counts;        // zeroed: 64-bit integers, or with weights doubles
  const void *weights; // NULL, or contiguous
  int wide_weights;    // they are doubles, not floats
  long long size;
  long long share; // elements for each block: whole runs, and fewer than 2^32
  int bins;
  double low, high, step;
  double scale;  // bins per unit
  double margin; // a value nearer than this, in bins, to an edge may belong on its other side
} HistogramParameters;
