// The parameters of the kernel that searches a sorted vector. Shared by C and kernels.
#pragma once

enum { SEARCH_THREADS = 256, SEARCH_RUN = 4, SEARCH_LEVELS = 12 };

typedef struct {
  const void *sorted;
  long long *positions;
  long long length, size; // of `sorted`, and of the values
  long long share;        // values for each block: whole runs
  long long gap;          // the tree holds each gap-th element; 2^levels gaps pass the length
  int levels;
  int after_equals;
} SearchParameters;
