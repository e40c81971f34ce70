// Finds a table's separator, and the rows and columns that belong to it.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "files/table/heading.h"

// How well a separator fits: the most values that rows of one width hold between them. Cells of
// text count for little, so that they only decide a table with no values.
static uint64_t score(const Cells *cells, char separator) {
  enum { VALUE_WEIGHT = 1 << 20 };
  uint64_t weights[SAMPLE_LINES], best = 0;
  for (size_t i = 0; i < cells->row_count; i++)
    weights[i] = VALUE_WEIGHT * row_count_values(cells, &cells->rows[i]);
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
    if (!row_is_comment(cells, &cells->rows[i])) cells->rows[kept++] = cells->rows[i];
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
      return fail("line %" PRId64 " has %zu cell%s, and the table has %zu column%s; mend it, or "
                  "give {lines = {first, last}} or {separator = ...}",
                  row->line, row->written, row->written == 1 ? "" : "s", width,
                  width == 1 ? "" : "s");
  return OK;
}

static bool labels_totals(const char *label) {
  static const char *const WORDS[] = {"total", "totals", "grand total", "sum"};
  for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++) {
    size_t length = strlen(WORDS[i]);
    if (strncasecmp(label, WORDS[i], length) == 0 && !label[length + (label[length] == ':')])
      return true;
  }
  return false;
}

// Either would pass for data, and spoil every sum or mean of it.
static Status check_ends(const Table *table, const TableOptions *options) {
  const Cells *cells = &table->cells;
  if (cells->row_count < 2) return OK;
  const Row *last = &cells->rows[cells->row_count - 1];
  if (table->has_header && !options->header && !table_is_all_text(table) &&
      row_is_legend(cells, cells->rows))
    return fail("line %" PRId64
                " may give units or missing values; leave it out with {lines = {%" PRId64
                "}}, or keep it with {header = true}",
                cells->rows->line, cells->rows->line + 1);
  if (options->last_line || !table->columns[0].is_text || !labels_totals(cell_at(cells, last, 0)))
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

// A line of "" is a missing value in a table of one column, and a blank line in any other.
static void drop_lone_quotes(Cells *cells) {
  size_t kept = 0;
  for (const Row *row = cells->rows; row < cells->rows + cells->row_count; row++)
    if (row->written > 1 || *cell_at(cells, row, 0)) cells->rows[kept++] = *row;
  cells->row_count = kept;
}

static Status survey(Table *table, const TableOptions *options) {
  const Cells *cells = &table->cells;
  for (size_t i = 0; i < cells->row_count; i++)
    if (cells->rows[i].count > table->column_count) table->column_count = cells->rows[i].count;
  if (table->column_count > TABLE_COLUMN_LIMIT)
    return fail("it has %zu columns; the limit is %d", table->column_count, TABLE_COLUMN_LIMIT);
  table->columns = host_zalloc(table->column_count + 1, sizeof *table->columns);
  if (!table->columns) return fail_host_memory();
  if (table->column_count > 1) drop_lone_quotes(&table->cells);
  size_t first;
  TRY(table_find_heading(table, options, &first));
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
