// The parameters of the kernels that index by arrays. Shared by C and kernels.
#pragma once

#include "fault_record.h"

enum { WALK_AXES = 8 };

// Divides any number below 2^63 by `value` with one multiplication.
typedef struct {
  long long value;
  unsigned long long multiplier;
  int shift;
} WalkLength;

// The arrays that move together: the one that is indexed, its positions, and the values that are
// read out of it or written into it.
enum { WALK_INDEXED, WALK_POSITIONS, WALK_VALUES, WALK_ARRAYS };

// Takes a row-major element number to a byte offset in each array. It has at least one axis.
typedef struct {
  int ndim;
  WalkLength lengths[WALK_AXES];
  long long strides[WALK_AXES][WALK_ARRAYS];
} Walk;

enum { GATHER_THREADS = 256, GATHER_BATCH = 4 };

typedef struct {
  char *indexed;
  const char *positions;
  char *values; // NULL when `constant` is written everywhere
  unsigned long long constant[2];
  long long count;
  int wide_words;         // the walk counts runs of 16 bytes, not elements
  int covered;            // how many axes a position fixes
  int first_axis;         // as faults name it
  long long position_gap; // bytes between the coordinates of one position
  struct {
    long long length, stride;
  } axes[WALK_AXES];
  Walk walk;
  FaultLink link;
} GatherParameters;

// A block takes one tile of a mask, and each of its threads one 32-bit word of that.
enum {
  MASK_THREADS = 256,
  MASK_TILE = MASK_THREADS * 32,
  MASK_SCAN_THREADS = 1024,
  MASK_SCAN_BATCH = 8,
};

// A mask, packed.
typedef struct {
  long long size;
  unsigned *bits;    // whole tiles of them
  unsigned *counts;  // of each tile; this and the next have room for whole scan batches
  long long *starts; // how many elements are kept before each tile
  long long *total;
} MaskBits;

typedef struct {
  MaskBits mask;
  const char *indexed;
  char *out;
  Walk walk;
} MaskParameters;
