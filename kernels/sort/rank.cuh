// Finds elements of long rows by their rank, without sorting the rows. Each pass counts the next
// digit of the keys that still matter, which narrows the search about two thousand times. The few
// candidates that are left are collected, and each counts those before it. An element's column is
// taken as the last digits of its key, so ties go to the earlier one, on every device.
#pragma once

#include "select/block_scan.cuh"
#include "sort/rank_parameters.h"
#include "sort/recode.cuh"

namespace gpulua {

template <class T> struct RowPart {
  typedef typename Coding<T>::Key Key;
  static constexpr int KEY_BITS = 8 * sizeof(T);

  unsigned search, first, end, wanted; // `wanted` counts from 0
  const T *row;
  Key flip;

  // The searches of one part are neighbours in the grid, so that one read serves them all.
  __forceinline__ explicit RowPart(const RankParameters &p) {
    unsigned part = blockIdx.x / p.searches_per_row, row_number = part / p.parts;
    search = row_number * p.searches_per_row + blockIdx.x % p.searches_per_row;
    first = part % p.parts * p.part_length;
    end = p.length - first < p.part_length ? p.length : first + p.part_length;
    row = static_cast<const T *>(p.rows) + int64(row_number) * p.length;
    flip = p.descending ? Key(~0ull >> (64 - KEY_BITS)) : 0;
    wanted = wanted_rank(p, search);
  }

  static __forceinline__ unsigned wanted_rank(const RankParameters &p, unsigned search) {
    int64 rank = p.ranks ? p.ranks[search] : p.count;
    return unsigned(rank < 1 ? 0 : rank > p.length ? p.length - 1 : rank - 1);
  }

  // Calls use(key, column), with a batch of loads in flight.
  template <class Use> __forceinline__ void each(Use use) const {
    unsigned step = works_alone() ? 1 : RANK_THREADS, column = first + threadIdx.x;
    for (; column + (RANK_BATCH - 1) * step < end; column += RANK_BATCH * step) {
      const T *next = row + column;
      T items[RANK_BATCH];
#pragma unroll
      for (int i = 0; i < RANK_BATCH; i++) items[i] = next[i * step];
#pragma unroll
      for (int i = 0; i < RANK_BATCH; i++)
        use(Coding<T>::order(items[i]) ^ flip, column + i * step);
    }
#pragma unroll 2
    for (; column < end; column += step) use(Coding<T>::order(row[column]) ^ flip, column);
  }
};

// What a search has yet to learn, of the key and of the column.
template <class T> struct Unknown {
  typedef typename Coding<T>::Key Key;
  int key_bits, column_bits;

  __forceinline__ Unknown(const RankParameters &p, const RankSearch &search) {
    int left = RowPart<T>::KEY_BITS - search.known_bits;
    key_bits = left > 0 ? left : 0;
    column_bits = p.column_bits + left - key_bits;
  }

  Key key_span() const { return key_bits ? Key(~0ull >> (64 - key_bits)) : 0; }
  unsigned column_span() const { return (1u << column_bits) - 1; }
  int bits() const { return key_bits ? key_bits : column_bits; }
  int shift() const { return bits() > RANK_DIGIT_BITS ? bits() - RANK_DIGIT_BITS : 0; }
};

template <class T>
__forceinline__ void count_digits(const RankParameters &p, const RowPart<T> &part,
                                  const RankSearch &search, unsigned *bins) {
  typedef typename Coding<T>::Key Key;
  for (int bin = threadIdx.x; bin < RANK_BINS; bin += blockDim.x) bins[bin] = 0;
  __syncthreads();
  Unknown<T> unknown(p, search);
  Key low = Key(search.key), span = unknown.key_span();
  unsigned low_column = search.column, column_span = unknown.column_span();
  int shift = unknown.shift();
  auto tally = [&](unsigned bin) {
    if (works_alone())
      bins[bin]++;
    else
      atomicAdd(&bins[bin], 1u);
  };
  if (unknown.key_bits) {
    part.each([&](Key key, unsigned) {
      if (key - low <= span) tally(unsigned((key - low) >> shift));
    });
  } else {
    part.each([&](Key key, unsigned column) {
      if (key == low && column - low_column <= column_span) tally((column - low_column) >> shift);
    });
  }
  __syncthreads();
}

// Moves the search, in shared memory, on to the bin that holds the wanted rank.
template <class T>
__forceinline__ void choose_digit(const RankParameters &p, unsigned wanted, RankSearch &search,
                                  const unsigned *bins) {
  unsigned share = RANK_BINS / blockDim.x, bin = threadIdx.x * share, own = 0;
  for (unsigned i = 0; i < share; i++) own += bins[bin + i];
  unsigned before = search.before;
  if (!works_alone()) before += count_across_block(own).before;
  if (wanted - before < own) {
    while (wanted - before >= bins[bin]) before += bins[bin++];
    Unknown<T> unknown(p, search);
    if (unknown.key_bits)
      search.key += uint64(bin) << unknown.shift();
    else
      search.column += bin << unknown.shift();
    search.known_bits += unknown.bits() - unknown.shift();
    search.before = before;
    search.is_narrow = (p.ranks ? 0 : before) + bins[bin] <= p.capacity;
  }
  __syncthreads();
}

// Adds this block's counts to its row's. True for the last block to do so, which gets the totals.
__forceinline__ bool pool_counts(const RankParameters &p, unsigned search, unsigned *bins) {
  __shared__ bool is_last;
  unsigned *totals = p.bins + uint64(search) * RANK_BINS;
  for (int bin = threadIdx.x; bin < RANK_BINS; bin += blockDim.x)
    if (bins[bin]) atomicAdd(&totals[bin], bins[bin]);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0)
    is_last = atomicInc(&p.searches[search].arrivals, p.parts - 1) == p.parts - 1;
  __syncthreads();
  if (!is_last) return false;
  __threadfence();
#pragma unroll 8
  for (int bin = threadIdx.x; bin < RANK_BINS; bin += blockDim.x)
    bins[bin] = atomicExch(&totals[bin], 0u);
  __syncthreads();
  return true;
}

template <class T>
__forceinline__ void collect(const RankParameters &p, const RowPart<T> &part,
                             const RankSearch &search, unsigned *collected) {
  typedef typename Coding<T>::Key Key;
  Unknown<T> unknown(p, search);
  Key high = Key(search.key) + unknown.key_span(), low = p.ranks ? Key(search.key) : 0;
  unsigned low_column = p.ranks ? search.column : 0;
  unsigned high_column = search.column + unknown.column_span();
  uint64 first = uint64(part.search) * p.capacity;
  part.each([&](Key key, unsigned column) {
    if (key - low > high - low) return;
    if (key == high && (column < low_column || column > high_column)) return;
    unsigned slot = atomicAdd(collected, 1u);
    if (slot >= p.capacity) return; // only if a host writes the row meanwhile
    p.keys[first + slot] = key;
    p.columns[first + slot] = column;
  });
}

// Where blocks share a row, each launch takes one step: a pass, or the collection. A block with a
// row to itself takes them all.
template <class T> __global__ void __launch_bounds__(RANK_THREADS) narrow_ranks(RankParameters p) {
  await_last_kernel();
  __shared__ unsigned bins[RANK_BINS];
  __shared__ RankSearch search;
  RowPart<T> part(p);
  RankSearch &kept = p.searches[part.search];
  if (threadIdx.x == 0) {
    search = RankSearch{};
    if (p.parts > 1)
      search = {kept.key, kept.column, kept.known_bits, kept.before, 0, 0, kept.is_narrow};
  }
  __syncthreads();
  if (p.collects_only != search.is_narrow) return;

  while (!search.is_narrow) {
    count_digits(p, part, search, bins);
    if (p.parts > 1 && !pool_counts(p, part.search, bins)) return;
    int known_bits = search.known_bits;
    choose_digit<T>(p, part.wanted, search, bins);
    if (p.parts > 1 || search.known_bits == known_bits) break;
  }
  if (p.parts == 1 || p.collects_only)
    collect(p, part, search, p.parts == 1 ? &search.candidates : &kept.candidates);
  __syncthreads();
  if (threadIdx.x == 0 && !p.collects_only) kept = search;
}

// A thread or a warp for each candidate.
template <class T> __global__ void __launch_bounds__(RANK_THREADS) place_ranks(RankParameters p) {
  await_last_kernel();
  typedef typename Coding<T>::Key Key;
  uint64 number = (uint64(blockIdx.x) * blockDim.x + threadIdx.x) / p.lanes;
  if (number >= p.slots) return;
  unsigned search = unsigned(number / p.capacity), slot = unsigned(number % p.capacity);
  unsigned candidates = p.searches[search].candidates;
  if (candidates > p.capacity) candidates = p.capacity;
  if (slot >= candidates) return;

  const uint64 *keys = p.keys + (number - slot);
  const unsigned *columns = p.columns + (number - slot);
  Key key = Key(keys[slot]);
  unsigned column = columns[slot], rank = 0;
#pragma unroll 8
  for (unsigned other = threadIdx.x % p.lanes; other < candidates; other += p.lanes)
    rank += (Key(keys[other]) < key) | ((Key(keys[other]) == key) & (columns[other] < column));
  for (unsigned gap = p.lanes / 2; gap > 0; gap /= 2) rank += __shfl_down_sync(~0u, rank, gap);
  if (threadIdx.x % p.lanes != 0) return;

  const T *row = static_cast<const T *>(p.rows) + int64(search / p.searches_per_row) * p.length;
  T *values = static_cast<T *>(p.values);
  if (p.ranks) {
    rank += p.searches[search].before;
    if (rank == RowPart<T>::wanted_rank(p, search)) values[search] = row[column];
  } else if (rank < p.count) {
    values[int64(search) * p.count + rank] = row[column];
    p.positions[int64(search) * p.count + rank] = column + 1ll;
  }
}

} // namespace gpulua
