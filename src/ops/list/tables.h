// What a kernel needs in order to walk a list: its tiles, and its entries' addresses. Both are
// counted, never change, and stay on the device, so a loop uploads nothing.
#pragma once

#include "launch/list.h"

// Lists whose shapes have been found to match share one.
typedef struct {
  int references;
  Context *context;
  size_t count;
  int64_t size, packed_size, tile_count; // see tiling_room for the second
  Block *tiles;                          // once a launch has needed them
  Shape shapes[];
} Tiling;

// The elements that an entry takes where entries stand one after another: each starts aligned.
static inline int64_t tiling_room(const Shape *shape) { return (shape_size(shape) + 15) / 16 * 16; }

Status tiling_create(const List *list, Tiling **result);
void tiling_release(Tiling *tiling);

// Refuses lists that do not match. Otherwise one takes the other's tiling, so that the next check
// is free. The lower address wins, which brings all the lists of a loop to the same one.
Status tiling_match(Tiling **first, Tiling **other);

// Readies tiling->tiles for the current stream.
Status tiling_send(Tiling *tiling);

typedef struct {
  int references;
  Context *context;
  Block *block;
} AddressTable;

// Of the arrays that `entry(source, 0)` and so on give. Each has passed the gate, or is pinned.
Status addresses_create(const Tiling *tiling,
                        const Array *(*entry)(const void *source, size_t index), const void *source,
                        AddressTable **result);
void addresses_release(AddressTable *table);
