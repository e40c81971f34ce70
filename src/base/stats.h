// What one runtime has done, over all its devices.
#pragma once

#include <stdint.h>

typedef struct {
  uint64_t launches; // kernels and library calls
  uint64_t copies;   // uploads, downloads and copies within a device
  uint64_t compiles, cache_hits, syncs;
  uint64_t uploaded_bytes, downloaded_bytes;
  uint64_t live_bytes, peak_bytes; // in blocks that are in use
  uint64_t pooled_bytes;           // held from the device and not in use
  uint64_t pool_growths;           // times that a pool asked its device for more
  uint64_t largest_block;          // since the collector last cleared this
  double compile_seconds, transfer_seconds;
} Stats;
