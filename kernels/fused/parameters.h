// The parameters of the fused kernels, shared by C and device code.
#pragma once

enum { MAP_THREADS = 256, REDUCE_THREADS = 256, TILE_SIDE = 64, TILE_ROWS_AT_ONCE = 8 };
enum { MAP_RUN = 2048 }; // the elements that one thread of map_runs takes

typedef struct {
  void *output;
  unsigned long long count;
} MapParameters;

typedef struct {
  void *output;
  unsigned row_tiles, column_tiles;
} TileParameters;

typedef struct {
  void *output, *partials;
  unsigned *tickets;
  unsigned long long outputs;
  unsigned long long count, span; // elements for each output: in all, and in one block
  double divisor;
  unsigned lanes, team;
  unsigned long long root;
} ReduceParameters;
