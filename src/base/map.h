// A hash table from byte strings to pointers. It only grows. Start from {0}.
#pragma once

#include <stddef.h>

#include "base/status.h"

typedef struct {
  struct MapSlot *slots;
  size_t count, capacity;
} Map;

void *map_find(const Map *map, const void *key, size_t length);

// The key must be new, and is copied.
Status map_add(Map *map, const void *key, size_t length, void *value);

// Calls `release`, if given, on each value.
void map_free(Map *map, void (*release)(void *value));
