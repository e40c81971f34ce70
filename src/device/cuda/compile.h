// Compiles with NVRTC, which needs no GPU. An architecture is a number such as 90 for sm_90.
#pragma once

#include "device/device.h"

// As DeviceOps.describe_compiler. It does not load NVRTC, so a warm cache never pays for that.
Status nvrtc_describe(int architecture, Text *description);

// As DeviceOps.compile. The image is a cubin, or PTX for a GPU newer than NVRTC.
Status nvrtc_compile(int architecture, const CompileRequest *request, Binary *binary, Text *log);

// Appends "13.0 (path)".
Status nvrtc_version(Text *version);
