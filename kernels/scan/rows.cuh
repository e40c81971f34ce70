// Scans along the last axis, in one pass. The array is cut into equal tiles whatever the length of
// its rows, so accesses are always aligned, and totals restart wherever a row does. Each warp moves
// its part of a tile through shared memory, so that each thread can scan consecutive elements.
#pragma once

#include "pack.cuh"
#include "scan/look_back.cuh"

namespace gpulua {

constexpr int WARPS = SCAN_THREADS / 32;
constexpr int ITEMS = SCAN_THREAD_BYTES / sizeof(Total), TILE = SCAN_THREADS * ITEMS;
constexpr int PACK = 16 / sizeof(Total), PACKS = ITEMS / PACK;

// One warp's elements, with a gap after each thread's so that no two lanes meet in a bank.
struct Stage {
  Pack<Total, PACK> packs[32 * (PACKS + 1)];

  Pack<Total, PACK> &pack(unsigned index) { return packs[index + index / PACKS]; }
  Total &item(unsigned index) { return pack(index / PACK).items[index % PACK]; }
  Pack<Total, PACK> *own() { return packs + threadIdx.x % 32 * (PACKS + 1); }

  __forceinline__ void load(const Source &source, int64 start, int64 size) {
    unsigned lane = threadIdx.x % 32;
    if (start + 32 * ITEMS > size) {
#pragma unroll 1
      for (unsigned i = lane; i < 32 * ITEMS; i += 32)
        item(i) = start + i < size ? cast<Total>(source.at(Source::Index(start + i))) : 0;
      return;
    }
#pragma unroll
    for (int k = 0; k < PACKS; k++) {
      Source::Value values[PACK];
      source.load<PACK>(Source::Index(start + (k * 32 + lane) * PACK), values);
      Pack<Total, PACK> totals;
      for (int i = 0; i < PACK; i++) totals.items[i] = cast<Total>(values[i]);
      pack(k * 32 + lane) = totals;
    }
  }

  __forceinline__ void store(Stored *out, int64 start, int64 size) {
    unsigned lane = threadIdx.x % 32;
    if (start + 32 * ITEMS > size) {
#pragma unroll 1
      for (unsigned i = lane; start + i < size; i += 32) out[start + i] = cast<Stored>(item(i));
      return;
    }
#pragma unroll
    for (int k = 0; k < PACKS; k++) {
      Pack<Total, PACK> totals = pack(k * 32 + lane);
      Pack<Stored, PACK> results;
      for (int i = 0; i < PACK; i++) results.items[i] = cast<Stored>(totals.items[i]);
      reinterpret_cast<Pack<Stored, PACK> *>(out + start)[k * 32 + lane] = results;
    }
  }
};

// A bit for each of this thread's elements that starts a row. The tile starts `phase` into one.
inline unsigned find_row_starts(int64 phase, int64 length) {
  int64 until_next = phase ? length - phase : 0;
  if (until_next >= TILE) return 0;
  int period = length < TILE ? int(length) : TILE, next = int(until_next - threadIdx.x * ITEMS);
  if (next < 0) next = period - 1 - (-next - 1) % period;
  unsigned starts = 0;
  for (; next < ITEMS; next += period) starts |= 1u << next;
  return starts;
}

// The total of some consecutive elements, from the last among them that starts a row if any does.
template <class Operator> struct Stretch {
  Total total;
  bool starts_row;

  static Stretch empty() { return {Operator::identity(), false}; }
  Stretch then(Stretch next) const {
    return {next.starts_row ? next.total : Operator::join(total, next.total),
            starts_row || next.starts_row};
  }
};

template <class Operator>
__forceinline__ Stretch<Operator> reduce_thread(const Pack<Total, PACK> *packs, unsigned starts) {
  Stretch<Operator> own = Stretch<Operator>::empty();
#pragma unroll
  for (int k = 0; k < PACKS; k++) {
    Pack<Total, PACK> pack = packs[k];
    for (int i = 0; i < PACK; i++)
      own = own.then({Operator::lift(pack.items[i]), bool(starts >> (k * PACK + i) & 1)});
  }
  return {own.total, starts != 0};
}

// The carry is added to each result last, so that small elements are not lost against it.
template <class Operator>
__forceinline__ void scan_thread(Pack<Total, PACK> *packs, unsigned starts, Total carry) {
  Total total = Operator::identity();
#pragma unroll
  for (int k = 0; k < PACKS; k++) {
    Pack<Total, PACK> pack = packs[k];
    for (int i = 0; i < PACK; i++) {
      if (starts >> (k * PACK + i) & 1) carry = total = Operator::identity();
      total = Operator::join(total, Operator::lift(pack.items[i]));
      pack.items[i] = Operator::lower(Operator::join(carry, total));
    }
    packs[k] = pack;
  }
}

// Returns the stretch of the lanes before this one, and leaves that of all lanes in `whole`.
template <class Operator>
__forceinline__ Stretch<Operator> scan_warp(Stretch<Operator> own, Stretch<Operator> *whole) {
  unsigned lane = threadIdx.x % 32, starters = __ballot_sync(~0u, own.starts_row);
  unsigned reach = __clz((starters | 1) << (31 - lane)); // how many earlier lanes share its row
  Total total = own.total;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    Total earlier = shuffle_up(total, distance);
    if (distance <= reach) total = Operator::join(earlier, total);
  }
  if (lane == 31) *whole = {total, starters != 0};
  total = shuffle_up(total, 1);
  return {lane ? total : Operator::identity(), (starters & ((1u << lane) - 1)) != 0};
}

template <class Operator>
__global__ void __launch_bounds__(SCAN_THREADS) scan_rows(Source source, RowScanParameters p) {
  await_last_kernel();
  __shared__ Stage stages[WARPS];
  __shared__ Stretch<Operator> warps[WARPS];
  __shared__ Total levels[WARPS];
  unsigned warp = threadIdx.x / 32;
  int64 tile_start = int64(blockIdx.x) * TILE, warp_start = tile_start + warp * 32 * ITEMS;
  int64 phase = tile_start < p.length ? tile_start : tile_start % p.length;
  Stage &stage = stages[warp];

  stage.load(source, warp_start, p.size);
  __syncwarp();
  unsigned starts = find_row_starts(phase, p.length);
  Stretch<Operator> before = scan_warp(reduce_thread<Operator>(stage.own(), starts), &warps[warp]);
  __syncthreads();

  Stretch<Operator> tile = Stretch<Operator>::empty();
  for (unsigned other = 0; other < WARPS; other++) {
    if (other == warp) before = tile.then(before);
    tile = tile.then(warps[other]);
  }
  Stretch<Operator> earlier_tiles = Stretch<Operator>::empty();
  if (p.tree) {
    LookBack<Operator> look_back = {p.tree, unsigned((tile_start - phase) / TILE)};
    Total siblings = look_back.exchange(tile.total, tile.starts_row);
    if (threadIdx.x % 32 == 0) levels[warp] = siblings;
    __syncthreads();
    for (int level = 0; level < WARPS; level++)
      earlier_tiles.total = Operator::join(levels[level], earlier_tiles.total);
  }

  scan_thread<Operator>(stage.own(), starts, earlier_tiles.then(before).total);
  __syncwarp();
  stage.store(static_cast<Stored *>(p.out), warp_start, p.size);
}

} // namespace gpulua
