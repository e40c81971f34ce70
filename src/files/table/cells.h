// A table's text cut into rows of cells, by libcsv. Rows with nothing in them are left out,
// unless just one cell is quoted, which is how writers mark a row of empty cells as meant.
#pragma once

#include <stdint.h>

#include "base/text.h"

typedef struct {
  size_t first, count; // of its cells, less the empty ones at its end
  size_t written;      // the count with those
  int64_t line;        // where it starts, from 1
} Row;

// Start from {0}.
typedef struct {
  Text text; // every cell, each terminated
  size_t *starts, cell_count, cell_capacity;
  Row *rows;
  size_t row_count, row_capacity;
} Cells;

// Lines outside `first` to `last` are passed over. With ' ', any run of blanks is one separator.
typedef struct {
  const char *text;
  size_t length;
  int64_t first, last;
  char separator;
} CellSource;

// cells_free must follow, even if this fails. The rows before a failure are there.
Status cells_split(const CellSource *source, Cells *cells);
void cells_free(Cells *cells);

// "" past the row's end.
static inline const char *cell_at(const Cells *cells, const Row *row, size_t column) {
  return column < row->count ? cells->text.data + cells->starts[row->first + column] : "";
}
