// Device memory is host memory. Linux grants more than it has and kills the process that touches
// it, so all the CPU devices of a process together are held to what the machine has.
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/cpu/cpu.h"

enum { ALIGNMENT = 256, HUGE_PAGE = 2 << 20 };

// A kernel that forgets `if (i < n)` writes up to a block's worth of elements past its array, which
// here would wreck the host's heap. AddressSanitizer has a margin of its own, and checks it.
#ifdef __SANITIZE_ADDRESS__
enum { MARGIN = 0 };
#else
enum { MARGIN = 256 * 8 };
#endif

static atomic_uint_least64_t bytes_in_use;
static pthread_once_t size_once = PTHREAD_ONCE_INIT;
static uint64_t memory_size;

static void apply_container_limit(const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) return;
  char line[32];
  uint64_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
  if (limit && limit < memory_size) memory_size = limit;
  fclose(file);
}

static void measure_memory(void) {
  memory_size = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  apply_container_limit("/sys/fs/cgroup/memory.max");
  apply_container_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes");
}

uint64_t cpu_memory_size(void) {
  pthread_once(&size_once, measure_memory);
  return memory_size;
}

static Status fail_full(size_t bytes) {
  return fail_as(DEVICE_FULL, "the CPU device has no room for %zu more bytes", bytes);
}

Status cpu_alloc(Device *device, size_t bytes, void **memory) {
  uint64_t limit = device->info.memory;
  if (bytes > limit || atomic_load(&bytes_in_use) > limit - bytes) return fail_full(bytes);
  bool huge = bytes >= 2 * (size_t)HUGE_PAGE;
  if (posix_memalign(memory, huge ? HUGE_PAGE : ALIGNMENT, bytes + MARGIN) != 0)
    return fail_full(bytes);
  // Another thread may have taken the room meanwhile. Nothing has been touched yet.
  size_t taken = malloc_usable_size(*memory);
  if (atomic_fetch_add(&bytes_in_use, taken) + taken > limit) {
    cpu_free(device, *memory);
    *memory = NULL;
    return fail_full(bytes);
  }
  if (huge) madvise(*memory, bytes, MADV_HUGEPAGE);
  return OK;
}

void cpu_free(Device *device, void *memory) {
  (void)device;
  atomic_fetch_sub(&bytes_in_use, malloc_usable_size(memory));
  free(memory);
}
