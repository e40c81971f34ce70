// Host allocation. All of the runtime's own goes through here, so that tests can fail any one.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// These return NULL on failure; answer that with fail_host_memory().
void *host_alloc(size_t bytes);
void *host_zalloc(size_t count, size_t size);
void *host_resize(void *memory, size_t bytes);
char *host_strdup(const char *text);
void host_free(void *memory);

// Makes room for `count` items in a growing array. `items` is the address of its pointer.
bool host_grow(void *items, size_t *capacity, size_t count, size_t size);
static inline bool host_reserve(void *items, size_t *capacity, size_t count, size_t size) {
  return count <= *capacity || host_grow(items, capacity, count, size);
}

// For tests: the nth allocation of that kind on this thread fails, once. 0 disarms.
// Returns what was left of the previous count, so 0 means that the fault was met.
typedef enum { HOST_ALLOCATION, DEVICE_ALLOCATION } AllocationKind;
long fail_allocation(AllocationKind kind, long nth);
bool allocation_fails(AllocationKind kind);
// For tests: how many more allocations this thread has made than freed.
long outstanding_allocations(void);
// Counts as this thread's those that another has left to it.
void adopt_allocations(long count);
