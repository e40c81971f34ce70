// The parameters of the fused kernels, shared by C and device code.
#pragma once

enum { MAP_THREADS = 256, REDUCE_THREADS = 256, TILE_SIDE = 64, TILE_ROWS_AT_ONCE = 8 };
enum { MAP_RUN = 8192 };     // the elements that one thread of map_runs takes
enum { REDUCE_TILE = 1024 }; // the most outputs that one thread of reduce_loops takes across
enum { ROW_THREADS = 1024, ROW_CLUSTER = 8 };

// How an axis continues past its ends. With PAD_FAR added, it does so for more than its length.
enum PadMode { PAD_CONSTANT, PAD_EDGE, PAD_WRAP, PAD_REFLECT, PAD_SYMMETRIC, PAD_FAR = 8 };

typedef struct {
  unsigned long long count;
} MapParameters;

typedef struct {
  unsigned row_tiles, column_tiles;
} TileParameters;

typedef struct {
  void *partials;
  unsigned *tickets;
  unsigned long long outputs;
  unsigned long long count, span; // elements for each output: in all, and in one block
  unsigned lanes;                 // the outputs that a block takes
} ReduceParameters;

typedef struct {
  unsigned long long rows, count;
  unsigned lanes; // the rows that a block takes
  unsigned width; // that block's threads for each, rounded up to a power of two
} RowParameters;
