// Finds a table's separator, its columns, its header and the titles above that. It passes over only
// what cannot be data; anything doubtful stays, and reading it fails with its line.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "files/table/spelling.h"
#include "files/table/table.h"

enum { SAMPLE_LINES = 200 };

static size_t count_values(const Cells *cells, const Row *row) {
  size_t count = 0;
  for (size_t place = 0; place < row->count; place++)
    count += cell_is_value(cell_at(cells, row, place));
  return count;
}

// How well a separator fits: the most values that rows of one width hold between them. Cells of
// text count for little, so that they only decide a table with no values.
static uint64_t score(const Cells *cells, char separator) {
  enum { VALUE_WEIGHT = 1 << 20 };
  uint64_t weights[SAMPLE_LINES], best = 0;
  for (size_t i = 0; i < cells->row_count; i++)
    weights[i] = VALUE_WEIGHT * count_values(cells, &cells->rows[i]);
  for (size_t i = 0; i < cells->row_count; i++) {
    uint64_t total = 0, rows = 0;
    for (size_t k = 0; k < cells->row_count; k++)
      if (cells->rows[k].written == cells->rows[i].written) total += weights[k], rows++;
    if (total == 0 && separator != ' ' && cells->rows[i].written > 1) total = rows;
    if (total > best) best = total;
  }
  return best;
}

// The earlier one wins a tie: "1,5;2,5" holds two values either way.
static Status find_separator(CellSource *source) {
  CellSource sample = *source;
  if (sample.last - sample.first >= SAMPLE_LINES) sample.last = sample.first + SAMPLE_LINES - 1;
  uint64_t best = 0;
  source->separator = '\t';
  for (const char *separator = "\t;|, "; *separator; separator++) {
    Cells cells = {0};
    sample.separator = *separator;
    // The sample may end inside a quote.
    bool fits = cells_split(&sample, &cells) == OK || !strstr(failure_message(), NO_HOST_MEMORY);
    uint64_t found = score(&cells, *separator);
    cells_free(&cells);
    if (!fits) return FAILED;
    if (found > best) best = found, source->separator = *separator;
  }
  return OK;
}

static Status read_shape(Table *table, const char *at) {
  for (char *end; *at == ' ' && at[1] >= '0' && at[1] <= '9'; at = end) {
    if (table->shape.ndim == MAX_AXES) return fail("line 1 gives more than %d axes", MAX_AXES);
    table->shape.lengths[table->shape.ndim++] = strtoll(at, &end, 10);
  }
  table->has_shape = *at == '\n' || *at == '\r';
  return shape_check(&table->shape);
}

static Status split(Table *table, const char *text, size_t length, const TableOptions *options) {
  if (memchr(text, 0, length))
    return fail("it has a zero byte, so it is not UTF-8 text; save it as \"CSV UTF-8\", and not "
                "as UTF-16 or a workbook");
  if (strncmp(text, "\ufeff", 3) == 0) text += 3, length -= 3;
  CellSource source = {text, length, options->first_line ? options->first_line : 1,
                       options->last_line ? options->last_line : INT64_MAX, options->separator};
  if (source.first == 1 && strncmp(text, "# shape", 7) == 0) TRY(read_shape(table, text + 7));
  bool names_separator = strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr("\r\n", text[5]);
  if (names_separator && !source.separator) source.separator = text[4];
  if (source.first == 1 && (names_separator || table->has_shape)) source.first = 2;
  if (!source.separator) TRY(find_separator(&source));
  table->separator = source.separator;
  return cells_split(&source, &table->cells);
}

static bool is_comment(const Cells *cells, const Row *row) {
  const char *cell = cell_at(cells, row, 0);
  return cell[0] == '#' && (cell[1] == ' ' || cell[1] == '#' || !cell[1]);
}

// A column holds text if most of its filled cells are not values, not counting the rows above the
// first with any value, which are titles and headers.
static void classify(Table *table) {
  const Cells *cells = &table->cells;
  size_t first = 0;
  while (first < cells->row_count && count_values(cells, &cells->rows[first]) == 0) first++;
  size_t step = (cells->row_count - first) / SAMPLE_LINES + 1;
  for (size_t place = 0; place < table->column_count; place++) {
    int64_t lead = first == cells->row_count; // of text over values
    for (size_t i = first; i < cells->row_count; i += step) {
      const char *cell = cell_at(cells, &cells->rows[i], place);
      if (is_comment(cells, &cells->rows[i]) || cell_read(cell, '.', NULL) == CELL_MISSING)
        continue;
      lead += cell_is_value(cell) ? -1 : 1;
    }
    table->columns[place] = (TableColumn){.place = place, .name = "", .is_text = lead > 0};
  }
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
    if (is_comment(cells, row)) continue;
    Contents contents = contents_of(table, row);
    if (contents.values == 0 || contents.texts > 0) continue;
    // Rows of missing values belong to the table too.
    for (; i > 0 && !is_comment(cells, row - 1) && row[-1].written == row->written; i--, row--) {
      contents = contents_of(table, row - 1);
      if (contents.texts > 0 || (i == 1 && contents.values == 0 && contents.filled == 1 &&
                                 cell_read(cell_at(cells, row - 1, 0), '.', NULL) == CELL_TEXT))
        break;
    }
    return i;
  }
  bool all_text = true;
  for (size_t place = 0; place < table->column_count; place++)
    all_text &= table->columns[place].is_text;
  return all_text && cells->row_count ? 1 : 0;
}

// A header names every column of values, or all but one that numbers the rows.
static bool is_header(const Table *table, const Row *row, const Row *below) {
  Contents contents = contents_of(table, row);
  size_t wanted = below ? contents_of(table, below).filled : 0;
  return contents.values == 0 &&
         contents.filled + (wanted > 2 || !*cell_at(&table->cells, row, 0)) >= wanted;
}

static void take_names(Table *table, const Row *header) {
  const Cells *cells = &table->cells;
  // NumPy writes a header as a comment.
  size_t shift = table->separator == ' ' && strcmp(cell_at(cells, header, 0), "#") == 0;
  for (size_t place = 0; place < table->column_count; place++) {
    const char *name = cell_at(cells, header, place + shift);
    if (place == 0 && is_comment(cells, header) && !shift) name += strspn(name, "# ");
    table->columns[place].name = cell_unguard(name);
  }
  table->has_header = true;
}

// Units under a header, such as "(kg)" or "-", or the dashes that underline it.
static bool is_legend(const Cells *cells, const Row *row) {
  for (size_t place = 0; place < row->count; place++) {
    const char *cell = cell_at(cells, row, place);
    bool bracketed = (*cell == '(' || *cell == '[') && !cell_is_value(cell);
    if (!bracketed && cell[strspn(cell, "-=")]) return false;
  }
  return true;
}

static size_t pass_heading(Table *table, const TableOptions *options) {
  const Cells *cells = &table->cells;
  if (options->header == HEADER_ABSENT || cells->row_count == 0) return 0;
  size_t first = options->header == HEADER_PRESENT ? 1 : first_row_of_values(table);
  if (first == 0) return 0;
  const Row *above = &cells->rows[first - 1];
  const Row *below = first < cells->row_count ? above + 1 : NULL;
  if (first > 1 && is_legend(cells, above)) above--;
  if (options->header == HEADER_PRESENT || is_header(table, above, below)) {
    take_names(table, above);
    return first;
  }
  // With no header to end the titles, a row that holds a value may be data with a slip in it.
  for (size_t i = 0; i < first; i++)
    if (!is_comment(cells, &cells->rows[i]) && contents_of(table, &cells->rows[i]).values) return i;
  return first;
}

// "value\n1,5\n2,25" is one column or two.
static Status check_commas(const Table *table, size_t first, const TableOptions *options) {
  const Cells *cells = &table->cells;
  if (options->separator || table->separator != ',' || table->has_header || first == 0) return OK;
  for (size_t i = first; i < cells->row_count; i++) {
    const char *fraction = cell_at(cells, &cells->rows[i], 1);
    if (cells->rows[i].written > 2 || fraction[strspn(fraction, "0123456789")] ||
        strchr(cell_at(cells, &cells->rows[i], 0), '.'))
      return OK;
  }
  return fail("from line %" PRId64 ", a comma may part two columns or be a decimal mark; give "
              "{separator = \",\"} or {decimal = \",\"}",
              cells->rows[first < cells->row_count ? first : 0].line);
}

static Status keep_rows(Table *table, size_t first) {
  Cells *cells = &table->cells;
  size_t kept = 0, width = 0;
  for (size_t i = first; i < cells->row_count; i++)
    if (!is_comment(cells, &cells->rows[i])) cells->rows[kept++] = cells->rows[i];
  cells->row_count = kept;
  for (size_t place = 0; place < table->column_count; place++)
    if (*table->columns[place].name) width = place + 1;
  if (kept && cells->rows[0].count > width) width = cells->rows[0].count;
  size_t room = kept && cells->rows[0].written > width ? cells->rows[0].written : width;
  for (size_t i = 0; i < kept; i++)
    if (cells->rows[i].count > width && cells->rows[i].count <= room) width = cells->rows[i].count;
  table->column_count = width;
  for (const Row *row = cells->rows; kept && row < cells->rows + kept; row++)
    if (row->written < width || row->count > width)
      return fail("line %" PRId64 " has %zu cells, and the table has %zu columns; mend it, or "
                  "give {lines = {first, last}} or {separator = ...}",
                  row->line, row->written, width);
  return OK;
}

// Either would pass for data, and spoil every sum or mean of it.
static Status check_ends(const Table *table, const TableOptions *options) {
  const Cells *cells = &table->cells;
  if (cells->row_count < 2) return OK;
  const Row *last = &cells->rows[cells->row_count - 1];
  if (table->has_header && !options->header && is_legend(cells, cells->rows))
    return fail("line %" PRId64
                " may give units or missing values; leave it out with {lines = {%" PRId64
                "}}, or keep it with {header = true}",
                cells->rows->line, cells->rows->line + 1);
  const char *label = cell_at(cells, last, 0);
  if (options->last_line || !table->columns[0].is_text ||
      (strcasecmp(label, "total") != 0 && strcasecmp(label, "grand total") != 0 &&
       strcasecmp(label, "sum") != 0))
    return OK;
  return fail("line %" PRId64 " looks like a row of totals; leave it out with {lines = {1, %" PRId64
              "}}, or keep it with {lines = {1, %" PRId64 "}}",
              last->line, last->line - 1, last->line);
}

// Spreadsheets leave empty columns around a table, and some programs end each row with a separator.
static void keep_columns(Table *table) {
  const Cells *cells = &table->cells;
  size_t kept = 0;
  for (size_t place = 0; place < table->column_count; place++) {
    bool used = *table->columns[place].name;
    for (size_t i = 0; !used && i < cells->row_count; i++)
      used = *cell_at(cells, &cells->rows[i], place);
    if (used) table->columns[kept++] = table->columns[place];
  }
  table->column_count = kept;
}

static Status survey(Table *table, const TableOptions *options) {
  const Cells *cells = &table->cells;
  for (size_t i = 0; i < cells->row_count; i++)
    if (cells->rows[i].count > table->column_count) table->column_count = cells->rows[i].count;
  if (table->column_count > TABLE_COLUMN_LIMIT)
    return fail("it has %zu columns; the limit is %d", table->column_count, TABLE_COLUMN_LIMIT);
  table->columns = host_zalloc(table->column_count + 1, sizeof *table->columns);
  if (!table->columns) return fail_host_memory();
  classify(table);
  size_t first = pass_heading(table, options);
  TRY(check_commas(table, first, options));
  TRY(keep_rows(table, first));
  TRY(check_ends(table, options));
  keep_columns(table);
  if (table->column_count || table->has_shape) return OK;
  return fail("it holds no table; check that it was saved whole");
}

Status table_open(Table *table, Input *input, const TableOptions *given) {
  table_close(table);
  TableOptions options = *given;
  table->decimal = options.decimal;
  char *text;
  TRY(input_read_all(input, &text));
  Status status = split(table, text, input->size, &options);
  if (status == OK && !options.separator && table->separator == ',' && options.decimal == ',' &&
      !strchr(text, '"')) {
    cells_free(&table->cells);
    options.separator = ' ';
    status = split(table, text, input->size, &options);
  }
  host_free(text);
  return status == OK ? survey(table, &options) : status;
}

void table_close(Table *table) {
  cells_free(&table->cells);
  host_free(table->columns);
  *table = (Table){0};
}

Status table_find(const Table *table, const char *name, size_t *column) {
  int (*const comparisons[])(const char *, const char *) = {strcmp, strcasecmp};
  for (int i = 0; i < 2; i++) {
    size_t found = 0;
    for (size_t at = 0; at < table->column_count; at++)
      if (comparisons[i](table->columns[at].name, name) == 0) *column = at, found++;
    if (found == 1) return OK;
    if (found) return fail("%zu columns are named '%.80s'; choose by position", found, name);
  }
  if (!table->has_header)
    return fail("it has no header to find '%.80s' in; choose by position", name);
  Text names = {0};
  for (size_t at = 0; at < table->column_count && at < 20; at++)
    text_format(&names, "%s'%.40s'", at ? ", " : "", table->columns[at].name);
  set_failure("it has no column '%.80s'; use %s%s", name, text_string(&names),
              table->column_count > 20 ? ", ..." : "");
  text_free(&names);
  return FAILED;
}
