// Guesses the names in kernel source that a compiler cannot list for us: kernels and their
// parameters, variables, and fields. It evaluates no #if, so any guess may be wrong; the compiler
// has the last word. It accepts any bytes.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "compile/macros.h"

typedef struct {
  enum { DECLARES_KERNEL, DECLARES_TEMPLATE, DECLARES_VARIABLE } kind;
  char *name;       // with its namespaces
  char *parameters; // each name, or nothing where there is none, and then a comma
  char *overload;   // of a kernel with a body: its name and types, "scale(float*,int)"
  int parameter_count;
  int file, first_line, last_line; // last_line is 0 where there is no body
} Declaration;

// Start from {0}.
typedef struct {
  Declaration *declarations;
  size_t count, capacity;
  Text fields; // identifiers that may name a field, each followed by a space
  size_t field_count;
  Map known_fields;
  Macros macros;
  bool has_kernels;   // even if a macro hides their names
  bool hides_members; // some struct may have private or protected ones
} Scan;

// Call this on every file before scan_source on any.
Status scan_macros(Scan *scan, const char *text, size_t length);

// Adds what it finds to `scan`. `file` is only recorded.
Status scan_source(Scan *scan, const char *text, size_t length, int file);
void scan_free(Scan *scan);
