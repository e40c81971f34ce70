// The parameters of the correlation kernel. Shared by C and kernels.
#pragma once

enum {
  CORRELATE_AXES = 8,
  CORRELATE_THREADS = 256,
  CORRELATE_RUN = 4,                // neighbouring results that a thread sums together
  CORRELATE_TILE_BYTES = 16 << 10,  // of a block's sums
  CORRELATE_PATCH_BYTES = 28 << 10, // of the input that it holds at a time
  CORRELATE_TAPS = 512,             // that it holds at a time
};

// What lies beyond the input's ends. The names are those of pad's modes.
typedef enum { EDGE_CONSTANT, EDGE_EDGE, EDGE_REFLECT, EDGE_SYMMETRIC, EDGE_WRAP } EdgeMode;

typedef struct {
  long long length, stride;   // of the input
  long long taps, tap_stride; // of the weights
  long long results;
  long long before; // the first result's first tap lies this far before the input's start
} CorrelateAxis;

// The last `ndim` axes count, and any before them have length 1. A block takes a tile of the last
// two, and the taps on those in pieces of tap_rows by tap_columns.
typedef struct {
  const void *input, *weights;
  void *out;
  unsigned long long constant; // an element's bits
  CorrelateAxis axes[CORRELATE_AXES];
  long long outer_taps; // on the other axes
  int ndim, edge;
  unsigned tiles_across, tiles_down;
  int run_bits;              // a tile is 2^run_bits runs wide
  int tap_rows, tap_columns; // the second is whole runs
  unsigned pitch_inverse;    // 2^32 over the width of a patch, rounded up
} CorrelateParameters;
