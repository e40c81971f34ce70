// The parameters of the kernels that fill arrays with random numbers. Shared by C and kernels.
#pragma once

enum { RANDOM_THREADS = 256, RANDOM_DRAWS_PER_THREAD = 4 };

typedef struct {
  const unsigned long long *base; // as in RandomDraw
  unsigned long long seed, counter;
  // For integers: the least, how many there are (0 for 2^64), and 2^bits modulo that many.
  unsigned long long least, range, surplus;
} DrawParameters;

typedef struct {
  void *out; // aligned to 16 bytes
  long long size;
  DrawParameters draw;
} RandomParameters;
