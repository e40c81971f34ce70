// Named ranges for Nsight's timeline. NVTX is all in its header, and does nothing without a tool.
#include "device/device.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

void cuda_range_push(const char *name) { nvtxRangePushA(name); }
void cuda_range_pop(void) { nvtxRangePop(); }
#else
void cuda_range_push(const char *name) { (void)name; }
void cuda_range_pop(void) {}
#endif
