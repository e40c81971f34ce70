// The parameters of the histogram kernel. Shared by C and kernels.
#pragma once

enum { HISTOGRAM_THREADS = 256, HISTOGRAM_SHARED_BINS = 8192, HISTOGRAM_RUN = 4 };

typedef struct {
  unsigned long long *counts; // zeroed
  long long size;
  long long share; // elements for each block: whole runs, and fewer than 2^32
  int bins;
  double low, high, step;
  double scale;  // bins per unit
  double margin; // a value nearer than this, in bins, to an edge may belong on its other side
} HistogramParameters;
