// __half and __half2.
#pragma once

#define GPULUA_HALF __half
#define GPULUA_PAIR __half2
#define GPULUA_RAW __half_raw
#define GPULUA_NAME(before, after) before##half##after
#define GPULUA_PAIR_NAME(before, after) before##half2##after
#define GPULUA_FRACTION_BITS 10
#include "cpu/half.cuh"

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;
inline __half2 __half2half2(__half __a) { return {__a, __a}; }
