// Running sums and products, fused with their operand. Results are the same from run to run.
#pragma once

#include "array/array.h"

typedef enum { SCAN_SUM, SCAN_PRODUCT } Scan;

// The result has the dtype of a sum. Half types accumulate in float. Elements are combined in
// groups, so a float product can overflow within a group where a serial one would not.
Status scan(const Array *array, Scan kind, int axis, Array *out);
