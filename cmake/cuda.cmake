# Adds the CUDA device to gpulua_core.
message(STATUS "gpulua: building without CUDA, so only the CPU device will work")
target_sources(gpulua_core PRIVATE src/device/cuda/absent.c)
