// Lays out and launches a program whose reductions feed further work on the same rows.
#pragma once

#include "fuse/program.h"

static inline bool needs_rows(const Program *program) {
  return program->phases > 1 || (program->phases && !program->per_row);
}

// Why the row kernel would serve the program badly, in words that follow "because"; else NULL.
const char *rows_refusal(const Program *program);

// It has all its addresses.
Status rows_launch(const Program *program);

// Whether an input changes both from row to row and along them.
bool input_streams(const Program *program, int input);

// Whether a large program has several reductions, over inputs that lie some along the rows and some
// across them.
bool reductions_disagree(const Program *program);
