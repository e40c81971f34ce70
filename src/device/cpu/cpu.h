// The CPU device's parts. All work is done by the time that it is submitted.
#pragma once

#include "device/cpu/toolchain.h"
#include "device/device.h"

typedef struct {
  Device device;
  const Settings *settings;
  Toolchain toolchain;
  Mailbox mailbox;
  unsigned fault_claim;
} CpuDevice;

enum { PARAMETER_LIMIT = 4096 };

// A module describes the request's nth name in a variable called one of these, then n.
#define KERNEL_PREFIX "__gpulua_kernel_"
#define VARIABLE_PREFIX "__gpulua_variable_"

// memory.c
uint64_t cpu_memory_size(void);
Status cpu_alloc(Device *device, size_t bytes, void **memory);
void cpu_free(Device *device, void *memory);

// source.c: the whole translation unit, and the request's symbols.
Status cpu_write_source(const CompileRequest *request, Text *source, Text *symbols);

// compile.c
Status cpu_describe_compiler(Device *device, Text *description);
Status cpu_compile(Device *device, const CompileRequest *request, Binary *binary, Text *log);

// module.c
Status cpu_load(Device *device, const void *image, size_t bytes, DeviceModule **module);
void cpu_unload(Device *device, DeviceModule *module);
Status cpu_function(Device *device, DeviceModule *module, const char *symbol,
                    DeviceFunction *function);
Status cpu_global(Device *device, DeviceModule *module, const char *symbol, void **address,
                  size_t *bytes);
Status cpu_launch(CpuDevice *cpu, const Launch *launch);

// blas.c
extern const BlasLibrary CPU_BLAS;

// fft.c
extern const FftLibrary CPU_FFT;

// lapack.c
extern const SolverLibrary CPU_SOLVER;

// sort.c. The second offers only what CUB does, so that tests reach the kernels around that.
extern const SortLibrary CPU_SORT, CPU_SORT_AS_GPU;
