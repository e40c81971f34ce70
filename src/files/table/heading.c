#include "files/table/heading.h"

#include <inttypes.h>
#include <string.h>

#include "files/table/spelling.h"

size_t row_count_values(const Cells *cells, const Row *row) {
  size_t count = 0;
  for (size_t place = 0; place < row->count; place++)
    count += cell_is_value(cell_at(cells, row, place));
  return count;
}

bool row_is_comment(const Cells *cells, const Row *row) {
  const char *cell = cell_at(cells, row, 0);
  return cell[0] == '#' && (cell[1] == ' ' || cell[1] == '#' || !cell[1]);
}

// A column holds text if most of its filled cells are not values, not counting the rows above the
// first with any value, which are titles and headers.
static void classify(Table *table) {
  const Cells *cells = &table->cells;
  size_t first = 0;
  while (first < cells->row_count && row_count_values(cells, &cells->rows[first]) == 0) first++;
  size_t step = (cells->row_count - first) / SAMPLE_LINES + 1;
  for (size_t place = 0; place < table->column_count; place++) {
    int64_t lead = first == cells->row_count; // of text over values
    for (size_t i = first; i < cells->row_count; i += step) {
      const char *cell = cell_at(cells, &cells->rows[i], place);
      if (row_is_comment(cells, &cells->rows[i]) || cell_read(cell, '.', NULL) == CELL_MISSING)
        continue;
      lead += cell_is_value(cell) ? -1 : 1;
    }
    table->columns[place] = (TableColumn){.place = place, .name = "", .is_text = lead > 0};
  }
}

bool table_is_all_text(const Table *table) {
  for (size_t place = 0; place < table->column_count; place++)
    if (!table->columns[place].is_text) return false;
  return true;
}

typedef struct {
  size_t values, texts, filled; // the first two in columns of values
} Contents;

static Contents contents_of(const Table *table, const Row *row) {
  Contents contents = {0};
  for (size_t place = 0; place < row->count; place++) {
    const char *cell = cell_at(&table->cells, row, place);
    contents.filled += *cell != '\0';
    if (table->columns[place].is_text || cell_read(cell, '.', NULL) == CELL_MISSING) continue;
    ++*(cell_is_value(cell) ? &contents.values : &contents.texts);
  }
  return contents;
}

static size_t first_row_of_values(const Table *table) {
  const Cells *cells = &table->cells;
  for (size_t i = 0; i < cells->row_count; i++) {
    const Row *row = &cells->rows[i];
    if (row_is_comment(cells, row)) continue;
    Contents contents = contents_of(table, row);
    if (contents.values == 0 || contents.texts > 0) continue;
    // Rows of missing values belong to the table too.
    for (; i > 0 && !row_is_comment(cells, row - 1) && row[-1].written == row->written;
         i--, row--) {
      contents = contents_of(table, row - 1);
      if (contents.texts > 0 || (i == 1 && contents.values == 0 && contents.filled == 1 &&
                                 cell_read(cell_at(cells, row - 1, 0), '.', NULL) == CELL_TEXT))
        break;
    }
    return i;
  }
  return table_is_all_text(table) && cells->row_count ? 1 : 0;
}

// A header names every column of values, or all but one that numbers the rows.
static bool is_header(const Table *table, const Row *row, const Row *below) {
  Contents contents = contents_of(table, row);
  size_t wanted = below ? contents_of(table, below).filled : 0;
  return contents.values == 0 &&
         contents.filled + (wanted > 2 || !*cell_at(&table->cells, row, 0)) >= wanted;
}

static void take_names(Table *table, const Row *header, const Row *below) {
  const Cells *cells = &table->cells;
  // NumPy writes a header as a comment.
  size_t shift = table->separator == ' ' && strcmp(cell_at(cells, header, 0), "#") == 0;
  // R writes no cell for the column that labels the rows.
  size_t unnamed = below && !row_is_comment(cells, header) && header->written + 1 == below->count;
  for (size_t place = unnamed; place < table->column_count; place++) {
    const char *name = cell_at(cells, header, place + shift - unnamed);
    if (place == 0 && row_is_comment(cells, header) && !shift) name += strspn(name, "# ");
    table->columns[place].name = cell_unguard(name);
  }
  table->has_header = true;
}

bool row_is_legend(const Cells *cells, const Row *row) {
  bool is_filled = false;
  for (size_t place = 0; place < row->count; place++) {
    const char *cell = cell_at(cells, row, place);
    bool bracketed = (*cell == '(' || *cell == '[') && !cell_is_value(cell) &&
                     cell[strspn(cell, "(0123456789.,)")]; // accountants write -5 as (5)
    if (!bracketed && cell[strspn(cell, "-=")]) return false;
    is_filled |= *cell != '\0';
  }
  return is_filled;
}

// Such as "61 kg", "<0.1" or a spreadsheet's "#DIV/0!". So is "about 61", unless it is alone in its
// row: then any title is as wide as a header, and "Sales 2024" under one is a name.
static bool is_spoiled_number(const char *cell, bool is_alone) {
  static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (*cell == '#' && strchr("!?", cell[strlen(cell) - 1])) return true;
  if (strncmp(cell, "\uff10", 3) >= 0 && strncmp(cell, "\uff19", 3) <= 0) return true; // full width
  size_t digit = strcspn(cell, "0123456789");
  return digit < strcspn(cell, LETTERS) || (!is_alone && cell[digit] && cell[digit - 1] == ' ');
}

// A first row whose numbers are all spoiled must not pass for the header, and that for a title.
static bool is_spoiled_under_header(const Table *table, const Row *row) {
  const Cells *cells = &table->cells;
  const Row *above = row - 1;
  if (above->line + 1 != row->line || above->written != row->written ||
      row_is_comment(cells, row) || row_is_legend(cells, row) || !is_header(table, above, row))
    return false;
  for (size_t place = 0; place < row->count; place++)
    if (!table->columns[place].is_text &&
        is_spoiled_number(cell_at(cells, row, place), row->written == 1))
      return true;
  return false;
}

static size_t pass_heading(Table *table, const TableOptions *options) {
  const Cells *cells = &table->cells;
  if (options->header == HEADER_ABSENT || cells->row_count == 0) return 0;
  size_t first = options->header == HEADER_PRESENT ? 1 : first_row_of_values(table);
  if (first == 0) return 0;
  while (first > 1 && is_spoiled_under_header(table, &cells->rows[first - 1])) first--;
  const Row *above = &cells->rows[first - 1];
  const Row *below = first < cells->row_count ? above + 1 : NULL;
  if (first > 1 && row_is_legend(cells, above)) above--;
  if (options->header == HEADER_PRESENT || is_header(table, above, below)) {
    take_names(table, above, below);
    return first;
  }
  // With no header to end the titles, a row that holds a value may be data with a slip in it.
  for (size_t i = 0; i < first; i++)
    if (!row_is_comment(cells, &cells->rows[i]) && contents_of(table, &cells->rows[i]).values)
      return i;
  return first;
}

// After a label or an empty corner come rising years, or the 0, 1, 2 that pandas writes.
static bool may_name_by_numbers(const Cells *cells, const Row *row) {
  size_t place = 0;
  while (place < row->count && !cell_is_value(cell_at(cells, row, place))) place++;
  if (place == 0 || row->count - place < 2) return false;
  bool counts = place == 1 && !*cell_at(cells, row, 0), are_years = true;
  for (int64_t before = 1899; place < row->count; place++) {
    Scalar value;
    if (cell_read(cell_at(cells, row, place), '.', &value) != CELL_INTEGER) return false;
    counts &= value.integer == (int64_t)place - 1;
    are_years &= value.integer > before && value.integer <= 2100;
    before = value.integer;
  }
  return counts || are_years;
}

Status table_find_heading(Table *table, const TableOptions *options, size_t *first) {
  const Cells *cells = &table->cells;
  classify(table);
  *first = pass_heading(table, options);
  if (table->has_header || options->header || *first + 1 >= cells->row_count) return OK;
  const Row *row = &cells->rows[*first];
  if (!may_name_by_numbers(cells, row) || may_name_by_numbers(cells, row + 1)) return OK;
  return fail("line %" PRId64 " may be a header whose names are numbers; give {lines = {%" PRId64
              "}, header = true}, or header = false",
              row->line, row->line);
}
