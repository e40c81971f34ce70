// Writing a file all or nothing: into a temporary file beside it, which a rename puts in its place.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/status.h"

typedef struct {
  FILE *file;
  bool replaces;
  char target[PATH_MAX], temporary[PATH_MAX];
} Output;

// Follows symbolic links, and carries over an old file's permissions. Refuses to replace a file
// that is read-only, or anything but a regular file. If it succeeds, output_finish must follow.
Status output_begin(Output *output, const char *path);

Status output_write(Output *output, const void *bytes, size_t count);
Status output_seek(Output *output, int64_t offset, int whence);

// Puts the file in place if `status` is OK, and otherwise removes it. Returns the outcome.
Status output_finish(Output *output, Status status);
