#include "device/cuda/toolkit.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/cuda/driver.h"
#include "device/cuda/places.h"

enum { OLDEST_CUDA = 12, NEWEST_CUDA = 13, OLDEST_GPU_OF_NEWEST_CUDA = 75 };

static const struct {
  const char *title, *stem;
  int sonames[2];          // under CUDA 12 and 13
  const char *wheel;       // its folder among CUDA 12's wheels
  const char *packages[2]; // on PyPI, under CUDA 12 and 13
} KNOWN[LIBRARY_COUNT] = {
    // clang-format off
    {"NVRTC", "libnvrtc", {12, 13}, "cuda_nvrtc", {"nvidia-cuda-nvrtc-cu12", "nvidia-cuda-nvrtc"}},
    {"cuBLAS", "libcublas", {12, 13}, "cublas", {"nvidia-cublas-cu12", "nvidia-cublas"}},
    {"cuBLASLt", "libcublasLt", {12, 13}, "cublas", {"nvidia-cublas-cu12", "nvidia-cublas"}},
    {"cuFFT", "libcufft", {11, 12}, "cufft", {"nvidia-cufft-cu12", "nvidia-cufft"}},
    {"cuSOLVER", "libcusolver", {11, 12}, "cusolver", {"nvidia-cusolver-cu12", "nvidia-cusolver"}},
    {"cuSPARSE", "libcusparse", {12, 12}, "cusparse", {"nvidia-cusparse-cu12", "nvidia-cusparse"}},
    {"NCCL", "libnccl", {2, 2}, "nccl", {"nvidia-nccl-cu12", "nvidia-nccl-cu13"}},
    // clang-format on
};

// Set under the lock, once each.
static struct {
  char path[PATH_MAX];
  void *handle;
  char failure[1024]; // kept, since a caller with a way of its own asks at every operation
} chosen[LIBRARY_COUNT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool exiting;

typedef struct {
  ToolkitLibrary library;
  int newest, oldest; // major versions of CUDA
  char *path;
} Search;

static int soname(ToolkitLibrary library, int cuda) {
  return KNOWN[library].sonames[cuda - OLDEST_CUDA];
}

static bool has_linker(const char *folder, int cuda) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/libnvJitLink.so.%d", folder, cuda);
  return access(path, F_OK) == 0;
}

// Some sonames are the same under both versions of CUDA, so a neighbour's has to tell.
static bool may_belong_to(ToolkitLibrary library, const char *folder, int cuda) {
  int other = OLDEST_CUDA + NEWEST_CUDA - cuda;
  return soname(library, cuda) != soname(library, other) || has_linker(folder, cuda) ||
         !has_linker(folder, other);
}

static bool search_folder(const char *folder, void *context) {
  const Search *search = context;
  for (int cuda = search->newest; cuda >= search->oldest; cuda--) {
    char path[PATH_MAX];
    int needed = snprintf(path, sizeof path, "%s/%s.so.%d", folder, KNOWN[search->library].stem,
                          soname(search->library, cuda));
    if (needed < PATH_MAX && realpath(path, search->path) &&
        may_belong_to(search->library, folder, cuda))
      return true;
  }
  return false;
}

// The handle is never closed, so that a host's copy stays when the host drops it.
static bool ask_loader(const Search *search, int flags) {
  for (int cuda = search->newest; cuda >= search->oldest; cuda--) {
    char name[64];
    snprintf(name, sizeof name, "%s.so.%d", KNOWN[search->library].stem,
             soname(search->library, cuda));
    void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL | flags);
    struct link_map *map;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && realpath(map->l_name, search->path))
      return true;
  }
  return false;
}

// The libraries call each other, so the rest should come from where the loaded ones did.
static bool search_process(Search *search) {
  return ask_loader(search, RTLD_NOLOAD) ||
         places_visit_loaded(KNOWN[search->library].wheel, search_folder, search);
}

// Two copies of NVRTC share nothing, and a host's, such as PyTorch's, may have few headers.
// The loader's own folders come last, because it can only answer by loading.
static bool search_everywhere(Search search) {
  bool stands_alone = search.library == LIBRARY_NVRTC;
  return (!stands_alone && search_process(&search)) ||
         places_visit(KNOWN[search.library].wheel, search_folder, &search) ||
         (stands_alone && search_process(&search)) || ask_loader(&search, 0);
}

static bool has_old_gpu(void) {
  int count = 0;
  if (!driver.major || driver.DeviceGetCount(&count) != CUDA_SUCCESS) return false;
  for (int i = 0; i < count; i++) {
    CUdevice device;
    int major = 0, minor = 0;
    if (driver.DeviceGet(&device, i) != CUDA_SUCCESS) continue;
    driver.DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver.DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    if (10 * major + minor < OLDEST_GPU_OF_NEWEST_CUDA) return true;
  }
  return false;
}

static Status choose(ToolkitLibrary library) {
  // With no driver nothing will run, so any version serves.
  int allowed = driver.major && driver.major < NEWEST_CUDA ? driver.major : NEWEST_CUDA;
  int wanted = has_old_gpu() ? OLDEST_CUDA : allowed;
  char path[PATH_MAX];
  // A version too new for one GPU may still serve another.
  if (search_everywhere((Search){library, wanted, OLDEST_CUDA, path}) ||
      (wanted < allowed && search_everywhere((Search){library, allowed, allowed, path}))) {
    memcpy(chosen[library].path, path, strlen(path) + 1);
    return OK;
  }
  const char *title = KNOWN[library].title;
  const char *package = KNOWN[library].packages[wanted - OLDEST_CUDA];
  if (search_everywhere((Search){library, NEWEST_CUDA, allowed + 1, path}))
    return fail("%s (%s) is newer than the NVIDIA driver, which supports CUDA %d.%d; update the "
                "driver, run `pip install %s`, or set CUDA_HOME to a CUDA %d toolkit",
                title, path, driver.major, driver.minor, package, driver.major);
  return fail("%s (%s.so.%d) was not found; run `pip install %s`, or install the CUDA toolkit and "
              "set CUDA_HOME to it",
              title, KNOWN[library].stem, soname(library, wanted), package);
}

static Status remember(ToolkitLibrary library, Status status) {
  if (status != OK)
    snprintf(chosen[library].failure, sizeof chosen[library].failure, "%s", failure_message());
  return status;
}

static Status find(ToolkitLibrary library) {
  if (chosen[library].failure[0]) return fail("%s", chosen[library].failure);
  return chosen[library].path[0] ? OK : remember(library, choose(library));
}

static void mark_exiting(void) { exiting = true; }

static Status open_library(ToolkitLibrary library) {
  if (chosen[library].handle) return OK;
  TRY(find(library));
  chosen[library].handle = dlopen(chosen[library].path, RTLD_LAZY | RTLD_LOCAL);
  if (!chosen[library].handle)
    return remember(library,
                    fail("cannot load %s: %s; reinstall it, with the libraries that it needs",
                         KNOWN[library].title, dlerror()));
  atexit(mark_exiting); // registered after the library's own handlers, so it runs before them
  return OK;
}

static Status fill(ToolkitImports *imports) {
  if (imports->filled) return OK;
  TRY(open_library(imports->library));
  for (const ToolkitSymbol *symbol = imports->symbols; symbol->name; symbol++) {
    void *address = toolkit_optional(imports->library, symbol->name);
    if (!address)
      return fail("%s lacks %s; install a newer %s", chosen[imports->library].path, symbol->name,
                  KNOWN[imports->library].title);
    memcpy(symbol->slot, &address, sizeof address);
  }
  imports->filled = true;
  return OK;
}

Status toolkit_load(ToolkitImports *imports) {
  if (imports->filled) return OK;
  pthread_mutex_lock(&lock);
  Status status = fill(imports);
  pthread_mutex_unlock(&lock);
  return status;
}

void *toolkit_optional(ToolkitLibrary library, const char *name) {
  return dlsym(chosen[library].handle, name);
}

Status toolkit_find(ToolkitLibrary library) {
  pthread_mutex_lock(&lock);
  Status status = find(library);
  pthread_mutex_unlock(&lock);
  return status;
}

const char *toolkit_path(ToolkitLibrary library) { return chosen[library].path; }

static void describe_headers(Text *lines) {
  (void)toolkit_find(LIBRARY_NVRTC); // its own line gives any failure
  const char *nvrtc = toolkit_path(LIBRARY_NVRTC);
  if (!*nvrtc) return;
  Text folders = {0};
  places_add_headers(nvrtc, &folders);
  const char *suffix = strstr(nvrtc, "/libnvrtc.so.12") ? "-cu12" : "";
  if (folders.length)
    text_format(lines, "CUDA headers: %s\n", text_string(&folders));
  else
    text_format(
        lines,
        "CUDA headers: none beside NVRTC, so kernels cannot include cuda_fp16.h or CUB; run "
        "`pip install nvidia-cuda-runtime%s nvidia-cuda-cccl%s nvidia-cuda-%s`\n",
        suffix, suffix, *suffix ? "nvcc-cu12" : "crt");
  text_free(&folders);
}

void toolkit_describe(Text *lines) {
  describe_headers(lines);
  for (ToolkitLibrary library = LIBRARY_CUFFT; library < LIBRARY_COUNT; library++)
    text_format(lines, "%s: %s\n", KNOWN[library].title,
                toolkit_find(library) == OK ? toolkit_path(library) : failure_message());
}

bool toolkit_is_exiting(void) { return exiting; }
