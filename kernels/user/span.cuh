// gpu::span and gpu::view: arrays that know their shape, and check each index against it.
// Their layouts are what src/launch/pack.c writes.
#pragma once

#include "fault.cuh"
#include "user/sites.h"

extern "C" {
__device__ GpuluaSites gpulua_sites;
}

namespace gpu {
template <class T> class span;
template <class T, int N> class view;
} // namespace gpu

// Before NVRTC 12.9, a failed check cannot tell its line.
#if defined(__CUDACC_RTC__) && !__has_builtin(__builtin_LINE)
#define GPULUA_CALLER_FILE() ""
#define GPULUA_CALLER_LINE() 0
#else
#define GPULUA_CALLER_FILE __builtin_FILE
#define GPULUA_CALLER_LINE __builtin_LINE
#endif

namespace gpulua {

// Converting to this at the call is how an operator[] learns its caller's line.
struct Index {
  long long value;
  const char *file;
  int line;

  // Under NVRTC, a default template argument here would make it report this very line.
  template <class I>
  __device__ __forceinline__ Index(I index, const char *in_file = GPULUA_CALLER_FILE(),
                                   int at_line = GPULUA_CALLER_LINE())
      : value((long long)index), file(in_file), line(at_line) {
    static_assert(sizeof(index % 1) > 0, "an index must be an integer");
  }
};

static __device__ __attribute__((noinline, cold, unused)) void
report_bounds(long long index, long long size, int axis, const char *file, int line) {
  FaultLink link = gpulua_sites.link;
  unsigned hash = gpulua_file_hash(file);
  const GpuluaSite *site = gpulua_sites.sites, *end = site + gpulua_sites.count;
  while (site != end && (site->file != hash || line < site->first_line || line > site->last_line))
    site++;
  if (site != end) link = {link.record, link.claim, site->source, site->kernel, site->line_offset};
  report_fault(link, FAULT_BOUNDS, index, size, axis, line);
}

__device__ __forceinline__ long long checked(Index index, long long size, int axis = -1) {
#ifndef GPULUA_NO_CHECKS
  if (__builtin_expect((unsigned long long)index.value >= (unsigned long long)size, 0)) {
    report_bounds(index.value, size, axis, index.file, index.line);
    stop_thread();
  }
#endif
  return index.value;
}

// A table of arrays is sent once and serves many launches, so its entries cannot be assigned.
template <class T> struct Entry { using type = T; };
template <class T> struct Entry<T *> { using type = T *const; };
template <class T> struct Entry<gpu::span<T>> { using type = const gpu::span<T>; };
template <class T, int N> struct Entry<gpu::view<T, N>> { using type = const gpu::view<T, N>; };

template <int> using IndexOn = Index;

// Counts the axes out, to give operator() one Index for each.
template <class T, int Left, int... Axes>
struct Strided : Strided<T, Left - 1, Left - 1, Axes...> {};

template <class T, int... Axes> struct Strided<T, 0, Axes...> {
  T *first;
  long long lengths[sizeof...(Axes)], steps[sizeof...(Axes)];

  __device__ __forceinline__ T &operator()(IndexOn<Axes>... indices) const {
    long long offset = 0;
    ((offset += checked(indices, lengths[Axes], sizeof...(Axes) > 1 ? Axes : -1) * steps[Axes]),
     ...);
    return first[offset];
  }
};

} // namespace gpulua

namespace gpu {

template <class T> class span {
public:
  using element_type = typename gpulua::Entry<T>::type;

  span() = default;
  __device__ __forceinline__ span(element_type *data, long long size) : first(data), count(size) {}
  template <class U, class = decltype(static_cast<element_type *const *>(
                         (typename gpulua::Entry<U>::type **)0))>
  __device__ __forceinline__ span(const span<U> &other) : span(other.data(), other.size()) {}

  __device__ __forceinline__ long long size() const { return count; }
  __device__ __forceinline__ bool empty() const { return count == 0; }
  __device__ __forceinline__ element_type *data() const { return first; }
  __device__ __forceinline__ element_type *begin() const { return first; }
  __device__ __forceinline__ element_type *end() const { return first + count; }
  __device__ __forceinline__ element_type &operator[](gpulua::Index index) const {
    return first[gpulua::checked(index, count)];
  }

private:
  element_type *first;
  long long count;
};

template <class T, int N> class view : gpulua::Strided<T, N> {
  static_assert(N >= 1 && N <= 8, "a gpu::view has 1 to 8 axes");

public:
  using element_type = T;
  using gpulua::Strided<T, N>::operator();

  __device__ __forceinline__ T *data() const { return this->first; }
  __device__ __forceinline__ long long shape(gpulua::Index axis) const {
    return this->lengths[gpulua::checked(axis, N)];
  }
  __device__ __forceinline__ long long stride(gpulua::Index axis) const {
    return this->steps[gpulua::checked(axis, N)];
  }
  __device__ __forceinline__ long long size() const {
    long long product = 1;
    for (int axis = 0; axis < N; axis++) product *= this->lengths[axis];
    return product;
  }

  template <int Axes = N> __device__ __forceinline__ T &operator[](gpulua::Index index) const {
    static_assert(Axes == 1, "index a gpu::view with several axes as v(i, j)");
    return this->first[gpulua::checked(index, this->lengths[0]) * this->steps[0]];
  }

  // The element at that place in row-major order.
  __device__ __forceinline__ T &flat(gpulua::Index index) const {
    long long rest = gpulua::checked(index, size()), offset = 0;
    for (int axis = N - 1; axis > 0; axis--) {
      offset += rest % this->lengths[axis] * this->steps[axis];
      rest /= this->lengths[axis];
    }
    return this->first[offset + rest * this->steps[0]];
  }
};

} // namespace gpu
