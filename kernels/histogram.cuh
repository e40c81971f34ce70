// Counting values into equal bins. As in NumPy, the edges are rounded to the array's own float type
// and decide where a value belongs; the last bin includes both of its own.
#pragma once

#include "element.cuh"
#include "histogram_parameters.h"
#include "select/scatter_add.cuh"

namespace gpulua {

template <class T, bool = Traits<T>::is_float> struct EdgeType { typedef T Type; };
template <class T> struct EdgeType<T, false> { typedef double Type; };

template <class T> struct Bins {
  typedef typename EdgeType<T>::Type Edge;
  typedef typename Traits<Edge>::Wide Real;

  int count;
  double origin, step;
  Real low, high, scale, margin;

  explicit Bins(const HistogramParameters &p)
      : count(p.bins), origin(p.low), step(p.step), low(rounded(p.low)), high(rounded(p.high)),
        scale(p.scale), margin(p.margin) {}

  static Real rounded(double edge) { return widen(cast<Edge>(edge)); }
  Real start(int bin) const { return rounded(bin * step + origin); }

  // -1 for NaN and for a value outside the range.
  __forceinline__ int find(T element) const {
    Real value = Real(widen(element));
    if (!(value >= low && value <= high)) return -1;
    Real place = (value - low) * scale;
    int bin = place < Real(count) ? int(place) : count - 1;
    Real fraction = place - Real(bin);
    if (fraction > margin && fraction < 1 - margin) return bin;
    while (bin > 0 && value < start(bin)) bin--;
    while (bin < count - 1 && value >= start(bin + 1)) bin++;
    return bin;
  }
};

// What an element adds to its bin, and the types of a block's totals and of the result's.
template <class Weight> struct Weighing {
  typedef double Partial, Total;
  static double of(const HistogramParameters &p, int64 element) {
    return static_cast<const Weight *>(p.weights)[element];
  }
};
template <> struct Weighing<void> {
  typedef unsigned Partial;
  typedef uint64 Total;
  static unsigned of(const HistogramParameters &, int64) { return 1; }
};

template <class Weight>
__global__ void __launch_bounds__(HISTOGRAM_THREADS)
    histogram(Source source, HistogramParameters p) {
  await_last_kernel();
  typedef typename Weighing<Weight>::Partial Partial;
  typedef typename Weighing<Weight>::Total Total;
  constexpr int ROOM = HISTOGRAM_SHARED_BYTES / sizeof(Partial);
  __shared__ Partial block_counts[ROOM];
  Total *counts = static_cast<Total *>(p.counts);
  int shared_bins = p.bins <= ROOM ? p.bins : 0;
  for (int bin = threadIdx.x; bin < shared_bins; bin += blockDim.x) block_counts[bin] = 0;
  __syncthreads();

  Bins<Source::Value> bins(p);
  auto tally = [&](Source::Value value, int64 element) {
    Partial weight = Weighing<Weight>::of(p, element);
    int bin = bins.find(value);
    if (bin < 0) return;
    if (shared_bins)
      Accumulate::write(&block_counts[bin], weight);
    else
      Accumulate::write(&counts[bin], Total(weight));
  };

  int64 begin = blockIdx.x * p.share, end = p.size - begin < p.share ? p.size : begin + p.share;
  int64 next = begin + threadIdx.x * HISTOGRAM_RUN, stride = blockDim.x * HISTOGRAM_RUN;
  for (; next + stride + HISTOGRAM_RUN <= end; next += 2 * stride) {
    Source::Value first[HISTOGRAM_RUN], second[HISTOGRAM_RUN];
    source.load<HISTOGRAM_RUN>(Source::Index(next), first);
    source.load<HISTOGRAM_RUN>(Source::Index(next + stride), second);
#pragma unroll
    for (int i = 0; i < HISTOGRAM_RUN; i++) {
      tally(first[i], next + i);
      tally(second[i], next + stride + i);
    }
  }
  for (; next < end; next += stride)
#pragma unroll 1
    for (int64 i = next; i < next + HISTOGRAM_RUN && i < end; i++)
      tally(source.at(Source::Index(i)), i);

  __syncthreads();
  for (int bin = threadIdx.x; bin < shared_bins; bin += blockDim.x)
    if (block_counts[bin]) Accumulate::write(&counts[bin], Total(block_counts[bin]));
}

} // namespace gpulua
