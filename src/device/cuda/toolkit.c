// Looks in LD_LIBRARY_PATH, under CUDA_HOME and CUDA_PATH, in the toolkit of the build and in the
// usual folders. The loader itself is asked last, because it can only answer by loading.
#include "device/cuda/toolkit.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/cuda/driver.h"

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

typedef struct {
  const char *stem;
  int newest, oldest; // major versions
  char *path;
} Search;

static bool search_folder(const Search *search, const char *folder, size_t length,
                          const char *below) {
  for (int major = search->newest; length > 0 && major >= search->oldest; major--) {
    char path[PATH_MAX];
    int needed = snprintf(path, sizeof path, "%.*s%s/%s.so.%d", (int)length, folder, below,
                          search->stem, major);
    if (needed < PATH_MAX && realpath(path, search->path)) return true;
  }
  return false;
}

static bool search_library_path(const Search *search) {
  for (const char *folder = secure_getenv("LD_LIBRARY_PATH"); folder && *folder;) {
    size_t length = strcspn(folder, ":");
    if (search_folder(search, folder, length, "")) return true;
    folder += length + (folder[length] == ':');
  }
  return false;
}

static bool search_toolkits(const Search *search) {
  const char *roots[] = {
      secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"), TOOLKIT_ROOT, "/usr/local/cuda",
      "/usr/local/cuda-13",       "/usr/local/cuda-12",       "/opt/cuda",
  };
  for (size_t i = 0; i < sizeof roots / sizeof *roots; i++) {
    size_t length = roots[i] ? strlen(roots[i]) : 0;
    if (search_folder(search, roots[i], length, "/lib64")) return true;
    if (search_folder(search, roots[i], length, "/lib")) return true;
  }
  return false;
}

static bool ask_loader(const Search *search) {
  for (int major = search->newest; major >= search->oldest; major--) {
    char name[64];
    snprintf(name, sizeof name, "%s.so.%d", search->stem, major);
    void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && realpath(map->l_name, search->path))
      return true;
  }
  return false;
}

static bool search_everywhere(Search search) {
  return search_library_path(&search) || search_toolkits(&search) || ask_loader(&search);
}

Status toolkit_find(ToolkitLibrary *library) {
  if (library->path[0]) return OK;
  // With no driver nothing will run, so any version serves.
  int newest = driver.major && driver.major < NEWEST_MAJOR ? driver.major : NEWEST_MAJOR;
  char path[PATH_MAX];
  if (search_everywhere((Search){library->stem, newest, OLDEST_MAJOR, path})) {
    memcpy(library->path, path, strlen(path) + 1);
    return OK;
  }
  if (search_everywhere((Search){library->stem, NEWEST_MAJOR, newest + 1, path}))
    return fail("%s (%s) is newer than the NVIDIA driver, which supports CUDA %d.%d; update the "
                "driver, or set CUDA_HOME to a CUDA %d toolkit",
                library->title, path, driver.major, driver.minor, driver.major);
  return fail("%s (%s.so.%d) was not found; install the CUDA toolkit, or set CUDA_HOME to it",
              library->title, library->stem, newest);
}

Status toolkit_load(ToolkitLibrary *library, const ToolkitSymbol symbols[]) {
  TRY(toolkit_find(library));
  void *handle = dlopen(library->path, RTLD_LAZY | RTLD_LOCAL);
  if (!handle)
    return fail("cannot load %s: %s; reinstall the CUDA toolkit", library->title, dlerror());
  for (const ToolkitSymbol *symbol = symbols; symbol->name; symbol++) {
    void *address = dlsym(handle, symbol->name);
    if (!address)
      return fail("%s lacks %s; reinstall the CUDA toolkit", library->path, symbol->name);
    memcpy(symbol->slot, &address, sizeof address);
  }
  return OK;
}

void toolkit_beside(const ToolkitLibrary *library, const char *name, char path[PATH_MAX]) {
  int folder_length = (int)(strrchr(library->path, '/') - library->path);
  if (snprintf(path, PATH_MAX, "%.*s/%s", folder_length, library->path, name) >= PATH_MAX)
    path[0] = '\0';
}
