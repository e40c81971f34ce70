// NDEBUG may have changed since the last time.
#include "cpu/assert.cuh"
