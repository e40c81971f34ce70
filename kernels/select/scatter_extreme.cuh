// Scattering by keeping the larger or the smaller value, for every real dtype. NaN wins.
#pragma once

#include "select/scatter_add.cuh"

namespace gpulua {

template <bool LARGER> struct KeepExtreme {
  // Most values lose once an element has seen a few, and cost only a read.
  template <typename T> __device__ static void write(T *target, T value) {
    update_atomically(target, [&](T held) {
      auto ours = widen(value), theirs = widen(held);
      bool wins = theirs == theirs && !(LARGER ? ours <= theirs : ours >= theirs);
      return wins ? value : held;
    });
  }
};

template <typename T, typename Position>
__global__ void __launch_bounds__(GATHER_THREADS) scatter_max(GatherParameters p) {
  Places places = find_places<Position>(p);
  write_places<KeepExtreme<true>, T>(p, places);
  report_bad_position(p, places);
}

template <typename T, typename Position>
__global__ void __launch_bounds__(GATHER_THREADS) scatter_min(GatherParameters p) {
  Places places = find_places<Position>(p);
  write_places<KeepExtreme<false>, T>(p, places);
  report_bad_position(p, places);
}

} // namespace gpulua
