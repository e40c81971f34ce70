// How a tile learns the total of its row so far, in the same launch as the tiles before it.
//
// Tiles are the leaves of a tree with 32 children to a node. A node holds the total of its tiles
// since the last start of a row, and is published by the last of them. What precedes a tile is the
// earlier siblings of each of its ancestors, so the order of additions never depends on timing, and
// rounding errors grow only with the tree's depth. A node needs only lower nodes, so waits do not
// form a chain.
//
// A tile waits only for tiles with lower block numbers. Both devices start blocks in increasing
// order, which CUB's scan relies on too; a ticket would cost each tile a round trip to memory.
#pragma once

#include "overlap.cuh"
#include "scan/operators.cuh"
#include "scan/parameters.h"

namespace gpulua {

template <class Operator> struct LookBack {
  // Each word of a node holds 32 bits of its total beside a ready flag, so no fence is needed.
  static constexpr int WORDS = sizeof(Total) / 4;
  static constexpr uint64 READY = 1ull << 32;
  struct Pieces {
    unsigned bits[WORDS];
  };

  volatile uint64 *tree;
  unsigned first_tile; // where the row of this tile's first element starts

  static unsigned ancestor(unsigned tile, int level) {
    return uint64(tile) >> level * SCAN_LEVEL_BITS;
  }

  static bool ends_ancestor(int level) {
    return ancestor(blockIdx.x + 1, level) != ancestor(blockIdx.x, level);
  }

  volatile uint64 *node(int level, unsigned index) const {
    uint64 place = index;
#pragma unroll 1
    for (int lower = 0; lower < level; lower++) place += ancestor(gridDim.x, lower);
    return tree + place * WORDS;
  }

  void publish(int level, Total total) const {
    volatile uint64 *words = node(level, ancestor(blockIdx.x, level));
    Pieces pieces = bit_cast<Pieces>(total);
    for (int i = 0; i < WORDS; i++) words[i] = READY | pieces.bits[i];
  }

  Total await(int level, unsigned index) const {
    volatile uint64 *words = node(level, index);
    Pieces pieces;
    for (int i = 0; i < WORDS; i++) {
      uint64 word = words[i];
      for (; word < READY; word = words[i]) pause_briefly();
      pieces.bits[i] = unsigned(word);
    }
    return bit_cast<Total>(pieces);
  }

  // The row's total in the earlier siblings of this tile's ancestor. A whole warp calls this.
  Total siblings(int level) const {
    unsigned own = ancestor(blockIdx.x, level), first = ancestor(first_tile, level);
    unsigned index = own / 32 * 32 + threadIdx.x % 32;
    Total total = Operator::identity();
    if (own == first || own % 32 == 0) return total;
    if (index >= first && index < own) total = await(level, index);
    for (int distance = 1; distance < 32; distance *= 2) {
      Total other = shuffle_across(total, distance);
      bool is_later = threadIdx.x & distance;
      total = Operator::join(is_later ? other : total, is_later ? total : other);
    }
    return total;
  }

  // Each warp takes the level of its own number: it publishes the node there, if this tile is the
  // last in it, and only then waits for that node's siblings, whose total it returns.
  Total exchange(Total tile_total, bool starts_row) const {
    int level = threadIdx.x / 32;
    if (ends_ancestor(level)) {
#pragma unroll 1
      for (int lower = 0; lower < level && !starts_row; lower++)
        tile_total = Operator::join(siblings(lower), tile_total);
      if (threadIdx.x % 32 == 0) publish(level, tile_total);
    }
    return siblings(level);
  }
};

} // namespace gpulua
