#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local long countdown[2], outstanding;

long fail_allocation(AllocationKind kind, long nth) {
  long left = countdown[kind];
  countdown[kind] = nth;
  return left;
}

bool allocation_fails(AllocationKind kind) { return countdown[kind] && --countdown[kind] == 0; }

long outstanding_allocations(void) { return outstanding; }

void adopt_allocations(long count) { outstanding += count; }

static void *counted(void *memory) {
  outstanding += memory != NULL;
  return memory;
}

void *host_alloc(size_t bytes) {
  return allocation_fails(HOST_ALLOCATION) ? NULL : counted(malloc(bytes ? bytes : 1));
}

void *host_zalloc(size_t count, size_t size) {
  if (allocation_fails(HOST_ALLOCATION)) return NULL;
  return counted(calloc(count ? count : 1, size ? size : 1));
}

void *host_resize(void *memory, size_t bytes) {
  if (!memory) return host_alloc(bytes);
  return allocation_fails(HOST_ALLOCATION) ? NULL : realloc(memory, bytes ? bytes : 1);
}

char *host_strdup(const char *text) {
  size_t bytes = strlen(text) + 1;
  char *copy = host_alloc(bytes);
  return copy ? memcpy(copy, text, bytes) : NULL;
}

void host_free(void *memory) {
  outstanding -= memory != NULL;
  free(memory);
}

bool host_grow(void *items, size_t *capacity, size_t count, size_t size) {
  if (count > SIZE_MAX / 2 / size) return false;
  size_t wanted = count > 2 * *capacity ? count : 2 * *capacity;
  if (wanted < 8) wanted = 8;
  void *memory;
  memcpy(&memory, items, sizeof memory);
  memory = host_resize(memory, wanted * size);
  if (!memory) return false;
  memcpy(items, &memory, sizeof memory);
  *capacity = wanted;
  return true;
}
