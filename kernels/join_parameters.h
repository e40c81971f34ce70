// The parameters of the kernel that joins many arrays. Shared by C and kernels.
#pragma once

#include "select/parameters.h"

enum { JOIN_THREADS = 256, JOIN_BATCH = 4 };

// Each array is taken to have three axes, of which the middle one is joined.
typedef struct {
  const void *data; // NULL for a part that is written some other way
  long long start;
  long long strides[3];
} JoinPart;

typedef struct {
  void *out;
  const JoinPart *parts;
  long long count, size;
  float parts_per_position;
  Walk walk; // from an element's number to its three positions
} JoinParameters;
