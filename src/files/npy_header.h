// The header of a .npy file: a magic string, a version, a length, and a Python dictionary.
// These work on bytes alone, and allocate nothing.
#pragma once

#include "array/layout.h"
#include "base/dtype.h"

#define NPY_MAGIC "\x93NUMPY"

enum {
  NPY_MAGIC_BYTES = 6,
  NPY_PREFIX_BYTES = 12,        // enough to tell any header's length
  NPY_DICTIONARY_LIMIT = 10000, // NumPy's own
  NPY_HEADER_LIMIT = NPY_PREFIX_BYTES + NPY_DICTIONARY_LIMIT,
  NPY_WRITTEN_LIMIT = 320,
};

typedef struct {
  DType dtype;
  Shape shape;
  bool big_endian, fortran_order;
  // For strings, how many letters each has room for. The dtype is then a letter's: uint8 or uint32.
  int64_t letters;
  bool foreign;  // it was refused for a dtype that NumPy has and we lack
  size_t length; // of the whole header: the elements start here
} NpyHeader;

// From a file's first bytes. The result is from NPY_PREFIX_BYTES to NPY_HEADER_LIMIT.
Status npy_header_length(const void *bytes, size_t count, size_t *length);

// `bytes` start where the file does, and may run on past the header.
Status npy_header_parse(const void *bytes, size_t count, NpyHeader *header);

// For little-endian elements in row-major order, of any dtype but bfloat16. Returns its length.
size_t npy_header_format(const NpyHeader *header, char bytes[NPY_WRITTEN_LIMIT]);
