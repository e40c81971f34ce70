// The later passes over a packed mask: where each tile's output starts, and then that output.
#pragma once

#include "element.cuh"
#include "select/block_scan.cuh"
#include "select/walk.cuh"

namespace gpulua {

template <typename T, int Count> struct alignas(16) AlignedRun { T items[Count]; };

// Runs as one block.
__global__ void __launch_bounds__(MASK_SCAN_THREADS) scan_tiles(MaskBits mask) {
  await_last_kernel();
  using Counts = AlignedRun<unsigned, MASK_SCAN_BATCH>;
  using Starts = AlignedRun<long long, MASK_SCAN_BATCH>;
  long long tiles = (mask.size + MASK_TILE - 1) / MASK_TILE, total = 0;
  for (long long base = 0; base < tiles; base += blockDim.x * MASK_SCAN_BATCH) {
    long long first = base + threadIdx.x * MASK_SCAN_BATCH;
    Counts counts = {};
    if (first + MASK_SCAN_BATCH <= tiles)
      counts = *(const Counts *)(mask.counts + first);
    else
      for (int i = 0; i < MASK_SCAN_BATCH; i++)
        if (first + i < tiles) counts.items[i] = mask.counts[first + i];

    Starts starts;
    unsigned own = 0;
    for (int i = 0; i < MASK_SCAN_BATCH; i++) {
      starts.items[i] = own;
      own += counts.items[i];
    }
    BlockCount count = count_across_block(own);
    for (int i = 0; i < MASK_SCAN_BATCH; i++) starts.items[i] += total + count.before;
    if (first < tiles) *(Starts *)(mask.starts + first) = starts;
    total += count.total;
    __syncthreads();
  }
  if (threadIdx.x == 0) *mask.total = total;
}

// The elements that one tile keeps, in order. The whole block shares them out, so that however the
// mask falls, neighbouring threads write neighbouring outputs.
struct KeptElements {
  const unsigned short *within_tile;
  long long tile_first, start;
  int count;

  // Gives each warp an aligned run of outputs, so it is negative for a few threads.
  __device__ int first_rank() const { return int(threadIdx.x) - int(start % 32); }
  __device__ int step() const { return works_alone() ? 1 : MASK_THREADS; }
  __device__ bool has(int rank) const { return unsigned(rank) < unsigned(count); }
};

// Lists the elements that one word of a tile keeps, from `rank` on, and returns the next rank.
__device__ __forceinline__ unsigned list_word(unsigned short *list, unsigned rank, unsigned word,
                                              unsigned bits) {
  for (; bits; bits &= bits - 1) list[rank++] = (unsigned short)(32 * word + __ffs(bits) - 1);
  return rank;
}

__device__ __forceinline__ KeptElements list_kept(const MaskBits &mask) {
  __shared__ unsigned short within_tile[MASK_TILE];
  // Backwards, since the tiles that the first pass read last are still in the cache.
  long long tile = gridDim.x - 1 - blockIdx.x;
  const unsigned *words = mask.bits + tile * MASK_THREADS;
  KeptElements kept = {within_tile, tile * MASK_TILE, mask.starts[tile], 0};
  if (works_alone()) {
    for (unsigned word = 0; word < MASK_THREADS; word++)
      kept.count = list_word(within_tile, kept.count, word, words[word]);
  } else {
    unsigned bits = words[threadIdx.x];
    BlockCount count = count_across_block(__popc(bits));
    list_word(within_tile, count.before, threadIdx.x, bits);
    kept.count = count.total;
    __syncthreads();
  }
  return kept;
}

// `read` takes an element's number within the tile. A batch of reads starts before any is used.
template <int Batch, typename Word, typename Read>
__device__ __forceinline__ void copy_kept(const KeptElements &kept, Word *out, Read read) {
#pragma unroll 1
  for (int first = kept.first_rank(); first < kept.count; first += Batch * kept.step()) {
    Word words[Batch] = {};
#pragma unroll
    for (int i = 0; i < Batch; i++) {
      int rank = first + i * kept.step();
      if (kept.has(rank)) words[i] = read(kept.within_tile[rank]);
    }
#pragma unroll
    for (int i = 0; i < Batch; i++)
      if (kept.has(first + i * kept.step())) out[first + i * kept.step()] = words[i];
  }
}

template <typename Word> __global__ void __launch_bounds__(MASK_THREADS) compact(MaskParameters p) {
  await_last_kernel();
  KeptElements kept = list_kept(p.mask);
  Word *out = (Word *)p.out + kept.start;
  if (p.walk.ndim == 1 && p.walk.strides[0][WALK_INDEXED] == sizeof(Word)) {
    const Word *tile = (const Word *)p.indexed + kept.tile_first;
    copy_kept<9>(kept, out, [&](unsigned number) { return tile[number]; });
  } else {
    copy_kept<4>(kept, out, [&](unsigned number) {
      return *(const Word *)(p.indexed + locate(p.walk, kept.tile_first + number).indexed);
    });
  }
}

// Here the walk has the mask's own axes, and no strides.
__global__ void __launch_bounds__(MASK_THREADS) findall(MaskParameters p) {
  await_last_kernel();
  KeptElements kept = list_kept(p.mask);
  int ndim = p.walk.ndim;
#pragma unroll 1
  for (int rank = kept.first_rank(); rank < kept.count; rank += kept.step()) {
    if (rank < 0) continue;
    long long element = kept.tile_first + kept.within_tile[rank];
    long long *row = (long long *)p.out + (kept.start + rank) * ndim;
    if (ndim == 2) {
      long long column = split_off(element, p.walk.lengths[1]);
      *(AlignedRun<long long, 2> *)row = {{element + 1, column + 1}};
    } else {
#pragma unroll 1
      for (int axis = ndim - 1; axis > 0; axis--)
        row[axis] = split_off(element, p.walk.lengths[axis]) + 1;
      row[0] = element + 1;
    }
  }
}

} // namespace gpulua
