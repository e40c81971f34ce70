// Loads compiled modules, finds their kernels and variables, and launches.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "device/cpu/cpu.h"
#include "device/cpu/image.h"
#include "device/cpu/workers.h"

enum { PREFERRED_BLOCK = 256 };

typedef struct Function {
  const GpuluaKernel *kernel;
  uint32_t last_grid[3];
  bool was_brief;
  struct Function *next;
} Function;

struct DeviceModule {
  Text image; // kept for its symbol table, which has what dlsym lacks: sizes and hidden names
  void *library;
  uintptr_t base;
  Function *functions;
};

// dlopen hands back an earlier library that had the same path, and descriptors are reused. So the
// path also spells out the module's address, in steps that lead nowhere. It has the process's
// number because to a debugger /proc/self is the debugger.
static void unique_path(const DeviceModule *module, int file, Text *path) {
  char process[32] = {0};
  bool has_number = readlink("/proc/self", process, sizeof process - 1) > 0;
  text_format(path, "/proc/%s/fd/", has_number ? process : "self");
  for (uintptr_t bits = (uintptr_t)module; bits; bits /= 2) text_add(path, bits % 2 ? "./" : "/");
  text_format(path, "%d", file);
}

static Status open_library(DeviceModule *module, int file) {
  Text path = {0};
  unique_path(module, file, &path);
  Status status = text_status(&path);
  if (status == OK) module->library = dlopen(path.data, RTLD_NOW | RTLD_LOCAL);
  text_free(&path);
  TRY(status);
  struct link_map *map = NULL;
  if (!module->library || dlinfo(module->library, RTLD_DI_LINKMAP, &map) != 0) {
    const char *reason = dlerror(), *after_path = reason ? strstr(reason, ": ") : NULL;
    return fail("cannot load a compiled kernel%s", after_path ? after_path : "");
  }
  module->base = map->l_addr;
  return OK;
}

// From a file in memory, so that each load has its own globals and no folder need allow programs.
static Status load_image(DeviceModule *module) {
  const Text *image = &module->image;
  TRY(text_status(image));
  if (!image_is_valid(image)) return fail("this is not a module compiled for the CPU device");
  int file = memfd_create("gpulua-kernel", MFD_CLOEXEC);
  Status status = file >= 0 && write(file, image->data, image->length) == (ssize_t)image->length
                      ? open_library(module, file)
                      : fail("cannot load a compiled kernel: %s", strerror(errno));
  if (file >= 0) close(file);
  return status;
}

Status cpu_load(Device *device, const void *image, size_t bytes, DeviceModule **module) {
  DeviceModule *loaded = host_zalloc(1, sizeof *loaded);
  if (!loaded) return fail_host_memory();
  text_append(&loaded->image, image, bytes);
  Status status = load_image(loaded);
  if (status == OK)
    *module = loaded;
  else
    cpu_unload(device, loaded);
  return status;
}

void cpu_unload(Device *device, DeviceModule *module) {
  (void)device;
  while (module->functions) {
    Function *function = module->functions;
    module->functions = function->next;
    host_free(function);
  }
  if (module->library) dlclose(module->library);
  text_free(&module->image);
  host_free(module);
}

static void *find_variable(const DeviceModule *module, const char *symbol, size_t *bytes) {
  uintptr_t offset;
  bool found = image_find_variable(&module->image, symbol, &offset, bytes);
  return found ? (void *)(module->base + offset) : NULL;
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

Status cpu_global(Device *device, DeviceModule *module, const char *symbol, void **address,
                  size_t *bytes) {
  (void)device;
  *address = find_variable(module, symbol, bytes);
  if (!*address) return fail("the module has no variable '%s'", symbol);
  if (starts_with(symbol, VARIABLE_PREFIX)) {
    const GpuluaVariable *variable = *address;
    *address = (void *)variable->address;
    *bytes = variable->bytes;
  }
  return OK;
}

Status cpu_function(Device *device, DeviceModule *module, const char *symbol,
                    DeviceFunction *function) {
  (void)device;
  size_t bytes;
  const GpuluaKernel *kernel =
      starts_with(symbol, KERNEL_PREFIX) ? find_variable(module, symbol, &bytes) : NULL;
  if (!kernel) return fail("the module has no kernel '%s'", symbol);
  Function *found = module->functions;
  while (found && found->kernel != kernel) found = found->next;
  if (!found) {
    found = host_alloc(sizeof *found);
    if (!found) return fail_host_memory();
    *found = (Function){.kernel = kernel, .next = module->functions};
    module->functions = found;
  }
  uint32_t bound = (uint32_t)(GPULUA_BOUNDS_PRODUCT / image_code_alignment(&module->image));
  size_t shared = image_static_shared_bytes(&module->image);
  *function = (DeviceFunction){
      .handle = found,
      .max_threads = BLOCK_THREADS,
      .preferred_block = bound && bound < PREFERRED_BLOCK ? bound : PREFERRED_BLOCK,
      .static_shared_bytes = shared < STATIC_SHARED_LIMIT ? (uint32_t)shared : STATIC_SHARED_LIMIT,
  };
  return OK;
}

static Status check_launch(const DeviceLimits *limits, const Launch *launch) {
  const GpuluaKernel *kernel = ((const Function *)launch->function)->kernel;
  bool fits = launch->shared_bytes <= limits->shared_bytes &&
              launch->parameter_bytes <= limits->parameter_bytes;
  for (int axis = 0; axis < 3; axis++)
    fits = fits && launch->grid[axis] - 1 < limits->grid[axis] &&
           launch->block[axis] - 1 < limits->block[axis];
  if (!fits || launch->block[0] * launch->block[1] * launch->block[2] > limits->threads_per_block)
    return fail("the launch's grid, block, shared memory or parameters are outside the limits");
  if (launch->parameter_bytes != kernel->parameter_bytes)
    return fail("the kernel takes %u bytes of parameters, and was given %zu",
                kernel->parameter_bytes, launch->parameter_bytes);
  return OK;
}

Status cpu_launch(CpuDevice *cpu, const Launch *launch) {
  TRY(check_launch(&cpu->device.limits, launch));
  Function *function = launch->function;
  alignas(256) char parameters[PARAMETER_LIMIT];
  if (launch->parameter_bytes) memcpy(parameters, launch->parameters, launch->parameter_bytes);
  Work work = {.kernel = function->kernel,
               .grid = launch->grid,
               .block = launch->block,
               .parameters = parameters,
               .catch_faults = cpu->settings->signals};
  // A grid says little of how long it takes, but the last launch of the same one says much.
  if (memcmp(function->last_grid, launch->grid, sizeof launch->grid) != 0) {
    memcpy(function->last_grid, launch->grid, sizeof launch->grid);
    function->was_brief = false;
  }
  return workers_run(&work, &function->was_brief);
}
