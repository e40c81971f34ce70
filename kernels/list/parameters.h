// The parameters of the kernels that compute over lists, shared by C and device code.
#pragma once

enum { LIST_THREADS = 256, LIST_TILE = 4096, LIST_STATE_BYTES = 32 };

// A run of at most LIST_TILE elements of one entry.
typedef struct {
  long long first;  // within the entry
  long long packed; // where it would lie if the entries stood one after another
  unsigned entry, count;
} ListTile;

typedef struct {
  const ListTile *tiles;
  unsigned long long tile_count;
  // For list_map. If there is a backup, what the outputs held goes there first.
  void *const *outputs;
  void *backup;
  // For list_reduce.
  void *result, *partials;
  unsigned *ticket;
  double divisor;
} ListParameters;
