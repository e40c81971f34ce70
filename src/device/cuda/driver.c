// Loads and starts the driver, and puts its errors into words.
#include "device/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { PINNED_VERSION = 12000 };

Driver driver;

static pthread_once_t start_once = PTHREAD_ONCE_INIT;
static char start_failure[512];

// A newer driver may return these to a build whose headers lack them.
enum { ERROR_CONTAINED = 226, ERROR_TENSOR_MEMORY_LEAK = 721 };

// After one of these, every call in the process fails the same way.
static bool is_sticky(CUresult result) {
  switch ((int)result) {
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_ECC_UNCORRECTABLE:
  case CUDA_ERROR_EXTERNAL_DEVICE:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_MPS_CLIENT_TERMINATED:
  case CUDA_ERROR_NVLINK_UNCORRECTABLE:
  case ERROR_CONTAINED:
  case ERROR_TENSOR_MEMORY_LEAK: return true;
  default: return false;
  }
}

static const char *remedy(CUresult result) {
  switch (result) {
  case CUDA_ERROR_NO_DEVICE: return "; check nvidia-smi and CUDA_VISIBLE_DEVICES";
  case CUDA_ERROR_NOT_INITIALIZED: return "; CUDA cannot be used in a fork of a process that did";
  case CUDA_ERROR_STUB_LIBRARY: return "; take the toolkit's stubs folder off the loader path";
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: return "; reboot, or reinstall the NVIDIA driver";
  case CUDA_ERROR_DEINITIALIZED: return "; finish with the GPU before the process exits";
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return "; use fewer threads in a block";
  case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE: return "; use fewer blocks";
  case CUDA_ERROR_INVALID_CLUSTER_SIZE: return "; use a cluster of up to 8 blocks";
  case CUDA_ERROR_NO_BINARY_FOR_GPU: return "; compile for this GPU's architecture";
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    return "; the CUDA toolkit is newer than the driver, so update the NVIDIA driver";
  default: return "";
  }
}

Status driver_failure(CUresult result, const char *action) {
  const char *name = NULL, *reason = NULL;
  if (driver.GetErrorName(result, &name) != CUDA_SUCCESS) name = "a CUDA error";
  if (driver.GetErrorString(result, &reason) != CUDA_SUCCESS) reason = "unknown cause";
  // The call that meets a sticky error is seldom its cause, so it goes unnamed.
  if (is_sticky(result)) return fail_as(DEVICE_LOST, "%s (%s)", reason, name);
  return fail_as(result == CUDA_ERROR_OUT_OF_MEMORY ? DEVICE_FULL : FAILED,
                 "cannot %s: %s (%s, %d)%s", action, reason, name, (int)result, remedy(result));
}

Status driver_refuse_fork(void) {
  return fail("CUDA cannot be used after a fork from a process that had started it; "
              "fork before the first use of the GPU, or start a new process");
}

static Status find_functions(void *library) {
  static const struct {
    const char *name;
    void *slot;
  } FUNCTIONS[] = {
#define ENTRY(name, version) {"cu" #name, &driver.name},
      DRIVER_FUNCTIONS(ENTRY)
#undef ENTRY
  };
  PFN_cuGetProcAddress_v12000 find = dlsym(library, "cuGetProcAddress_v2");
  if (!find) return fail("the NVIDIA driver is too old for CUDA 12; update it to 525 or later");
  for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
    void **slot = FUNCTIONS[i].slot;
    CUdriverProcAddressQueryResult found;
    CUresult result =
        find(FUNCTIONS[i].name, slot, PINNED_VERSION, CU_GET_PROC_ADDRESS_DEFAULT, &found);
    if (result == CUDA_ERROR_STUB_LIBRARY)
      return fail("libcuda.so.1 is only a stub%s", remedy(result));
    if (result != CUDA_SUCCESS || !*slot)
      return fail("the NVIDIA driver lacks %s; reinstall or update it", FUNCTIONS[i].name);
  }
  return OK;
}

static void mark_forked(void) { driver.forked = true; }

static Status load_and_start(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return fail("no NVIDIA driver (%s); install one to use a GPU", dlerror());
  TRY(find_functions(library));
  driver.GraphAddEdges = dlsym(library, "cuGraphAddDependencies_v2");
  driver.FuncGetParamInfo = dlsym(library, "cuFuncGetParamInfo");
  int version = 0;
  TRY(driver_check(driver.DriverGetVersion(&version), "read the driver's version"));
  driver.major = version / 1000;
  driver.minor = version % 1000 / 10;
  TRY(driver_check(driver.Init(0), "start the NVIDIA driver"));
  return pthread_atfork(NULL, NULL, mark_forked) == 0 ? OK : fail_host_memory();
}

static void start(void) {
  if (load_and_start() != OK)
    snprintf(start_failure, sizeof start_failure, "%s", failure_message());
}

Status driver_start(void) {
  if (driver.forked) return driver_refuse_fork();
  pthread_once(&start_once, start);
  return start_failure[0] ? fail("%s", start_failure) : OK;
}
