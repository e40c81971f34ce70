// Where a thread is, and how it meets others: barriers, shuffles, votes, matches and reductions.
#pragma once

#include "cpu/protocol.h"

namespace __gpulua {
// Nothing outside the module can reach these, so the compiler keeps them in registers.
static thread_local uint3 threadIdx, blockIdx;
static thread_local dim3 blockDim{0, 0, 0}, gridDim{0, 0, 0};
static thread_local bool has_waited;
// Its alignment is also that of dynamic shared memory.
alignas(128) static thread_local GpuluaBlock *current_block __attribute__((used));

inline unsigned thread_rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline int lane() { return thread_rank() % 32; }

// Other threads of the block may run before this returns.
inline long long ask(GpuluaRequestKind kind, long long value = 0, int line = 0, unsigned mask = 0,
                     unsigned source_lane = 0) {
  GpuluaBlock *block = current_block;
  uint3 thread = threadIdx;
  block->thread = thread_rank();
  block->request = {kind, mask, source_lane, line, value};
  block->switch_stack(&block->kernel_stack, block->host_stack);
  threadIdx = thread;
  has_waited = true;
  return block->request.value;
}

[[noreturn]] inline void leave(GpuluaRequestKind kind, int line = 0) {
  ask(kind, 0, line);
  __builtin_unreachable();
}

template <class T> inline auto shuffle(unsigned mask, T value, int source, int line) {
  static_assert(sizeof value <= 8, "a shuffle moves at most 8 bytes");
  if constexpr (__is_class(T)) {
    return bits_as<T>(ask(GPULUA_SHUFFLE, bits_as<long long>(value), line, mask, source));
  } else {
    auto promoted = +value;
    return bits_as<decltype(promoted)>(
        ask(GPULUA_SHUFFLE, bits_as<long long>(promoted), line, mask, source));
  }
}
} // namespace __gpulua

using __gpulua::blockDim, __gpulua::blockIdx, __gpulua::gridDim, __gpulua::threadIdx;
constexpr int warpSize = 32;

[[noreturn]] inline void __gpulua_exit_thread() { __gpulua::leave(GPULUA_THREAD_DONE); }

// The caller's line, for messages and to tell one barrier from another.
#define GPULUA_LINE int line = __builtin_LINE()

[[noreturn]] inline void __trap(GPULUA_LINE) { __gpulua::leave(GPULUA_TRAP, line); }
[[noreturn]] inline void __brkpt(GPULUA_LINE) { __trap(line); }
inline void __nanosleep(unsigned) { __gpulua::ask(GPULUA_PAUSE); }

inline void __syncthreads(GPULUA_LINE) { __gpulua::ask(GPULUA_BARRIER, 0, line); }
inline int __syncthreads_count(int predicate, GPULUA_LINE) {
  return (int)__gpulua::ask(GPULUA_BARRIER, predicate, line);
}
inline int __syncthreads_or(int predicate, GPULUA_LINE) {
  return __syncthreads_count(predicate, line) != 0;
}
inline int __syncthreads_and(int predicate, GPULUA_LINE) {
  return __syncthreads_count(!predicate, line) == 0;
}

inline unsigned __activemask(GPULUA_LINE) { return __gpulua::ask(GPULUA_ACTIVE_MASK, 0, line); }
inline unsigned __ballot_sync(unsigned mask, int predicate, GPULUA_LINE) {
  return __gpulua::ask(GPULUA_BALLOT, predicate, line, mask);
}
inline void __syncwarp(unsigned mask = ~0u, GPULUA_LINE) { __ballot_sync(mask, 0, line); }
inline int __any_sync(unsigned mask, int predicate, GPULUA_LINE) {
  return __ballot_sync(mask, predicate, line) != 0;
}
inline int __all_sync(unsigned mask, int predicate, GPULUA_LINE) {
  return __ballot_sync(mask, !predicate, line) == 0;
}
inline int __uni_sync(unsigned mask, int predicate, GPULUA_LINE) {
  return __gpulua::ask(GPULUA_MATCH_ALL, predicate != 0, line, mask);
}

template <class T> inline unsigned __match_any_sync(unsigned mask, T value, GPULUA_LINE) {
  return __gpulua::ask(GPULUA_MATCH_ANY, __gpulua::bits_as<long long>(value), line, mask);
}
template <class T>
inline unsigned __match_all_sync(unsigned mask, T value, int *equal, GPULUA_LINE) {
  *equal = __gpulua::ask(GPULUA_MATCH_ALL, __gpulua::bits_as<long long>(value), line, mask);
  return *equal ? mask : 0;
}

// A warp is cut into segments of `width` lanes; a source beyond a lane's own is the lane itself.
template <class T>
inline auto __shfl_sync(unsigned mask, T value, int source, int width = 32, GPULUA_LINE) {
  return __gpulua::shuffle(mask, value, (__gpulua::lane() & -width) | (source & (width - 1)), line);
}
template <class T>
inline auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, GPULUA_LINE) {
  int lane = __gpulua::lane(), source = lane - (int)(delta % 32);
  return __gpulua::shuffle(mask, value, source < (lane & -width) ? lane : source, line);
}
template <class T>
inline auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, GPULUA_LINE) {
  int lane = __gpulua::lane(), source = lane + (int)(delta % 32);
  return __gpulua::shuffle(mask, value, source > (lane | (width - 1)) ? lane : source, line);
}
template <class T>
inline auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, GPULUA_LINE) {
  int lane = __gpulua::lane(), source = lane ^ (flip & 31);
  return __gpulua::shuffle(mask, value, source > (lane | (width - 1)) ? lane : source, line);
}

#define GPULUA_REDUCE(name, kind, T)                                                               \
  inline T name(unsigned mask, T value, GPULUA_LINE) {                                             \
    return (T)__gpulua::ask(kind, value, line, mask);                                              \
  }
GPULUA_REDUCE(__reduce_add_sync, GPULUA_REDUCE_ADD, int)
GPULUA_REDUCE(__reduce_min_sync, GPULUA_REDUCE_MIN, int)
GPULUA_REDUCE(__reduce_max_sync, GPULUA_REDUCE_MAX, int)
GPULUA_REDUCE(__reduce_add_sync, GPULUA_REDUCE_ADD, unsigned)
GPULUA_REDUCE(__reduce_min_sync, GPULUA_REDUCE_MIN, unsigned)
GPULUA_REDUCE(__reduce_max_sync, GPULUA_REDUCE_MAX, unsigned)
GPULUA_REDUCE(__reduce_and_sync, GPULUA_REDUCE_AND, unsigned)
GPULUA_REDUCE(__reduce_or_sync, GPULUA_REDUCE_OR, unsigned)
GPULUA_REDUCE(__reduce_xor_sync, GPULUA_REDUCE_XOR, unsigned)
#undef GPULUA_REDUCE
#undef GPULUA_LINE
