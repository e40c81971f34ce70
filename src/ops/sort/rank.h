// Finding elements of a matrix's rows by their place in sort's order, without sorting the rows.
// It pays for few elements of long rows. Rows have from 1 to RANK_LONGEST_ROW elements.
#pragma once

#include "array/array.h"

enum { RANK_LONGEST_ROW = 1 << 30 };

// The first `count` of each row, in order, and their int64 positions from 1. Of equal elements
// the earlier comes first.
Status rank_first(const Array *matrix, int64_t count, bool descending, Array *values,
                  Array *positions);

// For each row of an int64 matrix of ranks, which count from 1 and are clipped to the row's length,
// the elements of that row of `matrix` that have them.
Status rank_find(const Array *matrix, const Array *ranks, Array *values);
