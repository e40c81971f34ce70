// What a kernel that was compiled from Lua needs besides numbers. It follows gpulua.cuh.
#pragma once

#include "lua/numbers.cuh"

namespace gpulua::lua {

static __attribute__((noinline, cold, unused)) void record(unsigned sites, int site, int64 first,
                                                           int64 second) {
  FaultLink link = {gpulua_sites.link.record, gpulua_sites.link.claim, sites, 0, 0};
  report_fault(link, FAULT_LUA, first, second, -1, site);
}

[[noreturn]] __forceinline__ void stop(unsigned sites, int site, int64 first, int64 second) {
  record(sites, site, first, second);
  stop_thread();
}

// Every variable is declared before it has a value.
struct Generator : gpu::rng {
  Generator(uint64 with_seed = 0, uint64 on_stream = 0) : rng(with_seed, on_stream) {}
};

// ---- math.random. Each thread has a stream of its own.

inline int64 random_bits(uint64 seed, uint64 drawn) {
  uint64 row = gpu::index(2) * thread_count(1) + gpu::index(1);
  uint4 words = philox(seed, drawn, row * thread_count(0) + gpu::index(0));
  return uint64(words.x) << 32 | words.y;
}

inline int64 between(uint64 random, int64 low, int64 high) {
  uint64 count = bits(high) - bits(low) + 1;
  return low + (count ? __umul64hi(random, count) : random);
}

// ---- Collectives. A thread that has returned would leave them with stale memory to read.

__forceinline__ bool block_is_whole() {
  return __syncthreads_count(1) == int(blockDim.x * blockDim.y * blockDim.z);
}

__forceinline__ bool lane_is_active(int64 lane) {
  unsigned active = __ballot_sync(~0u, 1);
  return lane >= 1 && lane <= 32 && (active >> (lane - 1) & 1);
}

// ---- Atomics, for every dtype. Each returns the old element.

template <class T, bool = sizeof(T) == 8> struct WordFor { using type = unsigned; };
template <class T> struct WordFor<T, true> { using type = uint64; };
template <class T> using Word = typename WordFor<T>::type;

// A narrow element is changed through the word that holds it.
template <class T, class Change> T update(T *element, Change change) {
  size_t at = size_t(element) % sizeof(Word<T>);
  Word<T> *address = (Word<T> *)((char *)element - at), word = *(volatile Word<T> *)address;
  for (;;) {
    Word<T> shifted = word >> 8 * at, fresh = 0;
    T old;
    memcpy(&old, &shifted, sizeof old);
    T changed = change(old);
    memcpy(&fresh, &changed, sizeof changed);
    Word<T> mask = ~Word<T>(0) >> 8 * (sizeof(Word<T>) - sizeof(T)) << 8 * at;
    Word<T> wanted = (word & ~mask) | fresh << 8 * at;
#ifndef GPULUA_CPU // where a thread that spins gives way to the others only within an atomic
    // Most threads that race for a maximum change nothing, and need not get in the others' way.
    if (wanted == word) return old;
#endif
    Word<T> found = atomicCAS(address, word, wanted);
    if (found == word) return old;
    word = found;
  }
}

template <class T> constexpr bool is_word = sizeof(T) >= 4 && !Traits<T>::is_float;

template <class T> T atomic_add(T *element, T value) {
  if constexpr (is_word<T>)
    return atomicAdd((Word<T> *)element, Word<T>(value));
  else if constexpr (sizeof(T) >= 4)
    return atomicAdd(element, value);
  else
    return update(element, [=](T old) { return cast<T>(widen(old) + widen(value)); });
}

// Lua sees a uint64 as a signed integer, and so it compares.
template <class T> auto as_lua(T x) {
  if constexpr (is_same<T, uint64>)
    return int64(x);
  else
    return widen(x);
}

#define GPULUA_ATOMIC(name, native, Native, changed)                                               \
  template <class T> T name(T *element, T value) {                                                 \
    if constexpr (is_word<T>)                                                                      \
      return native((Native *)element, (Native)value);                                             \
    else                                                                                           \
      return update(element, [=](T old) { return T(changed); });                                   \
  }
GPULUA_ATOMIC(atomic_min, atomicMin, decltype(as_lua(value)),
              widen(value) < widen(old) ? value : old)
GPULUA_ATOMIC(atomic_max, atomicMax, decltype(as_lua(value)),
              widen(old) < widen(value) ? value : old)
GPULUA_ATOMIC(atomic_band, atomicAnd, Word<T>, old &value)
GPULUA_ATOMIC(atomic_bor, atomicOr, Word<T>, old | value)
GPULUA_ATOMIC(atomic_bxor, atomicXor, Word<T>, old ^ value)
GPULUA_ATOMIC(atomic_swap, atomicExch, Word<T>, ((void)old, value))
#undef GPULUA_ATOMIC

template <class T> T atomic_cas(T *element, T expected, T value) {
  if constexpr (is_word<T>)
    return atomicCAS((Word<T> *)element, Word<T>(expected), Word<T>(value));
  else
    return update(element, [=](T old) { return widen(old) == widen(expected) ? value : old; });
}

} // namespace gpulua::lua
