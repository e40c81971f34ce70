#include "files/table/cells.h"

#include <csv.h>
#include <inttypes.h>

#include "base/memory.h"

typedef struct {
  Cells *cells;
  Row row;
  size_t quoted_blanks; // in this row
  bool at_blanks, out_of_memory;
} Splitter;

static void add_cell(void *bytes, size_t length, void *user) {
  Splitter *splitter = user;
  Cells *cells = splitter->cells;
  if (length == 0 && splitter->at_blanks) return;
  if (!host_reserve(&cells->starts, &cells->cell_capacity, cells->cell_count + 1, sizeof(size_t))) {
    splitter->out_of_memory = true;
    return;
  }
  cells->starts[cells->cell_count++] = cells->text.length;
  if (length) text_append(&cells->text, bytes, length);
  text_append(&cells->text, "", 1);
  splitter->row.written++;
  if (length) splitter->row.count = splitter->row.written;
  splitter->quoted_blanks += bytes && length == 0;
}

static void end_row(int ending, void *user) {
  (void)ending;
  Splitter *splitter = user;
  Cells *cells = splitter->cells;
  if (splitter->row.count == 0 && splitter->quoted_blanks == 1) splitter->row.count = 1;
  splitter->quoted_blanks = 0;
  if (!host_reserve(&cells->rows, &cells->row_capacity, cells->row_count + 1, sizeof(Row)))
    splitter->out_of_memory = true;
  else if (splitter->row.count && !cells->text.failed)
    cells->rows[cells->row_count++] = splitter->row;
  splitter->row = (Row){.first = cells->cell_count};
}

// With its ending: a line feed, a carriage return, or both.
static size_t line_length(const char *line, const char *end) {
  const char *at = line;
  while (at < end && *at != '\n' && *at != '\r') at++;
  if (end - at >= 2 && at[0] == '\r' && at[1] == '\n') at++;
  return (size_t)(at - line) + (at < end);
}

// libcsv does not count lines, so it gets them one at a time.
static Status feed(struct csv_parser *parser, const CellSource *source, Splitter *splitter) {
  const char *at = source->text, *end = at + source->length;
  for (int64_t line = 1; at < end && line <= source->last; line++) {
    size_t length = line_length(at, end);
    if (!splitter->row.line) splitter->row.line = line;
    if (line < source->first)
      splitter->row.line = 0;
    else if (csv_parse(parser, at, length, add_cell, end_row, splitter) != length)
      return fail_host_memory();
    at += length;
  }
  int64_t line = splitter->row.line;
  csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
  bool closed = csv_fini(parser, add_cell, end_row, splitter) == 0;
  // Lost cells come first, since a sample of the lines is forgiven its open quote.
  if (splitter->out_of_memory) return fail_host_memory();
  TRY(text_status(&splitter->cells->text));
  if (closed) return OK;
  return fail("line %" PRId64 " opens a quote that is never closed; close it, or remove it", line);
}

Status cells_split(const CellSource *source, Cells *cells) {
  enum { CELL_GROWTH = 1 << 20 }; // libcsv grows a cell by this much at a time
  struct csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
  csv_set_delim(&parser, (unsigned char)source->separator);
  csv_set_realloc_func(&parser, host_resize);
  csv_set_free_func(&parser, host_free);
  csv_set_blk_size(&parser, CELL_GROWTH);
  Splitter splitter = {.cells = cells, .at_blanks = source->separator == ' '};
  Status status = feed(&parser, source, &splitter);
  csv_free(&parser);
  if (cells->text.failed) cells->row_count = 0;
  return status;
}

void cells_free(Cells *cells) {
  text_free(&cells->text);
  host_free(cells->starts);
  host_free(cells->rows);
  *cells = (Cells){0};
}
