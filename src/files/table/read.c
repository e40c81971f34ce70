// Turns a table's cells into elements. Every cell is checked before the array is allocated.
#include <inttypes.h>
#include <string.h>

#include "files/blocks.h"
#include "files/table/spelling.h"
#include "files/table/table.h"

// Walks some columns row by row.
typedef struct {
  const Table *table;
  const size_t *columns;
  size_t count, row, at;
  DType dtype;
} Walk;

static bool has_more(const Walk *walk) {
  return walk->count && walk->row < walk->table->cells.row_count;
}

static void advance(Walk *walk) {
  if (++walk->at == walk->count) walk->at = 0, walk->row++;
}

static const char *cell_of(const Walk *walk) {
  const Table *table = walk->table;
  return cell_at(&table->cells, &table->cells.rows[walk->row],
                 table->columns[walk->columns[walk->at]].place);
}

static Status blame(const Walk *walk, const char *problem) {
  const Table *table = walk->table;
  size_t column = walk->columns[walk->at];
  const char *name = table->columns[column].name;
  return fail("line %" PRId64 ", column %zu%s%.60s%s holds '%.60s': %s",
              table->cells.rows[walk->row].line, column + 1, *name ? " ('" : "", name,
              *name ? "')" : "", cell_of(walk), problem);
}

// One cell that only one mark explains decides. Without it, "1.234" is taken as everyone writes it
// but those whose separator is the semicolon, and "1,234" is anyone's guess.
Status table_find_decimal(Table *table, const size_t columns[], size_t count) {
  Walk doubt = {0};
  for (Walk walk = {table, columns, count, 0, 0, 0}; !table->decimal && has_more(&walk);
       advance(&walk)) {
    const char *cell = cell_of(&walk);
    if (table->columns[columns[walk.at]].is_text || !strpbrk(cell, ".,")) continue;
    bool point = cell_read(cell, '.', NULL) != CELL_TEXT,
         comma = cell_read(cell, ',', NULL) != CELL_TEXT;
    if (point != comma)
      table->decimal = point ? '.' : ',';
    else if (point && !doubt.table && (table->separator == ';' || strchr(cell, ',')))
      doubt = walk;
  }
  if (table->decimal) return OK;
  if (doubt.table)
    return blame(&doubt, "its mark may be decimal or group thousands; give {decimal = \".\"} or "
                         "{decimal = \",\"}");
  table->decimal = '.';
  return OK;
}

static Status refuse_text(const Walk *walk) {
  if (cell_is_value(cell_of(walk)))
    return blame(walk, walk->table->decimal == '.'
                           ? "the other numbers have a decimal point; mend it"
                           : "the other numbers have a decimal comma; mend it");
  if (walk->table->columns[walk->columns[walk->at]].is_text)
    return blame(walk, "that is text; choose numbers with {columns = {...}}, or take each column "
                       "by itself with {named = true}");
  return blame(walk, "that is not a number; mend it, or give {lines = {first, last}} or "
                     "{header = true}");
}

static Status read_element(const Walk *walk, void *element) {
  Scalar value;
  CellKind kind = cell_read(cell_of(walk), walk->table->decimal, &value);
  if (kind == CELL_TEXT) return refuse_text(walk);
  if (kind == CELL_MISSING && (walk->dtype == BOOL || dtype_is_integer(walk->dtype)))
    return blame(walk, "a missing value becomes NaN, so it needs a float dtype");
  if (kind == CELL_UNSIGNED && walk->dtype != UINT64)
    value = scalar_float((double)(uint64_t)value.integer);
  if (kind == CELL_INTEGER && walk->dtype == UINT64 && value.integer < 0)
    value = scalar_float((double)value.integer);
  return scalar_store(value, walk->dtype, element) == OK ? OK : blame(walk, failure_message());
}

static Status check_cells(Walk walk) {
  for (Element element; has_more(&walk); advance(&walk)) TRY(read_element(&walk, &element));
  return OK;
}

static Status find_dtype(Walk walk, DType *dtype) {
  bool seen[CELL_COMPLEX + 1] = {0}, negative = false;
  for (Scalar value; has_more(&walk); advance(&walk)) {
    CellKind kind = cell_read(cell_of(&walk), walk.table->decimal, &value);
    if (kind == CELL_TEXT) return refuse_text(&walk);
    seen[kind] = true;
    negative |= kind == CELL_INTEGER && value.integer < 0;
  }
  bool fractional = seen[CELL_FLOAT] || seen[CELL_MISSING] || (seen[CELL_UNSIGNED] && negative);
  *dtype = seen[CELL_COMPLEX]    ? COMPLEX128
           : fractional          ? FLOAT64
           : seen[CELL_UNSIGNED] ? UINT64
           : seen[CELL_INTEGER]  ? INT64
           : seen[CELL_BOOL]     ? BOOL
                                 : FLOAT64;
  return OK;
}

static Status fill_block(void *user, void *elements, int64_t count) {
  Walk *walk = user;
  for (int64_t i = 0; i < count; i++, advance(walk))
    TRY(read_element(walk, (char *)elements + i * dtype_size(walk->dtype)));
  return OK;
}

Status table_load(const Table *table, const size_t columns[], size_t count, DType dtype,
                  Context *context, Array *out) {
  Walk walk = {table, columns, count, .dtype = dtype};
  TRY(dtype == DTYPE_COUNT ? find_dtype(walk, &walk.dtype) : check_cells(walk));
  Shape shape = {count == 1 ? 1 : 2, {(int64_t)table->cells.row_count, (int64_t)count}};
  if (table->has_shape && count == table->column_count) {
    if (shape_size(&table->shape) != shape_size(&shape))
      return fail("line 1 gives the shape %s, and %" PRId64 " values follow; remove that line",
                  shape_text(&table->shape).text, shape_size(&shape));
    shape = table->shape;
  }
  TRY(array_create(context, walk.dtype, &shape, out));
  Status status = blocks_write(out, 0, fill_block, &walk);
  if (status != OK) array_release(out);
  return status;
}

const char *table_text(const Table *table, size_t row, size_t column) {
  return cell_unguard(cell_of(&(Walk){table, &column, 1, .row = row}));
}
