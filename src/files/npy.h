// Arrays to and from NumPy's .npy format, whether as a file or as a member of an archive.
#pragma once

#include "files/blocks.h"
#include "files/input.h"
#include "files/npy_header.h"

// Bytes that are read once, in order.
typedef struct {
  Status (*read)(void *source, void *to, size_t count); // all of them, or it fails
  void *source;
  uint64_t size;
} NpyStream;

// Refuses a header that claims more elements than the stream holds.
Status npy_read_header(const NpyStream *stream, NpyHeader *header);
// The result is contiguous, whatever the stream's order.
Status npy_read_array(const NpyStream *stream, Context *context, Array *out);

Status npy_load(Input *input, Context *context, Array *out);

// Refuses a freed array, and a dtype that NumPy lacks.
Status npy_check(const Array *array);
// The bytes that an array takes, with its header.
uint64_t npy_size(const Array *array);

// Gives out the bytes of an array that passed npy_check, as they are asked for.
typedef struct {
  Blocks blocks;
  char header[NPY_WRITTEN_LIMIT];
  const char *next;
  size_t left;
} NpyEncoder;

// npy_encoder_close must follow, even if this fails.
Status npy_encoder_open(NpyEncoder *encoder, const Array *array);
// Points at up to `most` further bytes, which last until the next call. None means the end.
Status npy_encoder_next(NpyEncoder *encoder, size_t most, const void **bytes, size_t *count);
// May be repeated.
void npy_encoder_close(NpyEncoder *encoder);

Status npy_save(const char *path, const Array *array);
