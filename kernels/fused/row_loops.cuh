// The work of rows.cuh on a device with few threads: each takes whole rows, and passes over one
// once for each phase while it is in the cache.
#pragma once

#include "fused/chunks.cuh"
#include "fused/results.cuh"

namespace gpulua {

template <int PHASE>
void reduce_row(const Operands &operands, const Offsets &base, Index count, Row &row) {
  States<PHASE> states = no_states<PHASE>();
  absorb_span(states, operands, base, 0, count, row);
  GPULUA_FINISH();
  if constexpr (PHASE + 1 < PHASES) reduce_row<PHASE + 1>(operands, base, count, row);
}

static __global__ __attribute__((flatten)) void row_loops(Operands operands,
                                                          RowParameters parameters) {
  await_last_kernel();
  Index first = Index(blockIdx.x) * parameters.lanes, count = Index(parameters.count);
  for (Index number = first; number < parameters.rows && number - first < parameters.lanes;
       number++) {
    Offsets base = {};
    GPULUA_MOVE(base, 0, number);
    Row row;
    reduce_row<0>(operands, base, count, row);
    walk<1>(operands, base, 0, GPULUA_PER_ROW ? 1 : count,
            [&](const Loaded<1> &loaded, Offset) { GPULUA_STORE_ONE(loaded); });
  }
}

} // namespace gpulua
