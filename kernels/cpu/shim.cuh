// What NVRTC has built in, for the host's C++ compiler. It precedes every source, so it includes no
// system header: <cmath> alone would triple the time to compile a small kernel.
#pragma once

#include "cpu/language.cuh"

#include "cpu/vectors.cuh"

#include "cpu/threads.cuh"

#include "cpu/atomics.cuh"
#include "cpu/entry.cuh"
#include "cpu/intrinsics.cuh"
#include "cpu/library.cuh"
#include "cpu/maths.cuh"
#include "cpu/special.cuh"
#include "cpu/unsupported.cuh"
