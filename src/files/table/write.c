// Writes tables with a decimal point and line feeds, and quotes only the text that needs it.
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "files/blocks.h"
#include "files/output.h"
#include "files/table/spelling.h"
#include "files/table/table.h"

typedef struct {
  Output output;
  char separator;
  int64_t width, at;
  DType dtype;
} Writer;

static Status put(Writer *writer, const char *text) {
  return output_write(&writer->output, text, strlen(text));
}

static Status end_cell(Writer *writer) {
  writer->at = (writer->at + 1) % writer->width;
  return output_write(&writer->output, writer->at ? &writer->separator : "\n", 1);
}

// Any separator is quoted, so that no reader takes it for the table's. So is an empty first cell,
// or a row of empty ones would be a blank line.
static Status write_text(Writer *writer, const char *text) {
  bool quoted = strpbrk(text, "\",;|\t\r\n ") || (!*text && writer->at == 0);
  if (quoted) TRY(put(writer, "\""));
  if (cell_needs_guard(text)) TRY(put(writer, "'"));
  for (; *text; text++)
    TRY(*text == '"' ? put(writer, "\"\"") : output_write(&writer->output, text, 1));
  if (quoted) TRY(put(writer, "\""));
  return end_cell(writer);
}

static Status write_elements(void *user, void *elements, int64_t count) {
  Writer *writer = user;
  for (int64_t i = 0; i < count; i++) {
    char cell[SPELLING_BYTES];
    cell_spell(writer->dtype, (char *)elements + i * dtype_size(writer->dtype), cell);
    TRY(put(writer, cell));
    TRY(end_cell(writer));
  }
  return OK;
}

// Empty names alone would read back as a row of missing values.
static Status write_header(Writer *writer, const char *const names[]) {
  bool has_name = false;
  for (int64_t i = 0; names && i < writer->width; i++) has_name |= *names[i] != '\0';
  for (int64_t i = 0; has_name && i < writer->width; i++) TRY(write_text(writer, names[i]));
  return OK;
}

static Status write_array(Writer *writer, const Array *array, const char *const names[]) {
  const Shape *shape = &array->shape;
  if (shape->ndim == 0 || shape->ndim > 2 || (shape_size(shape) == 0 && !names)) {
    fputs("# shape", writer->output.file);
    for (int axis = 0; axis < shape->ndim; axis++)
      fprintf(writer->output.file, " %" PRId64, shape->lengths[axis]);
    TRY(put(writer, "\n"));
  }
  TRY(write_header(writer, names));
  return blocks_read(array, 0, write_elements, writer);
}

Status table_save_array(const char *path, char separator, const Array *array,
                        const char *const names[]) {
  TRY(array_check(array));
  const Shape *shape = &array->shape;
  Writer writer = {.separator = separator, .dtype = array->dtype};
  writer.width = shape->ndim < 2 ? 1 : shape->lengths[shape->ndim - 1];
  TRY(output_begin(&writer.output, path));
  return output_finish(&writer.output, write_array(&writer, array, names));
}

static Status write_next(Writer *writer, Blocks *blocks, int64_t row) {
  if (row == blocks->done) TRY(blocks_next(blocks));
  writer->dtype = blocks->array.dtype;
  int64_t index = row - (blocks->done - blocks->count);
  return write_elements(writer, (char *)blocks->elements + index * dtype_size(writer->dtype), 1);
}

static Status write_series(Writer *writer, const TableSeries series[], Blocks blocks[],
                           int64_t rows) {
  for (int64_t i = 0; i < writer->width; i++)
    if (series[i].array) TRY(blocks_open(&blocks[i], series[i].array, 0));
  for (int64_t row = 0; row < rows; row++)
    for (int64_t i = 0; i < writer->width; i++)
      TRY(series[i].array ? write_next(writer, &blocks[i], row)
                          : write_text(writer, series[i].texts[row]));
  return OK;
}

Status table_save_series(const char *path, char separator, const TableSeries series[],
                         const char *const names[], size_t count, int64_t rows) {
  Writer writer = {.separator = separator, .width = (int64_t)count};
  TRY(output_begin(&writer.output, path));
  Blocks *blocks = host_zalloc(count, sizeof *blocks);
  Status status = blocks ? write_header(&writer, names) : fail_host_memory();
  if (status == OK) status = write_series(&writer, series, blocks, rows);
  for (size_t i = 0; blocks && i < count; i++) blocks_close(&blocks[i]);
  host_free(blocks);
  return output_finish(&writer.output, status);
}
