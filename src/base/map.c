#include "base/map.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

typedef struct MapSlot {
  uint64_t hash;
  void *key, *value;
  size_t length;
} MapSlot;

void *map_find(const Map *map, const void *key, size_t length) {
  if (map->count == 0) return NULL;
  uint64_t hash = hash_bytes(key, length);
  for (size_t i = hash;; i++) {
    const MapSlot *slot = &map->slots[i & (map->capacity - 1)];
    if (!slot->key) return NULL;
    if (slot->hash == hash && slot->length == length && memcmp(slot->key, key, length) == 0)
      return slot->value;
  }
}

static void place(MapSlot *slots, size_t capacity, MapSlot slot) {
  size_t i = slot.hash;
  while (slots[i & (capacity - 1)].key) i++;
  slots[i & (capacity - 1)] = slot;
}

static Status grow(Map *map) {
  size_t capacity = map->capacity ? 2 * map->capacity : 32;
  MapSlot *slots = host_zalloc(capacity, sizeof *slots);
  if (!slots) return fail_host_memory();
  for (size_t i = 0; i < map->capacity; i++)
    if (map->slots[i].key) place(slots, capacity, map->slots[i]);
  host_free(map->slots);
  map->slots = slots;
  map->capacity = capacity;
  return OK;
}

Status map_add(Map *map, const void *key, size_t length, void *value) {
  if (2 * map->count >= map->capacity) TRY(grow(map));
  void *copy = host_alloc(length);
  if (!copy) return fail_host_memory();
  memcpy(copy, key, length);
  place(map->slots, map->capacity, (MapSlot){hash_bytes(key, length), copy, value, length});
  map->count++;
  return OK;
}

void map_free(Map *map, void (*release)(void *value)) {
  for (size_t i = 0; i < map->capacity; i++) {
    if (map->slots[i].key && release) release(map->slots[i].value);
    host_free(map->slots[i].key);
  }
  host_free(map->slots);
  *map = (Map){0};
}
