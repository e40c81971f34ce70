// Passing an array of any size and layout through a bounded piece of host memory, in row-major
// order. A block never splits a position on the first axis that would fit in one.
#pragma once

#include "array/array.h"

// A block holds at most this much, or `least` elements if that is more.
enum { BLOCK_BYTES = 16 << 20 };

typedef struct {
  Array array; // borrowed
  void *elements;
  int64_t count; // in the present block; 0 after the last
  int64_t done, capacity;
} Blocks;

// Computes the array if it is pending. blocks_close must follow, even if this fails.
Status blocks_open(Blocks *blocks, const Array *array, int64_t least);
// Brings the next block to the host.
Status blocks_next(Blocks *blocks);
// May be repeated.
void blocks_close(Blocks *blocks);

typedef Status (*BlockFunction)(void *user, void *elements, int64_t count);

// Calls `consume` on each block of the array.
Status blocks_read(const Array *array, int64_t least, BlockFunction consume, void *user);
// Writes the array with what `produce` puts in each block.
Status blocks_write(const Array *array, int64_t least, BlockFunction produce, void *user);
