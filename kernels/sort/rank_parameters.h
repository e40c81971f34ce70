// The parameters of the kernels that find elements by their rank. Shared by C and kernels.
#pragma once

enum { RANK_THREADS = 256, RANK_BATCH = 8, RANK_DIGIT_BITS = 11, RANK_BINS = 1 << RANK_DIGIT_BITS };

// One search through one row. All zeros is its start.
typedef struct {
  unsigned long long key; // the digits of the wanted key that are known, and zeros below them
  unsigned column;        // the same for its column, which breaks ties
  int known_bits;         // of the key, and then of the column
  unsigned before;        // how many elements precede all that have those digits
  unsigned candidates;    // how many have been collected
  unsigned arrivals;      // of the blocks that share the row, in this pass
  int is_narrow;          // few enough candidates are left
} RankSearch;

typedef struct {
  const void *rows;
  const long long *ranks; // from 1, for each search; NULL when the first `count` are wanted
  void *values;
  long long *positions; // with no ranks
  RankSearch *searches;
  unsigned *bins;           // RANK_BINS zeros for each search, when blocks share a row
  unsigned long long *keys; // of the candidates: `capacity` for each search
  unsigned *columns;        // likewise
  unsigned length, count, capacity;
  unsigned searches_per_row, parts, part_length; // each block reads one part of a row
  unsigned lanes;                                // that place one candidate: 1 or 32
  int column_bits;
  int descending;
  int collects_only;        // the last launch, when blocks share a row
  unsigned long long slots; // for candidates, in all
} RankParameters;
