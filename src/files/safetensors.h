// The safetensors format: a length, a JSON header that gives each tensor's place, and their bytes.
#pragma once

#include <cJSON.h>

#include "files/input.h"
#include "files/named.h"

enum { SAFETENSORS_HEADER_LIMIT = 32 << 20 };

// The format has no unnamed tensor. A lone array takes this name, and a note that it was alone.
#define SAFETENSORS_LONE_NAME "array"
#define SAFETENSORS_LONE_NOTE "gpulua.unnamed"

typedef struct {
  const char *name;
  DType dtype;
  Shape shape;
  uint64_t start, end; // in the file
} Tensor;

// Start from {0}.
typedef struct {
  cJSON *header;
  const cJSON *metadata; // an object of strings, or NULL
  Tensor *tensors;
  size_t count;
} Safetensors;

bool safetensors_recognizes(const Input *input);

// Checks every tensor's place against the file. safetensors_close must follow, even if this fails.
Status safetensors_open(Safetensors *file, Input *input);
Status safetensors_load(const Tensor *tensor, Input *input, Context *context, Array *out);
// May be repeated.
void safetensors_close(Safetensors *file);

// Texts become metadata. It reorders `values`, so that the same ones always give the same file.
Status safetensors_save(const char *path, NamedValue values[], size_t count);
