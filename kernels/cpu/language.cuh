// CUDA's keywords, and the few types and templates that need no header under NVRTC.
#pragma once

#define GPULUA_CPU 1
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12 // or sources would take their branches for ancient toolkits
#define __CUDACC_VER_MINOR__ 0

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __maxnreg__(count)
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __inline_hint__
#define __align__(...) __attribute__((aligned(__VA_ARGS__)))
#define __builtin_align__(bytes) __align__(bytes)

// A worker runs one block at a time. `extern __shared__` arrays stay undefined, and the device
// gives them their memory once the module is linked.
#define __shared__ thread_local

// The compiler would keep restricted memory in registers across a barrier.
#define __restrict__
#define __restrict

#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif

#define NULL __null
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;

struct cudaExtent {
  size_t width, height, depth;
};
struct cudaPitchedPtr {
  void *ptr;
  size_t pitch, xsize, ysize;
};

namespace __gpulua {
template <class T> struct identity { using type = T; };
template <class T> struct unreferenced : identity<T> {};
template <class T> struct unreferenced<T &> : identity<T> {};
template <class T> struct unreferenced<T &&> : identity<T> {};

// A parameter of this type takes no part in deduction.
template <class T> using same = typename identity<T>::type;

template <size_t Bytes> constexpr size_t alignment() { return Bytes; }
template <class T> constexpr size_t alignment() { return alignof(T); }

template <class To, class From> inline To bits_as(From from) {
  To to{};
  __builtin_memcpy((void *)&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}
} // namespace __gpulua

// The keyword could not stand after `__shared__`, as it may in CUDA.
#define alignas(...) __align__(__gpulua::alignment<__VA_ARGS__>())

namespace std {
template <class T> constexpr typename __gpulua::unreferenced<T>::type &&move(T &&value) noexcept {
  return static_cast<typename __gpulua::unreferenced<T>::type &&>(value);
}
template <class T> constexpr T &&forward(typename __gpulua::unreferenced<T>::type &value) noexcept {
  return static_cast<T &&>(value);
}
template <class T>
constexpr T &&forward(typename __gpulua::unreferenced<T>::type &&value) noexcept {
  return static_cast<T &&>(value);
}

template <class T> class initializer_list {
  const T *items;
  size_t count;
  constexpr initializer_list(const T *items, size_t count) : items(items), count(count) {}

public:
  constexpr initializer_list() : items(nullptr), count(0) {}
  constexpr size_t size() const { return count; }
  constexpr const T *begin() const { return items; }
  constexpr const T *end() const { return items + count; }
};
} // namespace std
