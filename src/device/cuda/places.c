#include "device/cuda/places.h"

#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
  const char *wheel;
  PlaceVisitor *visit;
  void *context;
} Walk;

typedef bool Step(const Walk *walk, const char *folder);

static bool step_below(const Walk *walk, Step *step, const char *root, const char *below) {
  char folder[PATH_MAX];
  return snprintf(folder, sizeof folder, "%s/%s", root, below) < PATH_MAX && step(walk, folder);
}

// `variable` holds one folder, or several with colons between them.
static bool step_through(const Walk *walk, Step *step, const char *variable) {
  bool done = false;
  for (const char *next = secure_getenv(variable); !done && next && *next;) {
    size_t length = strcspn(next, ":");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)length, next);
    done = length > 0 && step(walk, folder);
    next += length + (next[length] == ':');
  }
  return done;
}

static bool in_folder(const Walk *walk, const char *folder) {
  return walk->visit(folder, walk->context);
}

static bool in_toolkit(const Walk *walk, const char *root) {
  return step_below(walk, in_folder, root, "lib64") || step_below(walk, in_folder, root, "lib");
}

// The folder named "nvidia" that the wheels share.
static bool in_wheels(const Walk *walk, const char *nvidia) {
  return step_below(walk, in_toolkit, nvidia, "cu13") ||
         step_below(walk, in_toolkit, nvidia, walk->wheel);
}

static bool in_packages(const Walk *walk, const char *packages) {
  return step_below(walk, in_wheels, packages, "nvidia");
}

static bool in_python(const Walk *walk, const char *prefix) {
  Text pattern = {0};
  for (const char *c = prefix; *c; c++)
    text_format(&pattern, strchr("*?[\\", *c) ? "\\%c" : "%c", *c);
  text_add(&pattern, "/lib/python3*/*-packages/nvidia");
  glob_t found = {0};
  bool done = false;
  if (!pattern.failed && glob(text_string(&pattern), 0, NULL, &found) == 0)
    for (size_t i = 0; !done && i < found.gl_pathc; i++) done = in_wheels(walk, found.gl_pathv[i]);
  globfree(&found);
  text_free(&pattern);
  return done;
}

static bool in_home(const Walk *walk, const char *home) {
  return step_below(walk, in_python, home, ".local");
}

static bool above_programs(const Walk *walk, const char *bin) {
  return step_below(walk, in_python, bin, "..");
}

static bool beside_library(const Walk *walk, const char *folder) {
  return in_folder(walk, folder) || step_below(walk, in_wheels, folder, "../..");
}

static int note_loaded(struct dl_phdr_info *object, size_t size, void *folders) {
  static const char *const STEMS[] = {"/libcublas", "/libcusparse.", "/libnvJitLink."};
  (void)size;
  const char *name = strrchr(object->dlpi_name, '/');
  for (size_t i = 0; name && i < COUNT(STEMS); i++)
    if (strncmp(name, STEMS[i], strlen(STEMS[i])) == 0)
      text_format(folders, "%.*s%c", (int)(name - object->dlpi_name), object->dlpi_name, '\0');
  return 0;
}

bool places_visit_loaded(const char *wheel, PlaceVisitor *visit, void *context) {
  const Walk *walk = &(Walk){wheel, visit, context};
  Text folders = {0};
  dl_iterate_phdr(note_loaded, &folders);
  bool done = false;
  for (size_t at = 0; !done && !folders.failed && at < folders.length;) {
    done = beside_library(walk, folders.data + at);
    at += strlen(folders.data + at) + 1;
  }
  text_free(&folders);
  return done;
}

// A whole toolkit goes before an environment, which may hold NVRTC without all of its headers.
bool places_visit(const char *wheel, PlaceVisitor *visit, void *context) {
  static const char *const TOOLKITS[] = {
      TOOLKIT_ROOT, "/usr/local/cuda", "/usr/local/cuda-13", "/usr/local/cuda-12", "/opt/cuda",
  };
  const Walk *walk = &(Walk){wheel, visit, context};
  if (step_through(walk, in_folder, "LD_LIBRARY_PATH") ||
      step_through(walk, in_toolkit, "CUDA_HOME") || step_through(walk, in_toolkit, "CUDA_PATH"))
    return true;
  for (size_t i = 0; i < COUNT(TOOLKITS); i++)
    if (in_toolkit(walk, TOOLKITS[i])) return true;
  return in_python(walk, FETCHED_WHEELS) || step_through(walk, in_toolkit, "CONDA_PREFIX") ||
         step_through(walk, in_python, "VIRTUAL_ENV") ||
         step_through(walk, in_python, "CONDA_PREFIX") ||
         step_through(walk, in_packages, "PYTHONPATH") || step_through(walk, in_home, "HOME") ||
         step_through(walk, above_programs, "PATH");
}

// Adds the folder `relative` to the library, if it holds the file `proof`.
static bool add_header_folder(const char *library, const char *relative, const char *proof,
                              Text *folders) {
  Text path = {0};
  text_format(&path, "%.*s/%s/", (int)(strrchr(library, '/') - library), library, relative);
  char *folder = path.failed ? NULL : realpath(text_string(&path), NULL);
  text_add(&path, proof);
  bool present = folder && !path.failed && access(text_string(&path), R_OK) == 0;
  if (present) text_append(folders, folder, strlen(folder) + 1);
  free(folder);
  text_free(&path);
  return present;
}

void places_add_headers(const char *path, Text *folders) {
  // A toolkit or CUDA 13's wheels, Debian, conda (twice), and CUDA 12's wheels.
  static const char *const ROOTS[] = {
      "../include",
      "../../include",
      "../targets/x86_64-linux/include",
      "../targets/sbsa-linux/include",
      "../../cuda_runtime/include",
  };
  for (size_t i = 0; i < COUNT(ROOTS); i++) {
    if (!add_header_folder(path, ROOTS[i], "cuda_fp16.h", folders)) continue;
    char cccl[64];
    snprintf(cccl, sizeof cccl, "%s/cccl", ROOTS[i]);
    add_header_folder(path, cccl, "cuda/std", folders);
    break;
  }
  add_header_folder(path, "../../cuda_cccl/include", "cuda/std", folders);
  add_header_folder(path, "../../cuda_nvcc/include", "crt", folders);
  add_header_folder(path, "../../curand/include", "curand_kernel.h", folders);
}
