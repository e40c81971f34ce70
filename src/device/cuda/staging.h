// Transfers between pageable host memory and the GPU, through pinned blocks that are made as they
// are needed. Start from {0}, and call with the context current.
#pragma once

#include "device/cuda/driver.h"

enum { RING_BLOCKS = 16, MAX_LANES = 8 };

typedef struct {
  char *data;
  CUevent idle; // follows the last copy that uses the block
} PinnedBlock;

// One thread's pair of blocks: the GPU copies one while the thread copies the other.
typedef struct {
  PinnedBlock blocks[2];
} Lane;

typedef struct {
  // Small transfers take turns in these, oldest first. The last is open: copies on `stream` use
  // its first `used` bytes, and its event is recorded only when it is left.
  PinnedBlock ring[RING_BLOCKS];
  int ring_count;
  size_t used;
  CUstream stream;

  Lane lanes[MAX_LANES];
} Staging;

typedef struct {
  CUcontext context;
  CUstream stream;
  char *host;
  CUdeviceptr device;
  size_t bytes;
} Transfer;

// As DeviceOps.upload and download.
CUresult staging_upload(Staging *staging, const Transfer *transfer);
CUresult staging_download(Staging *staging, const Transfer *transfer);

// Waits for the stream, and forgets it, so that it may then be destroyed.
CUresult staging_wait(Staging *staging, CUstream stream);

// Once no work is in flight.
void staging_close(Staging *staging);
