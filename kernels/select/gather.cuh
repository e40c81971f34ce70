// Reading and writing at positions that an array holds. Each thread takes a batch of elements, and
// starts all of the batch's loads before it uses any.
#pragma once

#include "element.cuh"
#include "fault.cuh"
#include "select/walk.cuh"

namespace gpulua {

struct Places {
  WalkOffsets offsets[GATHER_BATCH];
  bool present[GATHER_BATCH]; // not past the last element
  bool inside[GATHER_BATCH];  // that, and at a good position
  int bad_axis = -1;
  long long bad_position = 0;
};

template <typename Position>
__device__ __forceinline__ void follow_coordinate(const GatherParameters &p, int axis,
                                                  Places &places) {
  const char *coordinates = p.positions + axis * p.position_gap;
  Position given[GATHER_BATCH];
  for (int i = 0; i < GATHER_BATCH; i++)
    given[i] = *(const Position *)(coordinates + places.offsets[i].positions);

  long long length = p.axes[axis].length;
  for (int i = 0; i < GATHER_BATCH; i++) {
    bool from_end = Traits<Position>::is_signed && int64(given[i]) < 0;
    uint64 index = uint64(given[i]) + (from_end ? length : -1);
    if (index < uint64(length)) {
      places.offsets[i].indexed += int64(index) * p.axes[axis].stride;
    } else {
      places.inside[i] = false;
      places.bad_axis = axis;
      places.bad_position = given[i];
    }
  }
}

// Comes last in a kernel, where the call that it makes has no registers to preserve.
__device__ __forceinline__ void report_bad_position(const GatherParameters &p,
                                                    const Places &places) {
  if (places.bad_axis < 0) return;
  report_fault(p.link, FAULT_POSITION, places.bad_position, p.axes[places.bad_axis].length,
               p.first_axis + places.bad_axis);
}

template <typename Position>
__device__ __forceinline__ Places find_places(const GatherParameters &p) {
  Places places;
  long long first = (long long)blockIdx.x * (GATHER_THREADS * GATHER_BATCH) + threadIdx.x;
#pragma unroll
  for (int i = 0; i < GATHER_BATCH; i++) {
    long long element = first + i * GATHER_THREADS;
    places.present[i] = places.inside[i] = element < p.count;
    places.offsets[i] = locate(p.walk, places.present[i] ? element : p.count - 1);
  }
#pragma unroll 1
  for (int axis = 0; axis < p.covered; axis++) follow_coordinate<Position>(p, axis, places);
  return places;
}

// A bad position gives zero.
template <typename Word>
__device__ __forceinline__ void read_places(const GatherParameters &p, const Places &places) {
  Word words[GATHER_BATCH] = {};
  for (int i = 0; i < GATHER_BATCH; i++)
    if (places.inside[i]) words[i] = *(const Word *)(p.indexed + places.offsets[i].indexed);
  for (int i = 0; i < GATHER_BATCH; i++)
    if (places.present[i]) *(Word *)(p.values + places.offsets[i].values) = words[i];
}

struct Replace {
  template <typename Word> __device__ static void write(Word *target, Word word) { *target = word; }
};

template <typename Writer, typename Word>
__device__ __forceinline__ void write_places(const GatherParameters &p, const Places &places) {
  Word constant, words[GATHER_BATCH];
  memcpy(&constant, p.constant, sizeof constant);
  for (int i = 0; i < GATHER_BATCH; i++)
    words[i] = p.values ? *(const Word *)(p.values + places.offsets[i].values) : constant;
  for (int i = 0; i < GATHER_BATCH; i++)
    if (places.inside[i]) Writer::write((Word *)(p.indexed + places.offsets[i].indexed), words[i]);
}

template <typename Word, typename Position>
__global__ void __launch_bounds__(GATHER_THREADS) gather(GatherParameters p) {
  await_last_kernel();
  Places places = find_places<Position>(p);
  if (p.wide_words)
    read_places<uint4>(p, places);
  else
    read_places<Word>(p, places);
  report_bad_position(p, places);
}

template <typename Word, typename Position>
__global__ void __launch_bounds__(GATHER_THREADS) scatter(GatherParameters p) {
  await_last_kernel();
  Places places = find_places<Position>(p);
  if (p.wide_words)
    write_places<Replace, uint4>(p, places);
  else
    write_places<Replace, Word>(p, places);
  report_bad_position(p, places);
}

} // namespace gpulua
