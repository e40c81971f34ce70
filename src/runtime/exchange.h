// Arrays to and from DLPack tensors, with no copy.
#pragma once

#include "array/array.h"

struct DLManagedTensorVersioned;

typedef struct {
  // Where the other library works. NULL is the host's stream if it gave one, else CUDA's default.
  DeviceStream *stream;
  bool flushed; // see Buffer
} Terms;

// Takes the tensor over, unless it fails.
Status exchange_import(Runtime *runtime, struct DLManagedTensorVersioned *tensor, Terms terms,
                       Array *out);

Status exchange_export(const Array *array, Terms terms, struct DLManagedTensorVersioned **tensor);
