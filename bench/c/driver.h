/* What the bare-driver programs share: they stop at the first error. */
#ifndef GPULUA_BENCH_DRIVER_H
#define GPULUA_BENCH_DRIVER_H

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check_result(call, #call)

static inline _Noreturn void fail(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(1);
}

static inline void check_result(CUresult result, const char *call) {
  if (result == CUDA_SUCCESS) return;
  const char *name = NULL;
  cuGetErrorName(result, &name);
  fail(call, name ? name : "unknown error");
}

static inline CUdevice open_first_device(void) {
  CUdevice device;
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  return device;
}

#endif
