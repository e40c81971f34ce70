// The instructions of compute capability 9.0 that pipeline.cuh is made of.
#pragma once

#include "fused/product/parameters.h"

namespace gpulua {

GPULUA_INLINE unsigned shared_address(const void *pointer) {
  return unsigned(__cvta_generic_to_shared(pointer));
}

// A round ends once enough threads have arrived and the bytes that they expect have come.
struct Barrier {
  uint64 state;

  GPULUA_INLINE void start(unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                 "r"(arrivals)
                 : "memory");
  }
  GPULUA_INLINE void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  GPULUA_INLINE void arrive_expecting(unsigned bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
        "r"(bytes)
        : "memory");
  }
  // At the same barrier in that block of the cluster.
  GPULUA_INLINE void arrive_in(unsigned block) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address)
        : "r"(shared_address(this)), "r"(block));
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address) : "memory");
  }
  // For the end of that round, from 0, which is the present one or the last. Round -1 has ended.
  GPULUA_INLINE void wait(unsigned round) {
    unsigned has_ended;
    do
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
                   "selp.u32 %0, 1, 0, p; }"
                   : "=r"(has_ended)
                   : "r"(shared_address(this)), "r"(round & 1)
                   : "memory");
    while (!has_ended);
  }
};

// Every thread of the cluster calls this, and may then use the barriers that any has started.
GPULUA_INLINE void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  __syncthreads();
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

GPULUA_INLINE void prefetch(const BoxMap &map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

// A square of an operand, as the copy engine lays it out. Its lines run along the depth of the
// product if DEEP, and else across it.
template <bool DEEP> struct alignas(1024) Box {
  static constexpr unsigned LINE_BYTES = 2 * BOX_SIDE;
  char bytes[BOX_SIDE * LINE_BYTES];

  // Starts to load it, with zeros past the matrix's edges. With EVERYWHERE, it goes to the same
  // place and barrier in both blocks of the cluster.
  template <bool EVERYWHERE>
  GPULUA_INLINE void load(const BoxMap &map, unsigned across, unsigned depth, Barrier &loaded) {
#define GPULUA_LOAD_BOX(multicast, mask)                                                           \
  asm volatile(                                                                                    \
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes" multicast      \
      " [%0], [%1, {%2, %3}], [%4]" mask ";" ::"r"(shared_address(this)),                          \
      "l"(&map), "r"(DEEP ? depth : across), "r"(DEEP ? across : depth),                           \
      "r"(shared_address(&loaded))                                                                 \
      : "memory")
    if constexpr (EVERYWHERE)
      GPULUA_LOAD_BOX(".multicast::cluster", ", 3");
    else
      GPULUA_LOAD_BOX("", "");
  }

  // Tells the tensor cores of 16 steps along the depth, in this box and those after it.
  GPULUA_INLINE uint64 describe(int depth) const {
    constexpr uint64 NEXT_BOX = sizeof bytes, NEXT_8_LINES = 8 * LINE_BYTES, SWIZZLED = 1;
    unsigned first = (shared_address(this) & 0x3ffff) / 16 + depth * (DEEP ? 2 : LINE_BYTES) / 16;
    return first | NEXT_BOX / 16 << 16 | NEXT_8_LINES / 16 << 32 | SWIZZLED << 62;
  }
};

#define GPULUA_SUM_NAMES                                                                           \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "     \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, "     \
  "%38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, "     \
  "%56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, "     \
  "%74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, "     \
  "%92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, "       \
  "%108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, "     \
  "%123, %124, %125, %126, %127"
#define GPULUA_4_SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define GPULUA_16_SUMS(i)                                                                          \
  GPULUA_4_SUMS(i), GPULUA_4_SUMS(i + 4), GPULUA_4_SUMS(i + 8), GPULUA_4_SUMS(i + 12)
#define GPULUA_64_SUMS(i)                                                                          \
  GPULUA_16_SUMS(i), GPULUA_16_SUMS(i + 16), GPULUA_16_SUMS(i + 32), GPULUA_16_SUMS(i + 48)
#define GPULUA_SUMS GPULUA_64_SUMS(0), GPULUA_64_SUMS(64)

// One thread's part of 64 rows of a tile, which four warps hold together.
template <class Half> struct Sums {
  float sums[128];

  // Starts to add the product of a box and a row of boxes, or to replace the sums with it.
  template <bool A_DEEP, bool B_DEEP>
  GPULUA_INLINE void multiply(const Box<A_DEEP> &a, const Box<B_DEEP> &b, bool adds) {
#define GPULUA_MULTIPLY(types)                                                                     \
  asm volatile(                                                                                    \
      "{ .reg .pred p; setp.ne.u32 p, %130, 0; wgmma.mma_async.sync.aligned.m64n256k16.f32" types  \
      " {" GPULUA_SUM_NAMES "}, %128, %129, p, 1, 1, %131, %132; }"                                \
      : GPULUA_SUMS                                                                                \
      : "l"(a.describe(depth)), "l"(b.describe(depth)), "r"(unsigned(adds || depth)),              \
        "n"(int(!A_DEEP)), "n"(int(!B_DEEP)))
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    GPULUA_UNROLL
    for (int depth = 0; depth < BOX_SIDE; depth += 16) {
      if constexpr (is_same<Half, float16>)
        GPULUA_MULTIPLY(".f16.f16");
      else
        GPULUA_MULTIPLY(".bf16.bf16");
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  GPULUA_INLINE void wait_for_all_but_last() {
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
  }
  // Naming the sums keeps the compiler from reading them earlier.
  GPULUA_INLINE void wait_for_all() {
    asm volatile("wgmma.wait_group.sync.aligned 0;" : GPULUA_SUMS::"memory");
  }

  GPULUA_INLINE unsigned pair(int i) const { return round_pair<Half>(sums[i], sums[i + 1]); }

  // The warp stores its 16 rows of the 16 columns from that one. Its first 16 lanes give the places
  // of the rows' left halves, and the others those of the right.
  GPULUA_INLINE void store_square(int column, Half *place) const {
    int i = column / 2;
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                     shared_address(place)),
                 "r"(pair(i)), "r"(pair(i + 2)), "r"(pair(i + 4)), "r"(pair(i + 6))
                 : "memory");
  }
};

} // namespace gpulua
