// A radix sort puts NaNs at both ends of a row, in the order of their bits. Two launches move them
// all to the end, in their first order. Both return at once if neither end is NaN, which is far
// cheaper than a pass over the keys beforehand.
#pragma once

#include "element.cuh"
#include "select/block_scan.cuh"
#include "sort/parameters.h"

namespace gpulua {

template <class T> struct NanRepair {
  const T *original;
  T *sorted, *spare;
  RepairState *state;
  int64 count, begin, end; // of the row, and of this block's share

  static bool is_nan(T x) { return x != x; }

  static bool has_sign(T x) {
    if constexpr (sizeof(T) == 4)
      return bit_cast<int>(x) < 0;
    else
      return bit_cast<int64>(x) < 0;
  }

  static BlockCount tally(unsigned own) {
    __syncthreads();
    return count_across_block(own);
  }

  void set_aside() const {
    bool needed = is_nan(sorted[0]) || is_nan(sorted[count - 1]);
    if (blockIdx.x == 0 && threadIdx.x == 0) state->needed = needed;
    if (!needed) return;
    unsigned nans = 0, negative_nans = 0;
    for (int64 i = begin + threadIdx.x; i < end; i += REPAIR_THREADS) {
      T x = original[i];
      spare[i] = sorted[i];
      nans += is_nan(x);
      negative_nans += is_nan(x) && has_sign(x);
    }
    nans = tally(nans).total;
    negative_nans = tally(negative_nans).total;
    if (threadIdx.x != 0) return;
    state->nans[blockIdx.x] = nans;
    state->negative_nans[blockIdx.x] = negative_nans;
  }

  void put_back() const {
    if (!state->needed) return;
    unsigned nans = state->nans[threadIdx.x];
    int64 numbers = count - tally(nans).total;
    int64 next_nan = numbers + tally(threadIdx.x < blockIdx.x ? nans : 0).total;
    const T *first_number = spare + tally(state->negative_nans[threadIdx.x]).total;
    for (int64 i = begin + threadIdx.x; i < end && i < numbers; i += REPAIR_THREADS)
      sorted[i] = first_number[i];

    for (int64 i = begin + threadIdx.x, stop = next_nan + state->nans[blockIdx.x]; next_nan < stop;
         i += REPAIR_THREADS) {
      T x = i < end ? original[i] : 0;
      BlockCount found = tally(is_nan(x));
      if (is_nan(x)) sorted[next_nan + found.before] = x;
      next_nan += found.total;
    }
  }
};

template <class T>
__global__ void __launch_bounds__(REPAIR_THREADS) repair_nans(RepairParameters p) {
  await_last_kernel();
  NanRepair<T> repair = {static_cast<const T *>(p.original),
                         static_cast<T *>(p.sorted),
                         static_cast<T *>(p.spare),
                         p.state,
                         p.count,
                         p.count * blockIdx.x / REPAIR_THREADS,
                         p.count * (blockIdx.x + 1) / REPAIR_THREADS};
  if (p.is_second_launch)
    repair.put_back();
  else
    repair.set_aside();
}

} // namespace gpulua
