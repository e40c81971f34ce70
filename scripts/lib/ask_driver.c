// Prints the newest CUDA that the driver and every GPU can run, as "12 4". Fails with no GPU.
#include <dlfcn.h>
#include <stdio.h>

enum { CUDA_12 = 12000, LAST_CUDA_12 = 12090, LAST_CUDA_13 = 13990, OLDEST_GPU_OF_CUDA_13 = 75 };
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

static int (*find)(const char *name, void **function, int version, long flags, int *found);

static void *function(const char *name) {
  void *address = NULL;
  find(name, &address, CUDA_12, 0, &(int){0});
  return address;
}

int main(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver || !(find = dlsym(driver, "cuGetProcAddress_v2"))) return 1;
  int (*start)(unsigned) = function("cuInit");
  int (*get_version)(int *) = function("cuDriverGetVersion");
  int (*get_count)(int *) = function("cuDeviceGetCount");
  int (*get_attribute)(int *, int, int) = function("cuDeviceGetAttribute");
  int version = 0, count = 0;
  if (!start || start(0) || get_version(&version) || get_count(&count) || count == 0) return 1;
  if (version > LAST_CUDA_13) version = LAST_CUDA_13;
  for (int device = 0; device < count; device++) {
    int major = 0, minor = 0;
    get_attribute(&major, CAPABILITY_MAJOR, device);
    get_attribute(&minor, CAPABILITY_MINOR, device);
    if (10 * major + minor < OLDEST_GPU_OF_CUDA_13 && version > LAST_CUDA_12)
      version = LAST_CUDA_12;
  }
  printf("%d %d\n", version / 1000, version % 1000 / 10);
  return 0;
}
