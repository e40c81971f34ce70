// __nv_bfloat16 and __nv_bfloat162.
#pragma once

#include <cuda_fp16.h>

#define GPULUA_HALF __nv_bfloat16
#define GPULUA_PAIR __nv_bfloat162
#define GPULUA_RAW __nv_bfloat16_raw
#define GPULUA_NAME(before, after) before##bfloat16##after
#define GPULUA_PAIR_NAME(before, after) before##bfloat162##after
#define GPULUA_FRACTION_BITS 7
#include "cpu/half.cuh"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 __a) { return {__a, __a}; }
