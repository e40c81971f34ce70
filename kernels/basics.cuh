// What every built-in kernel needs.
#pragma once

namespace gpulua {

typedef long long int64;
typedef unsigned long long uint64;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;

// Each built-in kernel starts with this. From Hopper on it is launched while the one before it is
// still ending, which halves the gap between small kernels, and may touch no memory until then.
inline void await_last_kernel() {
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

} // namespace gpulua
