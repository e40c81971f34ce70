// Images that kernels read through the GPU's sampling hardware.
#pragma once

#include "device/device.h"

typedef enum { EDGE_CLAMP, EDGE_WRAP, EDGE_MIRROR, EDGE_BORDER } TextureEdge;

struct TextureForm {
  DType dtype; // float32, float16, or an integer of up to 32 bits
  int channels;
  size_t extent[3]; // x first; 0 for an axis that it lacks
  TextureEdge edge;
  bool linear, normalized;
  bool fetched; // by tex1Dfetch, which takes another kind of storage and does no sampling
};

struct DeviceTexture {
  uint64_t handle; // a cudaTextureObject_t
  void *storage;
  bool fetched;
};
