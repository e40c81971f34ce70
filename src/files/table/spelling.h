// How values are spelled in a table's cells, whatever the process's locale.
#pragma once

#include "base/dtype.h"

typedef enum {
  CELL_TEXT,
  CELL_MISSING,
  CELL_BOOL,
  CELL_INTEGER,
  CELL_UNSIGNED, // an integer that only uint64 holds; its value is its bits
  CELL_FLOAT,
  CELL_COMPLEX,
} CellKind;

// `decimal` is '.' or ','; the other one may then group thousands. `value` may be NULL.
CellKind cell_read(const char *cell, char decimal, Scalar *value);

// Whether it is a value under either decimal mark.
bool cell_is_value(const char *cell);

enum { SPELLING_BYTES = 64 };

// The shortest text that reads back as the same element.
void cell_spell(DType dtype, const void *element, char cell[SPELLING_BYTES]);

// Whether a spreadsheet would run this text as a formula, or we would read it as something else.
// Such text is written after an apostrophe.
bool cell_needs_guard(const char *text);
const char *cell_unguard(const char *cell);
