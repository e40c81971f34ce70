// Arrays to and from NumPy's .npy format, whether as a file or as a member of an archive.
#pragma once

#include "files/blocks.h"
#include "files/input.h"
#include "files/named.h"
#include "files/npy_header.h"
#include "files/output.h"

// Bytes that are read once, in order.
typedef struct {
  Status (*read)(void *source, void *to, size_t count); // all of them, or it fails
  void *source;
  uint64_t size;
} NpyStream;

// From where the input stands.
NpyStream npy_stream_of(Input *input);

// Refuses a header that claims more elements than the stream holds.
Status npy_read_header(const NpyStream *stream, NpyHeader *header);
// What follows a header. The result is contiguous, whatever the stream's order.
Status npy_read_elements(const NpyStream *stream, const NpyHeader *header, Context *context,
                         Array *out);
// The same for strings: `to` takes npy_data_bytes, in the stream's order.
Status npy_read_letters(const NpyStream *stream, const NpyHeader *header, void *to);
uint64_t npy_data_bytes(const NpyHeader *header);

// Refuses a freed array, and a dtype that NumPy lacks.
Status npy_check(const Array *array);
// The bytes that a value takes, with its header.
uint64_t npy_size(const NamedValue *value);

// Gives out the bytes of an array that passed npy_check, as they are asked for.
typedef struct {
  Blocks blocks;
  char header[NPY_WRITTEN_LIMIT];
  const char *next;
  size_t left;
  const char *text; // a string that has yet to follow the header
} NpyEncoder;

// npy_encoder_close must follow, even if this fails.
Status npy_encoder_open(NpyEncoder *encoder, const NamedValue *value);
// Points at up to `most` further bytes, which last until the next call. None means the end.
Status npy_encoder_next(NpyEncoder *encoder, size_t most, const void **bytes, size_t *count);
// May be repeated.
void npy_encoder_close(NpyEncoder *encoder);

// In row-major order, with no header.
Status npy_write_elements(const Array *array, Output *output);
Status npy_save(const char *path, const Array *array);
