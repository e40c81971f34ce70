// The parameters of the sorting kernels, shared with the host.
#pragma once

enum {
  SORT_LANES = 256,
  SORT_ITEMS = 8, // for each lane
  SORT_TILE = SORT_LANES * SORT_ITEMS,
  RECODE_THREADS = 256,
  RECODE_ITEMS = 8,
  REPAIR_THREADS = 512, // also the number of blocks
};

// Rows of keys, and for argsort where each was at first, counted from 1.
typedef struct {
  void *keys;
  long long *positions;
} SortedRows;

typedef struct {
  SortedRows from, to; // to.keys may be NULL
  long long rows, length, tiles_per_row;
  long long width; // sort_tiles: a row's room in a tile; merge_runs: a sorted run. A power of two.
} MergeSortParameters;

typedef struct {
  const void *from;
  void *to;
  unsigned *indices; // for argsort
  long long count;
} RecodeParameters;

typedef struct {
  unsigned needed;
  unsigned nans[REPAIR_THREADS], negative_nans[REPAIR_THREADS]; // in each block's share of the row
} RepairState;

typedef struct {
  const void *original;
  void *sorted, *spare;
  RepairState *state;
  long long count;
  int is_second_launch;
} RepairParameters;
