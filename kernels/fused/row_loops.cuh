// The work of rows.cuh on a device with few threads: each takes whole rows, and passes over one
// once for each phase while it is in the cache.
#pragma once

#include "fused/results.cuh"
#include "fused/states.cuh"

namespace gpulua {

template <int PHASE>
void reduce_row(const Operands &operands, const Offsets &base, Index count, Row &row) {
  States<PHASE> states = no_states<PHASE>();
  for (Index i = 0; i < count; i += UNROLL) {
    Loaded<1> loaded[UNROLL];
    for (int k = 0; k < UNROLL; k++)
      loaded[k] = fetch<1>(operands, operands.locate<1>(i + k < count ? i + k : i, base));
    absorb<UNROLL, 1, true>(states, operands, loaded, 0, row, i, 1, count);
  }
  finish(states, operands, row);
  if constexpr (PHASE + 1 < PHASES) reduce_row<PHASE + 1>(operands, base, count, row);
}

__global__ __attribute__((flatten)) void row_loops(Operands operands, RowParameters parameters) {
  Index first = Index(blockIdx.x) * parameters.lanes, count = Index(parameters.count);
  for (Index number = first; number < parameters.rows && number - first < parameters.lanes;
       number++) {
    Offsets base = operands.locate<0>(number);
    Row row;
    reduce_row<0>(operands, base, count, row);
    for (Index i = 0; i < (PER_ROW ? 1 : count); i++)
      store(operands, fetch<1>(operands, operands.locate<1>(i, base)), row);
  }
}

} // namespace gpulua
