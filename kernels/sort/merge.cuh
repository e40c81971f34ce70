// A stable merge sort of rows: sort_tiles sorts as much as fits in shared memory, many short rows
// at once, and each launch of merge_runs then doubles the sorted runs of longer rows.
//
// A tile's work is split among SORT_LANES lanes that keep nothing across a barrier, so a block may
// have one thread for each, as suits a GPU, or one thread for all, as suits a CPU.
#pragma once

#include "element.cuh"
#include "sort/parameters.h"

namespace gpulua {

// NaNs come last and equal each other.
template <class T> bool precedes(T a, T b) {
  return !(widen(a) >= widen(b)) && widen(a) == widen(a);
}

// Precedes nothing, so a stable sort leaves it at the end of a row.
template <class T> T padding() {
  if constexpr (Traits<T>::is_float)
    return cast<T>(__uint_as_float(0x7fc00000));
  else
    return Traits<T>::highest();
}

template <class T> T smaller(T a, T b) { return a < b ? a : b; }

template <class T> void exchange(T &a, T &b) {
  T first = a;
  a = b;
  b = first;
}

// The gaps spread the lanes' runs over the banks. A merge reads one element past its last.
template <class T, int SLOTS = SORT_TILE> struct Tile {
  T slots[SLOTS + SLOTS / 32 + 1];
  T &operator[](unsigned slot) { return slots[slot + slot / 32]; }
};

template <class Work> __forceinline__ void each_lane_then_meet(Work work) {
#pragma unroll 1
  for (int lane = threadIdx.x; lane < SORT_LANES; lane += blockDim.x) work(lane);
  __syncthreads();
}

// The sorted runs [start, middle) and [middle, end).
template <class Index> struct RunPair {
  Index start, middle, end;

  // How many of the first `count` merged keys come from the first run.
  template <class Keys> __forceinline__ Index split(Keys &keys, Index count) const {
    Index low = count - smaller(count, end - middle), high = smaller(count, middle - start);
    while (low < high) {
      Index guess = (low + high) >> 1;
      if (precedes(keys[middle + count - 1 - guess], keys[start + guess]))
        high = guess;
      else
        low = guess + 1;
    }
    return low;
  }

  // Calls emit(slot, key, its former slot) for the SORT_ITEMS merged keys from `slot` on.
  template <class T, class Emit>
  __forceinline__ void merge(Tile<T> &keys, Index slot, Emit emit) const {
    Index left = start + split(keys, slot - start), right = middle + slot - left;
    T left_key = keys[left], right_key = keys[right];
#pragma unroll
    for (int i = 0; i < SORT_ITEMS; i++) {
      bool from_right = (right < end) & ((left >= middle) | precedes(right_key, left_key));
      Index taken = from_right ? right : left;
      emit(slot + i, from_right ? right_key : left_key, taken);
      T next = keys[taken + 1];
      left += !from_right;
      right += from_right;
      left_key = from_right ? left_key : next;
      right_key = from_right ? next : right_key;
    }
  }
};

// Keys, and for argsort the slot in which each was loaded.
template <class T, bool TRACKS> struct Entries {
  Tile<T> keys;
  Tile<unsigned short, TRACKS ? SORT_TILE : 0> origins;

  void set(int slot, T key, int origin) {
    keys[slot] = key;
    if constexpr (TRACKS) origins[slot] = origin;
  }

  int origin(int slot) { return TRACKS ? origins[slot] : 0; }

  // All of a lane's reads are issued before the first is needed.
  template <class Read> __forceinline__ void load(int lane, Read read) {
    T items[SORT_ITEMS];
#pragma unroll
    for (int i = 0; i < SORT_ITEMS; i++) items[i] = read(i * SORT_LANES + lane);
#pragma unroll
    for (int i = 0; i < SORT_ITEMS; i++) keys[i * SORT_LANES + lane] = items[i];
  }

  // Only neighbours change places, which keeps equal keys in order.
  __forceinline__ void sort_items(int first) {
    T items[SORT_ITEMS];
    int slots[SORT_ITEMS];
#pragma unroll
    for (int i = 0; i < SORT_ITEMS; i++) items[i] = keys[slots[i] = first + i];
#pragma unroll
    for (int round = 0; round < SORT_ITEMS; round++)
#pragma unroll
      for (int i = round % 2; i + 1 < SORT_ITEMS; i += 2)
        if (precedes(items[i + 1], items[i])) {
          exchange(items[i], items[i + 1]);
          exchange(slots[i], slots[i + 1]);
        }
#pragma unroll
    for (int i = 0; i < SORT_ITEMS; i++) set(first + i, items[i], slots[i]);
  }
};

// Which elements a block of sort_tiles holds: several padded rows, or a part of one.
struct TileRows {
  int shift, slots, columns;
  int64 first_column, first;

  explicit TileRows(const MergeSortParameters &p) : shift(31 - __clz(int(p.width))) {
    unsigned tiles_per_row = p.tiles_per_row;
    int64 row = int64(blockIdx.x / tiles_per_row) * (SORT_TILE >> shift);
    first_column = int64(blockIdx.x % tiles_per_row) * SORT_TILE;
    first = row * p.length + first_column;
    slots = smaller<int64>(p.rows - row, SORT_TILE >> shift) << shift;
    columns = smaller<int64>(p.length - first_column, SORT_TILE);
  }

  int column(int slot) const { return slot & ((1 << shift) - 1); }
  bool holds(int slot) const { return slot < slots && column(slot) < columns; }
  int64 element(int slot) const { return first + ((slot >> shift) * columns + column(slot)); }
};

template <class T, bool TRACKS>
__global__ void __launch_bounds__(SORT_LANES) sort_tiles(MergeSortParameters p) {
  await_last_kernel();
  __shared__ Entries<T, TRACKS> entries[2];
  Entries<T, TRACKS> *from = &entries[0], *to = &entries[1];
  TileRows rows(p);

  each_lane_then_meet([&](int lane) {
    const T *keys = static_cast<const T *>(p.from.keys);
    from->load(
        lane, [&](int slot) { return rows.holds(slot) ? keys[rows.element(slot)] : padding<T>(); });
  });
  each_lane_then_meet([&](int lane) {
    if (lane * SORT_ITEMS < rows.slots) from->sort_items(lane * SORT_ITEMS);
  });
  for (int width = SORT_ITEMS; width < int(p.width); width *= 2) {
    each_lane_then_meet([&](int lane) {
      int first = lane * SORT_ITEMS, start = first & -(2 * width);
      if (first >= rows.slots) return;
      RunPair<int> runs = {start, start + width, start + 2 * width};
      runs.merge(from->keys, first,
                 [&](int slot, T key, int former) { to->set(slot, key, from->origin(former)); });
    });
    exchange(from, to);
  }

  for (int slot = threadIdx.x; slot < rows.slots; slot += blockDim.x) {
    if (!rows.holds(slot)) continue;
    int64 element = rows.element(slot);
    if (p.to.keys) static_cast<T *>(p.to.keys)[element] = from->keys[slot];
    if (TRACKS) p.to.positions[element] = rows.first_column + rows.column(from->origin(slot)) + 1;
  }
}

// Each block makes one tile of the output, from the parts of two runs that belong there.
template <class T, bool TRACKS>
__global__ void __launch_bounds__(SORT_LANES) merge_runs(MergeSortParameters p) {
  await_last_kernel();
  __shared__ Entries<T, false> parts;
  __shared__ Entries<T, TRACKS> merged;
  __shared__ int64 splits[2];
  unsigned tiles_per_row = p.tiles_per_row;
  int64 row = blockIdx.x / tiles_per_row * p.length;
  int64 column = int64(blockIdx.x % tiles_per_row) * SORT_TILE, start = column & -(2 * p.width);
  int count = smaller<int64>(p.length - column, SORT_TILE);
  RunPair<int64> runs = {start, smaller(start + p.width, p.length),
                         smaller(start + 2 * p.width, p.length)};
  const T *keys = static_cast<const T *>(p.from.keys) + row;

  each_lane_then_meet([&](int lane) {
    if (lane < 2) splits[lane] = runs.split(keys, column - start + lane * count);
  });
  RunPair<int> part_runs = {0, int(splits[1] - splits[0]), count};
  int64 left = start + splits[0], right = runs.middle + column - left - part_runs.middle;
  auto column_of = [&](int slot) { return (slot < part_runs.middle ? left : right) + slot; };

  each_lane_then_meet([&](int lane) {
    parts.load(lane, [&](int slot) { return slot < count ? keys[column_of(slot)] : padding<T>(); });
  });
  each_lane_then_meet([&](int lane) {
    if (lane * SORT_ITEMS >= count) return;
    part_runs.merge(parts.keys, lane * SORT_ITEMS,
                    [&](int slot, T key, int former) { merged.set(slot, key, former); });
  });

#pragma unroll 4
  for (int slot = threadIdx.x; slot < count; slot += blockDim.x) {
    int64 element = row + column + slot;
    if (p.to.keys) static_cast<T *>(p.to.keys)[element] = merged.keys[slot];
    if (TRACKS) p.to.positions[element] = p.from.positions[row + column_of(merged.origin(slot))];
  }
}

} // namespace gpulua
