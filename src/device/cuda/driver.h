// The CUDA driver, loaded at run time and started once for the process.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <stdbool.h>

#include "base/status.h"

// Each function with the version that gave it the signature it has in CUDA 12.0. Newer drivers
// hand out other signatures under the same names, so both the lookup and the types are pinned.
#define DRIVER_FUNCTIONS(X)                                                                        \
  X(Init, 2000)                                                                                    \
  X(DriverGetVersion, 2020)                                                                        \
  X(GetErrorName, 6000)                                                                            \
  X(GetErrorString, 6000)                                                                          \
  X(DeviceGet, 2000)                                                                               \
  X(DeviceGetCount, 2000)                                                                          \
  X(DeviceGetName, 2000)                                                                           \
  X(DeviceGetUuid, 11040)                                                                          \
  X(DeviceCanAccessPeer, 4000)                                                                     \
  X(DeviceGetAttribute, 2000)                                                                      \
  X(DeviceTotalMem, 3020)                                                                          \
  X(DevicePrimaryCtxRetain, 7000)                                                                  \
  X(DevicePrimaryCtxRelease, 11000)                                                                \
  X(CtxGetCurrent, 4000)                                                                           \
  X(CtxPushCurrent, 4000)                                                                          \
  X(CtxPopCurrent, 4000)                                                                           \
  X(CtxEnablePeerAccess, 4000)                                                                     \
  X(CtxSynchronize, 2000)                                                                          \
  X(MemAlloc, 3020)                                                                                \
  X(MemFree, 3020)                                                                                 \
  X(MemGetInfo, 3020)                                                                              \
  X(MemHostAlloc, 2020)                                                                            \
  X(MemFreeHost, 2000)                                                                             \
  X(PointerGetAttributes, 7000)                                                                    \
  X(MemcpyAsync, 4000)                                                                             \
  X(MemsetD8Async, 3020)                                                                           \
  X(MemsetD16Async, 3020)                                                                          \
  X(MemsetD32Async, 3020)                                                                          \
  X(Memcpy3DAsync, 3020)                                                                           \
  X(Array3DCreate, 3020)                                                                           \
  X(ArrayDestroy, 2000)                                                                            \
  X(TexObjectCreate, 5000)                                                                         \
  X(TexObjectDestroy, 5000)                                                                        \
  X(TensorMapEncodeTiled, 12000)                                                                   \
  X(ModuleLoadDataEx, 2010)                                                                        \
  X(ModuleUnload, 2000)                                                                            \
  X(ModuleGetFunction, 2000)                                                                       \
  X(ModuleGetGlobal, 3020)                                                                         \
  X(FuncGetAttribute, 2020)                                                                        \
  X(FuncSetAttribute, 9000)                                                                        \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                               \
  X(LaunchKernelEx, 11060)                                                                         \
  X(LaunchKernel, 4000)                                                                            \
  X(StreamCreate, 2000)                                                                            \
  X(StreamDestroy, 4000)                                                                           \
  X(StreamQuery, 2000)                                                                             \
  X(StreamSynchronize, 2000)                                                                       \
  X(StreamWaitEvent, 3020)                                                                         \
  X(StreamBeginCapture, 10010)                                                                     \
  X(StreamEndCapture, 10000)                                                                       \
  X(EventCreate, 2000)                                                                             \
  X(EventDestroy, 4000)                                                                            \
  X(EventRecord, 2000)                                                                             \
  X(EventQuery, 2000)                                                                              \
  X(EventSynchronize, 2000)                                                                        \
  X(EventElapsedTime, 2000)                                                                        \
  X(GraphCreate, 10000)                                                                            \
  X(GraphAddKernelNode, 12000)                                                                     \
  X(GraphAddMemcpyNode, 10000)                                                                     \
  X(GraphAddMemsetNode, 10000)                                                                     \
  X(GraphExecKernelNodeSetParams, 12000)                                                           \
  X(GraphExecMemcpyNodeSetParams, 10020)                                                           \
  X(GraphExecMemsetNodeSetParams, 10020)                                                           \
  X(GraphInstantiateWithFlags, 11040)                                                              \
  X(GraphLaunch, 10000)                                                                            \
  X(GraphDestroy, 10000)                                                                           \
  X(GraphExecDestroy, 10000)

// CUgraphEdgeData, which the headers have only from 12.3.
typedef struct {
  unsigned char from_port, to_port, type, reserved[5];
} GraphEdge;

typedef struct {
#define DECLARE(name, version) PFN_cu##name##_v##version name;
  DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
  // NULL before CUDA 12.3.
  CUresult (*GraphAddEdges)(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                            const GraphEdge *edges, size_t count);
  // NULL before CUDA 12.4.
  CUresult (*FuncGetParamInfo)(CUfunction function, size_t index, size_t *offset, size_t *bytes);
  int major, minor; // the newest CUDA that it supports; 0 if it did not load
  bool forked;      // this process is a child of the one that started it
} Driver;

// Written only by driver_start, and in a child as it is forked.
extern Driver driver;

// May be repeated, from any thread.
Status driver_start(void);

Status driver_refuse_fork(void);

// Sets the message, "cannot <action>: <reason>", and sorts out the full and the lost device.
Status driver_failure(CUresult result, const char *action);

static inline Status driver_check(CUresult result, const char *action) {
  return result == CUDA_SUCCESS ? OK : driver_failure(result, action);
}
