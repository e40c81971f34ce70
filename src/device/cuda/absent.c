// Stands in for the CUDA device in a build made without the toolkit's headers.
#include "device/device.h"

#define REMEDY                                                                                     \
  "rebuild with -DGPULUA_CUDA=ON and the CUDA toolkit 12 or later, or with scripts/run, "          \
  "which fetches NVIDIA's wheels"

static Status no_cuda(void) { return fail("this build of gpulua has no CUDA; " REMEDY); }

Status cuda_device_count(int *count) {
  *count = 0;
  return no_cuda();
}

Status cuda_device_info(int ordinal, DeviceInfo *info) {
  (void)ordinal, (void)info;
  return no_cuda();
}

Status cuda_device_open(int ordinal, Device **device) {
  (void)ordinal, (void)device;
  return no_cuda();
}

void cuda_describe_libraries(Text *lines) {
  text_add(lines, "CUDA: not in this build; " REMEDY "\n");
}

Status cuda_describe_offline(Text *description) {
  (void)description;
  return no_cuda();
}

Status cuda_compile_offline(const CompileRequest *request, Binary *binary, Text *log) {
  (void)request, (void)binary, (void)log;
  return no_cuda();
}

void cuda_range_push(const char *name) { (void)name; }
void cuda_range_pop(void) {}
