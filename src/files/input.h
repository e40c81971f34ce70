// What the formats read from: a regular file, or bytes in memory. Its size is known from the start,
// so that a header's claims can be checked against it. Start from {0}.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

typedef struct {
  const void *bytes; // unless it is a file
  bool is_file;
  int descriptor;
  uint64_t size, position;
} Input;

Status input_open(Input *input, const char *path);

static inline Input input_of_bytes(const void *bytes, size_t size) {
  return (Input){.bytes = bytes, .size = size};
}

// Reads exactly that many bytes, and moves past them.
Status input_read(Input *input, void *to, size_t count);

// All of it, with a zero byte after. The caller gives that to host_free.
Status input_read_all(Input *input, char **bytes);

// Whether it opens with these bytes: at most 8. The position stays where it is.
bool input_starts_with(const Input *input, const char *magic, size_t length);

// May be repeated.
void input_close(Input *input);

#define fail_truncated() fail("the file is cut short; copy or save it again")
#define fail_damaged(format, ...)                                                                  \
  fail("the file is damaged (" format "); copy or save it again", __VA_ARGS__)
