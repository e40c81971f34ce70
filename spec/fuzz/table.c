// Fuzzes tables of text: finding the table, and reading each of its columns.
#include "files/table/table.h"

#include "harness.h"
#include "loading.h"

bool fuzz_target(const char *bytes, size_t length) {
  Input input = input_of_bytes(bytes, length);
  Table table = {0};
  bool sound = table_open(&table, &input, &(TableOptions){0}) == OK;
  for (size_t column = 0; sound && column < table.column_count; column++) {
    const Loaded *loaded = loading_start(sizeof(Element) * length);
    if (table.columns[column].is_text) {
      for (size_t row = 0; row < table.cells.row_count; row++)
        REQUIRE(table_text(&table, row, column));
    } else if (table_find_decimal(&table, &column, 1) == OK &&
               table_load(&table, &column, 1, DTYPE_COUNT, NULL, &(Array){0}) == OK) {
      REQUIRE((size_t)shape_size(&loaded->shape) == table.cells.row_count);
    }
  }
  table_close(&table);
  return sound;
}
