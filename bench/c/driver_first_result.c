/* The least that a process can do to print a result from the GPU: 1,024 threads each add 2. */
#include "driver.h"

static const char ptx[] = ".version 7.0\n"
                          ".target sm_75\n"
                          ".address_size 64\n"
                          ".visible .entry add_two(.param .u64 total) {\n"
                          "  .reg .u64 address;\n"
                          "  ld.param.u64 address, [total];\n"
                          "  red.add.f32 [address], 2.0;\n"
                          "  ret;\n"
                          "}\n";

int main(void) {
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr total;
  float result;
  void *parameters[] = {&total};
  open_first_device();
  CHECK(cuModuleLoadData(&module, ptx));
  CHECK(cuModuleGetFunction(&kernel, module, "add_two"));
  CHECK(cuMemAlloc(&total, sizeof result));
  CHECK(cuMemsetD32(total, 0, 1));
  CHECK(cuLaunchKernel(kernel, 4, 1, 1, 256, 1, 1, 0, NULL, parameters, NULL));
  CHECK(cuMemcpyDtoH(&result, total, sizeof result));
  printf("%.1f\n", result);
  return 0;
}
