// The way into a kernel: unpacks its parameters, and runs a block's threads as a plain loop.
#pragma once

namespace __gpulua {
constexpr unsigned align_up(unsigned offset, unsigned alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

// A reference travels as a pointer.
template <class T> struct Slot { T value; };

struct Parameters {
  const char *bytes;
  unsigned offset;
  template <class T> const T &next() {
    offset = align_up(offset, alignof(Slot<T>)) + sizeof(Slot<T>);
    return ((const Slot<T> *)(bytes + offset - sizeof(Slot<T>)))->value;
  }
};

// The loop is a constructor because braces evaluate their arguments in order.
template <auto kernel, class... Types> struct ThreadLoop {
  __attribute__((always_inline)) ThreadLoop(unsigned first, Types... arguments) {
    const uint3 size = blockDim;
    unsigned x = first, y = 0, z = 0;
    if (first >= size.x)
      x = first % size.x, y = first / size.x % size.y, z = first / size.x / size.y;
    for (; z < size.z; z++, y = 0)
      for (; y < size.y; y++, x = 0)
        for (; x < size.x; x++) {
          threadIdx = {x, y, z};
          has_waited = false;
          kernel(arguments...);
          // While this thread waited, another loop took over those after it.
          if (has_waited) leave(GPULUA_THREAD_DONE);
        }
  }
};

template <auto kernel, class... Types>
__attribute__((noinline)) void run_block(GpuluaBlock *block) {
  gridDim = {block->grid[0], block->grid[1], block->grid[2]};
  blockDim = {block->size[0], block->size[1], block->size[2]};
  blockIdx = {block->index[0], block->index[1], block->index[2]};
  Parameters parameters{(const char *)block->parameters, 0};
  ThreadLoop<kernel, Types...>{block->first_thread, parameters.next<Types>()...};
  leave(GPULUA_BLOCK_DONE);
}

// A worker's first use of thread-local storage may clobber vector registers (glibc bug 31372), so
// it comes in a function that has nothing to keep in them.
template <auto kernel, class... Types> void enter(GpuluaBlock *block) {
  current_block = block;
  run_block<kernel, Types...>(block);
}

template <auto kernel, class... Types> constexpr GpuluaKernel describe(void (*)(Types...)) {
  unsigned bytes = 0;
  ((bytes = align_up(bytes, alignof(Slot<Types>)) + sizeof(Slot<Types>)), ...);
  return {enter<kernel, Types...>, bytes};
}
} // namespace __gpulua

constexpr unsigned __gpulua_bounds_alignment(unsigned threads, unsigned = 0, unsigned = 0) {
  threads = threads < 4 ? 4 : threads > 1024 ? 1024 : threads;
  return GPULUA_BOUNDS_PRODUCT >> (31 - __builtin_clz(threads));
}
#define __launch_bounds__(...)                                                                     \
  __attribute__((noinline, aligned(__gpulua_bounds_alignment(__VA_ARGS__))))

// These follow the user's source, so they use only reserved names.
template <auto kernel> constexpr GpuluaKernel __gpulua_describe_kernel() {
  return __gpulua::describe<kernel>(kernel);
}
template <class T> constexpr GpuluaVariable __gpulua_describe_variable(T *address) {
  return {address, sizeof(T)};
}
typedef GpuluaKernel __gpulua_kernel;
typedef GpuluaVariable __gpulua_variable;
