// Cooperative groups within a block: the block itself, and tiles of a warp.
// Users include this after their own macros, so every name of its own is a reserved one.
#pragma once

namespace cooperative_groups {
struct thread_block {
  static void sync(int __line = __builtin_LINE()) { __syncthreads(__line); }
  static unsigned thread_rank() { return __gpulua::thread_rank(); }
  static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

struct grid_group {
  template <int __never = 0> static void sync() {
    static_assert(__never, "grid-wide sync cannot run on the CPU device; use two launches");
  }
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ULL * gridDim.y * blockIdx.z);
  }
  static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static unsigned long long size() { return num_threads(); }
};

template <unsigned __size, class __Parent = void> struct thread_block_tile {
  static_assert(__size - 1 < 32 && (__size & (__size - 1)) == 0,
                "on the CPU device a tile has 1, 2, 4, 8, 16 or 32 threads");
  unsigned __parent_rank, __parent_size;

  static unsigned __first() { return __gpulua::lane() & -__size; }
  static unsigned __mask() { return ~0u >> (32 - __size) << __first(); }

  static constexpr unsigned num_threads() { return __size; }
  static constexpr unsigned size() { return __size; }
  static unsigned thread_rank() { return __gpulua::lane() % __size; }
  unsigned meta_group_rank() const { return __parent_rank / __size; }
  unsigned meta_group_size() const { return (__parent_size + __size - 1) / __size; }
  static void sync(int __line = __builtin_LINE()) { __syncwarp(__mask(), __line); }
  static int any(int __vote) { return __any_sync(__mask(), __vote); }
  static int all(int __vote) { return __all_sync(__mask(), __vote); }
  static unsigned ballot(int __vote) { return __ballot_sync(__mask(), __vote) >> __first(); }
  template <class __T> static unsigned match_any(__T __value) {
    return __match_any_sync(__mask(), __value) >> __first();
  }
  template <class __T> static __T shfl(__T __value, int __source) {
    return __shfl_sync(__mask(), __value, __source, __size);
  }
  template <class __T> static __T shfl_up(__T __value, unsigned __delta) {
    return __shfl_up_sync(__mask(), __value, __delta, __size);
  }
  template <class __T> static __T shfl_down(__T __value, unsigned __delta) {
    return __shfl_down_sync(__mask(), __value, __delta, __size);
  }
  template <class __T> static __T shfl_xor(__T __value, unsigned __flip) {
    return __shfl_xor_sync(__mask(), __value, __flip, __size);
  }
};

// A block, or a tile of it, whose size is known only at run time.
struct thread_group {
  unsigned __tile = 0; // 0 for the whole block

  thread_group(thread_block) {}
  explicit thread_group(unsigned __threads) : __tile(__threads) {}
  template <unsigned __size, class __Parent>
  thread_group(thread_block_tile<__size, __Parent>) : __tile(__size) {}

  unsigned num_threads() const { return __tile ? __tile : thread_block::size(); }
  unsigned size() const { return num_threads(); }
  unsigned thread_rank() const { return thread_block::thread_rank() % size(); }
  void sync(int __line = __builtin_LINE()) const {
    if (__tile)
      __syncwarp(~0u >> (32 - __tile) << (__gpulua::lane() & -__tile), __line);
    else
      __syncthreads(__line);
  }
};

inline thread_group tiled_partition(const thread_group &, unsigned __size) {
  return thread_group(__size);
}
inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
template <unsigned __size, class __Parent>
thread_block_tile<__size> tiled_partition(const __Parent &__parent) {
  return {__parent.thread_rank(), __parent.size()};
}

template <class __Group> void sync(const __Group &__group, int __line = __builtin_LINE()) {
  if constexpr (__is_same(__Group, grid_group))
    __group.sync();
  else
    __group.sync(__line);
}
} // namespace cooperative_groups
