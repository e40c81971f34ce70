// Hosts on the stand-in driver, where the order of streams shows in the values.
#include <dlfcn.h>
#include <limits.h>
#include <locale.h>

#include "../c/host.h"
#include "base/dlpack.h"
#include "device/cuda/driver.h"
#include "device/cuda/toolkit.h"

static lua_State *open_on_gpu(void) {
  lua_State *L = open_state();
  RUN(L, "gpu.use 'cuda' assert(gpu.device().name == 'Stand-in')");
  return L;
}

static CUstream new_stream(lua_State *L) {
  CUstream stream;
  CHECK(driver.StreamCreate(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS);
  lua_pushlightuserdata(L, stream);
  lua_setglobal(L, "theirs");
  return stream;
}

static void count_deletion(ManagedTensor *tensor) { ++*(int *)tensor->manager_ctx; }

static ManagedTensor offer(int32_t *word, int *deletions) {
  return (ManagedTensor){
      .version = {1, 0},
      .manager_ctx = deletions,
      .deleter = count_deletion,
      .dl_tensor = {.data = word, .device = {kDLCUDA, 0}, .dtype = {kDLInt, 32, 1}}};
}

static void importing(void) {
  lua_State *L = open_on_gpu();
  CUstream theirs = new_stream(L);
  int32_t words[2] = {0};
  int deletions = 0;
  ManagedTensor first = offer(words, &deletions), second = offer(words + 1, &deletions);
  driver.MemsetD32Async((CUdeviceptr)words, 7, 1, CU_STREAM_LEGACY);
  SUCCEEDS(L, gpulua_pushdlpack(L, &first));
  lua_setglobal(L, "a");
  RUN(L, "assert(a:item() == 7) side = gpu.stream()");
  driver.MemsetD32Async((CUdeviceptr)(words + 1), 8, 1, theirs);
  lua_pushlightuserdata(L, &second);
  lua_setglobal(L, "tensor");
  RUN(L, "local b = gpu.fromdlpack(tensor, {stream = theirs}) assert(side:run(b.item, b) == 8)");
  lua_close(L);
  CHECK(deletions == 2);
}

static void exporting(void) {
  lua_State *L = open_on_gpu();
  CUstream streams[] = {CU_STREAM_LEGACY, new_stream(L)};
  RUN(L, "local function make() return gpu.stream():run(gpu.array, {5}, 'int32') end "
         "return make():todlpack(), make():todlpack {stream = theirs}");
  for (int i = 0; i < 2; i++) {
    ManagedTensor *tensor = lua_touserdata(L, i + 1);
    int32_t seen = 0;
    CHECK(tensor->dl_tensor.device.device_type == kDLCUDA &&
          tensor->dl_tensor.device.device_id == 0);
    driver.MemcpyAsync((CUdeviceptr)&seen, (CUdeviceptr)tensor->dl_tensor.data, sizeof seen,
                       streams[i]);
    driver.StreamSynchronize(streams[i]);
    CHECK(seen == 5);
    tensor->deleter(tensor);
  }
  lua_close(L);
}

static void dropping(void) {
  lua_State *L = open_on_gpu();
  int32_t words[2] = {1, 2};
  int releases = 0, deletions = 0;
  gpulua_desc d = describe_vector(words, "int32", 1);
  d.device = "cuda";
  SUCCEEDS(L, gpulua_wrap(L, &d, count_release, &releases));
  lua_setglobal(L, "wrapped");
  ManagedTensor tensor = offer(words + 1, &deletions);
  SUCCEEDS(L, gpulua_pushdlpack(L, &tensor));
  lua_setglobal(L, "imported");
  RUN(L,
      "first, second = gpu.stream(), gpu.stream()\n"
      "b = second:run(imported.copy, imported) busy = gpu.event() second:run(busy.record, busy)\n"
      "a = first:run(wrapped.copy, wrapped)\n"
      "wrapped:free() imported:free() assert(not busy:done())");
  CHECK(releases == 1 && deletions == 0);
  words[0] = 0;
  RUN(L, "gpu.sync()");
  CHECK(deletions == 1);
  words[1] = 0;
  RUN(L, "assert(a[1] == 1 and b:item() == 2)");
  lua_close(L);
}

static void own_cublas(void) {
  char path[PATH_MAX];
  CHECK(realpath(STANDIN_CUBLAS, path) && dlopen(path, RTLD_LAZY));
  CHECK(toolkit_find(LIBRARY_CUBLAS) == OK && strcmp(toolkit_path(LIBRARY_CUBLAS), path) == 0);
}

static void *compile_something(void *L) {
  SUCCEEDS(L, gpulua_setoption(L, "cache_dir", "/dev/null/none"));
  RUN(L, "(gpu.empty(3) * 0.5):eval() assert(gpu.stats().compiles == 1)");
  return NULL;
}

static void compiling(void) {
  char before[256];
  const char *locale = setlocale(LC_ALL, getenv("SPEC_LOCALE") ? getenv("SPEC_LOCALE") : "C.UTF-8");
  CHECK(locale);
  snprintf(before, sizeof before, "%s", locale);
  lua_State *L = open_on_gpu();
  run_with_stack(128 << 10, compile_something, L);
  CHECK(strcmp(setlocale(LC_ALL, NULL), before) == 0);
  lua_close(L);
}

int main(int argc, char **argv) {
  static const Case CASES[] = {
      {"follows the stream that fills an imported tensor", importing},
      {"has the consumer's stream follow an export", exporting},
      {"drains no other stream when a script drops the host's memory", dropping},
      {"uses the cuBLAS that the host has loaded", own_cublas},
      {"compiles on a small stack, and leaves the locale alone", compiling},
  };
  return run_case(CASES, sizeof CASES / sizeof *CASES, argc > 1 ? argv[1] : NULL);
}
