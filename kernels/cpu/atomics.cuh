// Atomics and fences. Every scope is the whole process, and every order is sequential.
// The overloads are CUDA's and no more, so that users can add their own, such as a float atomicMax.
#pragma once

namespace __gpulua {
static thread_local unsigned idle_atomics;

// An atomic that changes nothing may be a spin, waiting for a thread that has yet to run.
template <class T> inline T note_idle(T old, bool idle) {
  if (idle && ++idle_atomics % 256 == 0) ask(GPULUA_PAUSE);
  return old;
}

template <class T> inline bool replace(T *address, T &expected, T value) {
  return __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_SEQ_CST,
                                   __ATOMIC_SEQ_CST);
}

template <class T> inline T atomic_load(T *address) {
  T value;
  __atomic_load(address, &value, __ATOMIC_SEQ_CST);
  return value;
}
} // namespace __gpulua

#define GPULUA_ATOMIC_FETCH(T, name, fetch)                                                        \
  inline T name(T *address, T value) {                                                             \
    return __gpulua::note_idle(fetch(address, value, __ATOMIC_SEQ_CST), value == 0);               \
  }
#define GPULUA_ATOMIC_UPDATE(T, name, changed)                                                     \
  inline T name(T *address, T value) {                                                             \
    T old = __gpulua::atomic_load(address);                                                        \
    while (!__gpulua::replace<T>(address, old, changed)) {                                         \
    }                                                                                              \
    return old;                                                                                    \
  }
#define GPULUA_ATOMIC_SWAP(T)                                                                      \
  inline T atomicCAS(T *address, T expected, T value) {                                            \
    bool replaced = __gpulua::replace(address, expected, value);                                   \
    return __gpulua::note_idle(expected, !replaced || expected == value);                          \
  }
#define GPULUA_ATOMIC_BITS(T)                                                                      \
  GPULUA_ATOMIC_FETCH(T, atomicAnd, __atomic_fetch_and)                                            \
  GPULUA_ATOMIC_FETCH(T, atomicOr, __atomic_fetch_or)                                              \
  GPULUA_ATOMIC_FETCH(T, atomicXor, __atomic_fetch_xor)                                            \
  GPULUA_ATOMIC_UPDATE(T, atomicMin, value < old ? value : old)                                    \
  GPULUA_ATOMIC_UPDATE(T, atomicMax, value > old ? value : old)
#define GPULUA_ATOMIC_INTEGER(T)                                                                   \
  GPULUA_ATOMIC_BITS(T)                                                                            \
  GPULUA_ATOMIC_SWAP(T)                                                                            \
  GPULUA_ATOMIC_FETCH(T, atomicAdd, __atomic_fetch_add)                                            \
  inline T atomicExch(T *address, T value) {                                                       \
    T old = __atomic_exchange_n(address, value, __ATOMIC_SEQ_CST);                                 \
    return __gpulua::note_idle(old, old == value);                                                 \
  }

GPULUA_ATOMIC_INTEGER(int)
GPULUA_ATOMIC_INTEGER(unsigned)
GPULUA_ATOMIC_INTEGER(unsigned long long)
GPULUA_ATOMIC_BITS(long long)
GPULUA_ATOMIC_SWAP(unsigned short)
GPULUA_ATOMIC_FETCH(int, atomicSub, __atomic_fetch_sub)
GPULUA_ATOMIC_FETCH(unsigned, atomicSub, __atomic_fetch_sub)
GPULUA_ATOMIC_UPDATE(unsigned, atomicInc, old >= value ? 0 : old + 1)
GPULUA_ATOMIC_UPDATE(unsigned, atomicDec, old == 0 || old > value ? value : old - 1)
GPULUA_ATOMIC_UPDATE(float, atomicExch, value)
GPULUA_ATOMIC_UPDATE(float, atomicAdd, old + value)
// A template yields to the copy that sources carry under `#if __CUDA_ARCH__ < 600`.
template <class = void>
GPULUA_ATOMIC_UPDATE(double, atomicAdd, old + value)
#undef GPULUA_ATOMIC_INTEGER
#undef GPULUA_ATOMIC_BITS
#undef GPULUA_ATOMIC_SWAP
#undef GPULUA_ATOMIC_UPDATE
#undef GPULUA_ATOMIC_FETCH

inline float2 atomicAdd(float2 *address, float2 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}
inline float4 atomicAdd(float4 *address, float4 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y),
          atomicAdd(&address->z, value.z), atomicAdd(&address->w, value.w)};
}

#define atomicAdd_block atomicAdd
#define atomicSub_block atomicSub
#define atomicExch_block atomicExch
#define atomicMin_block atomicMin
#define atomicMax_block atomicMax
#define atomicInc_block atomicInc
#define atomicDec_block atomicDec
#define atomicCAS_block atomicCAS
#define atomicAnd_block atomicAnd
#define atomicOr_block atomicOr
#define atomicXor_block atomicXor
#define atomicAdd_system atomicAdd
#define atomicSub_system atomicSub
#define atomicExch_system atomicExch
#define atomicMin_system atomicMin
#define atomicMax_system atomicMax
#define atomicInc_system atomicInc
#define atomicDec_system atomicDec
#define atomicCAS_system atomicCAS
#define atomicAnd_system atomicAnd
#define atomicOr_system atomicOr
#define atomicXor_system atomicXor

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
