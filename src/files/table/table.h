// Tables of text: CSV, TSV and their relatives, as people and spreadsheets save them.
#pragma once

#include "array/array.h"
#include "files/input.h"
#include "files/table/cells.h"

enum { TABLE_COLUMN_LIMIT = 1 << 24 };

// ---- Finding the table in a file (survey.c)

// What is zero is found from the file.
typedef struct {
  char separator, decimal;
  enum { HEADER_UNKNOWN, HEADER_PRESENT, HEADER_ABSENT } header;
  int64_t first_line, last_line;
} TableOptions;

typedef struct {
  size_t place;     // among a row's cells
  const char *name; // "" without a header
  bool is_text;
} TableColumn;

// Start from {0}.
typedef struct {
  Cells cells; // only the rows of values remain
  TableColumn *columns;
  size_t column_count;
  char separator, decimal; // the mark is 0 until table_load needs it
  bool has_header, has_shape;
  Shape shape; // from a first line such as "# shape 2 3 4"
} Table;

// table_close must follow, even if this fails.
Status table_open(Table *table, Input *input, const TableOptions *given);
// May be repeated.
void table_close(Table *table);

// By its name, in any letter case.
Status table_find(const Table *table, const char *name, size_t *column);

// ---- Its values (read.c)

// Settles the decimal mark by these columns.
Status table_find_decimal(Table *table, const size_t columns[], size_t count);

// A matrix of these columns, or a vector of one. DTYPE_COUNT asks for bool, int64, float64 or
// complex128: the first that holds them all.
Status table_load(const Table *table, const size_t columns[], size_t count, DType dtype,
                  Context *context, Array *out);

const char *table_text(const Table *table, size_t row, size_t column);

// ---- Writing (write.c)

typedef struct {
  const Array *array;       // a vector,
  const char *const *texts; // or else these
} TableSeries;

// `names` may be NULL, or has one for each column.
Status table_save_array(const char *path, char separator, const Array *array,
                        const char *const names[]);
Status table_save_series(const char *path, char separator, const TableSeries series[],
                         const char *const names[], size_t count, int64_t rows);
