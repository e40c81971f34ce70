// One use of libpng, made to allocate through us, print nothing and report by Status.
//
// libpng fails by longjmp. So each function that calls it starts with PNG_GUARD, and holds no
// resource of its own.
#pragma once

#include <png.h>
#include <stdbool.h>

#include "files/input.h"
#include "files/output.h"

// Do not move it while it is open.
typedef struct {
  png_structp png;
  png_infop info;
  Input *input;   // when reading
  Output *output; // when writing
  bool out_of_memory;
} PngSession;

#define PNG_GUARD(session)                                                                         \
  do {                                                                                             \
    if (setjmp(png_jmpbuf((session)->png))) return FAILED;                                         \
  } while (0)

// For a session that is zero but for its input or its output. png_session_close must follow, even
// if this fails.
Status png_session_open(PngSession *session);
void png_session_close(PngSession *session);
