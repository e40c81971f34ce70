// Stores an expression over lists, with a block for each tile.
#pragma once

#include "list/tile.cuh"

namespace gpulua {

struct Store {
  Output *output, *backup;

  template <int N> GPULUA_INLINE void operator()(unsigned i, Vector<Result, N> values) const {
    typedef Vector<Output, N> Outputs;
    Outputs results, *place = reinterpret_cast<Outputs *>(output + i);
    GPULUA_UNROLL
    for (int lane = 0; lane < N; lane++) results.lanes[lane] = cast<Output>(values.lanes[lane]);
    if (backup) *reinterpret_cast<Outputs *>(backup + i) = *place;
    *place = results;
  }
};

__global__ void __launch_bounds__(LIST_THREADS) list_map(ListParameters p, Operands operands) {
  await_last_kernel();
  ListTile tile = p.tiles[blockIdx.x];
  Store store = {static_cast<Output *>(p.outputs[tile.entry]) + tile.first,
                 p.backup ? static_cast<Output *>(p.backup) + tile.packed : nullptr};
  visit_tile(operands, tile, uint64(store.output) % (WIDTH * sizeof(Output)) == 0, store);
}

} // namespace gpulua
