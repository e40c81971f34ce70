// A product of halves and the elementwise work on it, as one kernel of our own. A library's
// epilogue would take only a few operations, and would not round after each.
#pragma once

#include "fuse/program.h"
#include "matmul_parameters.h"

// Whether the kernel takes these operands, and with the least of programs would beat a library and
// a second kernel.
bool fused_product_serves(const Context *context, const MatmulParameters *plan);

// The same for that program. `work` is its cost for each element; see fuse/cost.h.
bool fused_product_hosts(const MatmulParameters *plan, const Program *program, double work);

// The program has all its addresses, and the product is its hosted input.
Status fused_product_run(const MatmulParameters *plan, const Program *program);
