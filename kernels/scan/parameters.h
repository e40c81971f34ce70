// The parameters of the scan kernels, shared with the host.
#pragma once

enum {
  SCAN_THREADS = 256,
  SCAN_THREAD_BYTES = 128, // of running totals, in scan_rows
  SCAN_LEVEL_BITS = 5,     // a node of the look-back tree has a warp's worth of children
  SCAN_CHUNK = 64,         // the steps that one thread of scan_columns takes
};

typedef struct {
  void *out;
  unsigned long long *tree; // zeroed; NULL if no row crosses from one tile to the next
  long long size, length;
} RowScanParameters;

// The input is outer x length x inner, and each line along `length` is cut into chunks.
typedef struct {
  void *out;    // NULL to write the chunks' totals instead
  void *totals; // outer x chunks x inner; with `out`, already scanned
  long long length, inner, chunks, threads;
} ColumnScanParameters;
