// NCCL, as far as we call it. It is no part of the CUDA toolkit, so its header may be absent; these
// declarations hold for every version from 2.10.
#pragma once

#include "device/device.h"

typedef struct NcclComm NcclComm;

typedef struct {
  char bytes[128];
} NcclId;

typedef enum {
  NCCL_INT8,
  NCCL_UINT8,
  NCCL_INT32,
  NCCL_UINT32,
  NCCL_INT64,
  NCCL_UINT64,
  NCCL_FLOAT16,
  NCCL_FLOAT32,
  NCCL_FLOAT64,
  NCCL_BFLOAT16,
} NcclType;

typedef enum { NCCL_SUM, NCCL_PROD, NCCL_MAX, NCCL_MIN } NcclOp;

// Each returns 0 or an error's number. Call them from a LibraryCall, where the GPU's context is
// current.
// clang-format off
#define NCCL_FUNCTIONS(X) \
  X(GetUniqueId, (NcclId *)) \
  X(CommInitRank, (NcclComm **, int size, NcclId, int rank)) \
  X(CommDestroy, (NcclComm *)) \
  X(GroupStart, (void)) \
  X(GroupEnd, (void)) \
  X(AllReduce, (const void *, void *, size_t, NcclType, NcclOp, NcclComm *, DeviceStream *)) \
  X(Reduce, (const void *, void *, size_t, NcclType, NcclOp, int root, NcclComm *, DeviceStream *)) \
  X(ReduceScatter, (const void *, void *, size_t, NcclType, NcclOp, NcclComm *, DeviceStream *)) \
  X(Broadcast, (const void *, void *, size_t, NcclType, int root, NcclComm *, DeviceStream *)) \
  X(AllGather, (const void *, void *, size_t, NcclType, NcclComm *, DeviceStream *)) \
  X(Send, (const void *, size_t, NcclType, int peer, NcclComm *, DeviceStream *)) \
  X(Recv, (void *, size_t, NcclType, int peer, NcclComm *, DeviceStream *))
// clang-format on

typedef struct {
  char bytes[16];
} GpuIdentity;

struct NcclLibrary {
  // Names the hardware, which other processes may number differently or not see.
  Status (*identify)(Device *device, GpuIdentity *identity);
  // Fills in the rest.
  Status (*load)(void);
#define DECLARE(name, parameters) int(*name) parameters;
  NCCL_FUNCTIONS(DECLARE)
#undef DECLARE
  const char *(*GetErrorString)(int error);
};
