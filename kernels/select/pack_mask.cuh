// The first pass over a mask: computes it, packs it into bits and counts each tile.
#pragma once

#include "select/block_scan.cuh"
#include "select/parameters.h"

namespace gpulua {

// A warp reads its 1,024 elements as 8 rows of 128. Nibble r is this lane's part of row r.
__device__ __forceinline__ unsigned read_nibbles(const Source &source, long long first,
                                                 long long size) {
  unsigned nibbles = 0;
  if (first + 7 * 128 + 4 <= size) {
#pragma unroll
    for (int row = 0; row < 8; row++) {
      Source::Value kept[4];
      source.load<4>(Source::Index(first) + row * 128, kept);
      for (int i = 0; i < 4; i++) nibbles |= unsigned(kept[i]) << (4 * row + i);
    }
  } else {
#pragma unroll 1
    for (int bit = 0; bit < 32; bit++) {
      long long element = first + bit / 4 * 128 + bit % 4;
      if (element < size) nibbles |= unsigned(source.at(Source::Index(element))) << bit;
    }
  }
  return nibbles;
}

// Transposes the 8 by 8 nibbles of each group of 8 lanes, so that each lane holds a run of
// elements.
__device__ __forceinline__ unsigned transpose_nibbles(unsigned nibbles, unsigned lane) {
#pragma unroll
  for (int distance = 4; distance > 0; distance /= 2) {
    unsigned low = ~0u / ((1u << 4 * distance) + 1); // 0x0000ffff, 0x00ff00ff, 0x0f0f0f0f
    unsigned other = __shfl_xor_sync(~0u, nibbles, distance);
    nibbles = lane & distance ? (nibbles & ~low) | (other & ~low) >> 4 * distance
                              : (nibbles & low) | (other & low) << 4 * distance;
  }
  return nibbles;
}

// Each of these packs the block's tile, and returns how many elements it keeps.
__device__ __forceinline__ unsigned pack_together(const Source &source, const MaskBits &mask) {
  unsigned lane = threadIdx.x % 32;
  long long first_word = (long long)blockIdx.x * MASK_THREADS + (threadIdx.x - lane);
  unsigned nibbles = read_nibbles(source, 32 * first_word + 4 * lane, mask.size);
  mask.bits[first_word + lane % 8 * 4 + lane / 8] = transpose_nibbles(nibbles, lane);
  return count_across_block(__popc(nibbles)).total;
}

__device__ __forceinline__ unsigned pack_alone(const Source &source, const MaskBits &mask) {
  unsigned count = 0;
  long long first_word = (long long)blockIdx.x * MASK_THREADS;
  for (long long word = first_word; word < first_word + MASK_THREADS; word++) {
    unsigned bits = 0;
    for (int bit = 0; bit < 32 && 32 * word + bit < mask.size; bit++)
      bits |= unsigned(source.at(Source::Index(32 * word + bit))) << bit;
    mask.bits[word] = bits;
    count += __popc(bits);
  }
  return count;
}

__global__ void __launch_bounds__(MASK_THREADS) pack_mask(Source source, MaskBits mask) {
  await_last_kernel();
  unsigned count = works_alone() ? pack_alone(source, mask) : pack_together(source, mask);
  if (threadIdx.x != 0) return;
  mask.counts[blockIdx.x] = count;
  if (gridDim.x == 1) { // a single tile needs no scan
    mask.starts[0] = 0;
    *mask.total = count;
  }
}

} // namespace gpulua
