// Loading with no device: these targets replace the arrays below src/files with a running hash.
#pragma once

#include "files/npy.h"

typedef struct {
  DType dtype;
  Shape shape;
  bool reversed;
  uint64_t bytes, hash; // of the elements
} Loaded;

// Starts a load, which may ask for at most that many bytes. The result follows its progress.
const Loaded *loading_start(uint64_t most_bytes);

// Refuses strings, which make no array.
Status load_npy(Input *input);
