// A block's warps have three jobs, which overlap: one loads the operands a few steps ahead, eight
// multiply them on the tensor cores, and three run the program on the tile before.
#pragma once

#include "fused/product/hopper.cuh"
#include "fused/product/tile.cuh"

#define GPULUA_PRODUCT_SHAPE __cluster_dims__(PRODUCT_CLUSTER, 1, 1)

namespace gpulua {

template <class Half, bool A_DEEP, bool B_DEEP> struct ProductBlock {
  static constexpr unsigned A_BOXES = PRODUCT_ROWS / BOX_SIDE, B_BOXES = PRODUCT_COLUMNS / BOX_SIDE;
  static constexpr unsigned MULTIPLIERS = 4 * A_BOXES, LOADER = MULTIPLIERS; // in warps
  static constexpr unsigned WARPS = PRODUCT_THREADS / 32, FINISHERS = WARPS - MULTIPLIERS - 1;

  struct Stage {
    Box<A_DEEP> a[A_BOXES];
    Box<B_DEEP> b[B_BOXES];
  } stages[PRODUCT_STAGES];
  Tile<Half> tile;
  Barrier loaded[PRODUCT_STAGES], used[PRODUCT_STAGES], tile_made, tile_finished;

  struct Cursor {
    unsigned stage = 0, round = 0;

    GPULUA_INLINE void advance() {
      if (++stage == PRODUCT_STAGES) stage = 0, round++;
    }
  };

  GPULUA_INLINE void start(const ProductParameters &product) {
    if (threadIdx.x == 0) {
      prefetch(product.a);
      prefetch(product.b);
      for (int stage = 0; stage < PRODUCT_STAGES; stage++) {
        loaded[stage].start(1);
        used[stage].start(PRODUCT_CLUSTER * MULTIPLIERS);
      }
      tile_made.start(MULTIPLIERS);
      tile_finished.start(FINISHERS);
    }
    publish_barriers();
  }

  GPULUA_INLINE void load(const ProductParameters &product, const Schedule &schedule) {
    constexpr unsigned SHARE = B_BOXES / PRODUCT_CLUSTER;
    Cursor cursor;
    for (unsigned turn = 0; turn < schedule.turns; turn++) {
      Corner corner = schedule.corner(turn);
      GPULUA_KEEP_LOOP
      for (unsigned depth = 0; depth < product.depth; depth += BOX_SIDE, cursor.advance()) {
        Stage &stage = stages[cursor.stage];
        Barrier &done = loaded[cursor.stage];
        used[cursor.stage].wait(cursor.round - 1);
        done.arrive_expecting(sizeof stage);
        for (unsigned box = 0; box < A_BOXES; box++)
          stage.a[box].template load<false>(product.a, corner.row + box * BOX_SIDE, depth, done);
        for (unsigned k = 0, box = blockIdx.x % PRODUCT_CLUSTER * SHARE; k < SHARE; k++, box++)
          stage.b[box].template load<true>(product.b, corner.column + box * BOX_SIDE, depth, done);
      }
    }
    // The block must not end while the other has more to tell it.
    for (int k = 0; k < PRODUCT_STAGES; k++, cursor.advance())
      used[cursor.stage].wait(cursor.round - 1);
  }

  // Both blocks write to a stage, so both must hear that it is free.
  GPULUA_INLINE void release(unsigned stage, unsigned lane) {
    if (lane < PRODUCT_CLUSTER) used[stage].arrive_in(lane);
  }

  GPULUA_INLINE void multiply(const Schedule &schedule, unsigned warp, unsigned lane) {
    Cursor cursor;
    Sums<Half> sums;
    for (unsigned turn = 0; turn < schedule.turns; turn++) {
      unsigned last_stage = 0;
      GPULUA_KEEP_LOOP
      for (unsigned step = 0; step < schedule.steps; step++, cursor.advance()) {
        const Stage &stage = stages[cursor.stage];
        loaded[cursor.stage].wait(cursor.round);
        sums.multiply(stage.a[warp / 4], stage.b[0], step > 0);
        sums.wait_for_all_but_last();
        if (step > 0) release(last_stage, lane);
        last_stage = cursor.stage;
      }
      sums.wait_for_all();
      release(last_stage, lane);
      tile_finished.wait(turn - 1);
      GPULUA_UNROLL
      for (int column = 0; column < PRODUCT_COLUMNS; column += 16)
        sums.store_square(column, tile.at(16 * warp + lane % 16, column + lane / 16 * 8));
      __syncwarp();
      if (lane == 0) tile_made.arrive();
    }
  }

  template <int INPUT>
  GPULUA_INLINE void run(const Operands &operands, const ProductParameters &product) {
    Schedule schedule(product);
    // The shuffle shows the compiler that a warp's threads take one way.
    unsigned warp = __shfl_sync(~0u, threadIdx.x / 32, 0), lane = threadIdx.x % 32;
    if (warp < MULTIPLIERS) multiply(schedule, warp, lane);
    if (warp == LOADER && lane == 0) load(product, schedule);
    __syncwarp();
    // Every warp joins in on the last tile, which has nothing to overlap with.
    unsigned last = schedule.turns - 1;
    GPULUA_KEEP_LOOP
    for (unsigned turn = warp > LOADER ? 0 : last; turn <= last; turn++) {
      if (turn == last)
        __syncthreads();
      else
        tile_made.wait(turn);
      unsigned busy = turn == last ? 0 : WARPS - FINISHERS;
      finish_tile<INPUT>(operands, product, tile, schedule.corner(turn), warp - busy, WARPS - busy);
      __syncwarp();
      if (lane == 0 && turn < last) tile_finished.arrive();
    }
  }
};

} // namespace gpulua
