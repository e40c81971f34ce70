// Scattering by keeping the larger or the smaller value, for every real dtype. NaN wins.
#pragma once

#include "select/scatter_add.cuh"

namespace gpulua {

template <bool LARGER> struct KeepExtreme {
  template <typename T> __device__ static bool beats(T value, T held) {
    auto ours = widen(value), theirs = widen(held);
    return theirs == theirs && !(LARGER ? ours <= theirs : ours >= theirs);
  }

  // Most values lose once an element has seen a few. A cached read will do to tell, since what
  // loses to an earlier value loses to the present one.
  template <typename T> __device__ static void write(T *target, T value) {
    if (!beats(value, *target)) return;
    update_atomically(target, [&](T held) { return beats(value, held) ? value : held; });
  }
};

template <typename T, typename Position>
__global__ void __launch_bounds__(GATHER_THREADS) scatter_max(GatherParameters p) {
  await_last_kernel();
  Places places = find_places<Position>(p);
  write_places<KeepExtreme<true>, T>(p, places);
  report_bad_position(p, places);
}

template <typename T, typename Position>
__global__ void __launch_bounds__(GATHER_THREADS) scatter_min(GatherParameters p) {
  await_last_kernel();
  Places places = find_places<Position>(p);
  write_places<KeepExtreme<false>, T>(p, places);
  report_bad_position(p, places);
}

} // namespace gpulua
