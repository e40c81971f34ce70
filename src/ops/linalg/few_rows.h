// A few float32 rows times a large matrix, as in a network that takes a small batch. That only
// streams the matrix, but cuBLAS pads the rows to a tile and so runs at half the memory's speed.
#pragma once

#include "matmul_parameters.h"
#include "queue/builtin.h"

bool few_rows_serves(const Context *context, DType dtype, const MatmulParameters *product);
Status few_rows_run(Context *context, const MatmulParameters *product);
