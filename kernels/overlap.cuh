// For kernels that run beside the next one, or whose blocks wait for each other.
#pragma once

namespace gpulua {

// Has the next kernel launched now, to wait for this one's end. Most kernels gain nothing by it.
// It must follow the wait: before it, graphs that also copy memory give wrong results on an H100.
inline void release_next_kernel() {
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// For a thread that waits for another block.
inline void pause_briefly() {
#if defined(GPULUA_CPU) || __CUDA_ARCH__ >= 700
  __nanosleep(32);
#endif
}

} // namespace gpulua
