// Fuzzes .npy files: the header, and the reading that trusts it.
#include <string.h>

#include "harness.h"
#include "loading.h"

static void check_written_again(const NpyHeader *header) {
  char bytes[NPY_WRITTEN_LIMIT];
  NpyHeader again;
  size_t length = npy_header_format(header, bytes);
  REQUIRE(npy_header_parse(bytes, length, &again) == OK && again.length == length);
  REQUIRE(again.dtype == header->dtype && shape_equal(&again.shape, &header->shape));
}

static void check_file(const char *bytes, size_t length) {
  NpyHeader header;
  bool whole = npy_header_parse(bytes, length, &header) == OK && !header.letters;
  if (whole) {
    REQUIRE(header.length <= length && header.length <= NPY_HEADER_LIMIT);
    check_written_again(&header);
    size_t needed = (size_t)(shape_size(&header.shape) * dtype_size(header.dtype));
    whole = needed <= length - header.length;
  }
  Input input = input_of_bytes(bytes, length);
  const Loaded *loaded = loading_start(whole ? length : 0);
  REQUIRE((load_npy(&input) == OK) == whole);
  if (whole) {
    REQUIRE(input.position == header.length + loaded->bytes);
    REQUIRE(loaded->dtype == header.dtype && loaded->reversed == header.fortran_order);
  }
  // A message may quote the file, and goes to a terminal.
  for (const char *at = whole ? "" : failure_message(); *at; at++)
    REQUIRE(*at >= ' ' && *at <= '~');
}

// Any insertion would spoil the stated length, so the file is tried with that made right too.
static void check_mended(const char *bytes, size_t length) {
  const char *brace = memrchr(bytes, '}', length);
  char *copy = malloc(length);
  if (brace && brace >= bytes + NPY_PREFIX_BYTES) {
    uint16_t dictionary = (uint16_t)(brace + 1 - bytes - (bytes[NPY_MAGIC_BYTES] == 1 ? 10 : 12));
    memcpy(copy, bytes, length);
    memcpy(copy + NPY_MAGIC_BYTES + 2, &dictionary, sizeof dictionary);
    check_file(copy, length);
  }
  free(copy);
}

bool fuzz_target(const char *bytes, size_t length) {
  check_file(bytes, length);
  check_mended(bytes, length);
  return npy_header_parse(bytes, length, &(NpyHeader){0}) == OK;
}
