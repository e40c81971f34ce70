// Tells a table's titles, header and units from its values. It passes over only what cannot be
// data; anything doubtful stays, and reading it fails with its line.
#pragma once

#include "files/table/table.h"

// The rows that a guess is made from.
enum { SAMPLE_LINES = 200 };

// Describes the columns, for which there must be room, and finds the first row of values.
Status table_find_heading(Table *table, const TableOptions *options, size_t *first);
bool table_is_all_text(const Table *table);

size_t row_count_values(const Cells *cells, const Row *row);
bool row_is_comment(const Cells *cells, const Row *row);
// Units under a header, such as "(kg)" or "-", or the dashes that underline it.
bool row_is_legend(const Cells *cells, const Row *row);
