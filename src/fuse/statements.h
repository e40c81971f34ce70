// Writes the statements that compute a program's values, for the macros of fuse/codegen.c.
#pragma once

#include "base/text.h"
#include "fuse/space.h"

// Statements are the bodies of macros, since each function adds to the time that a compile takes.
#define GOES_ON " \\\n"

// Input n is xn and step n is tn, each written when first needed.
typedef struct {
  Text *text;
  const Program *program;
  const LayoutClass *class;
  bool has_input[MOST_INPUTS], has_step[MOST_STEPS];
  bool reads[MOST_INPUTS];     // by any macro so far
  bool is_carried[MOST_STEPS]; // an earlier phase has left it in the Loaded
  bool is_packed;
} Writer;

static inline const char *type_name(int type) {
  return type == AS_OFFSET ? "Offset" : DTYPES[type].device_type;
}

static inline const char *wide_name(int dtype) {
  return type_name(dtype_is_half(dtype) ? FLOAT32 : dtype);
}

// Of an input or a step.
int type_of(const Program *program, Value value);

// Whether the step is written with an operator of C++, and so needs no header.
bool is_infix(const Step *step);

// Whether kernels/fused/halves.cuh has a quicker way to compute it.
bool has_form_for_halves(const Step *step);

// Forgets what has been written, as a new macro or block begins.
void start_scope(Writer *writer);

// Writes what the value takes, unless this scope has it.
void write_value(Writer *writer, Value value);

// Expressions, for values that have been written.
void write_use(Writer *writer, Use use);
void write_arguments(Writer *writer, const Use uses[], int count);

// Reads an input ahead, into a Loaded.
void write_fetched(Writer *writer, int index);
