// A copy of an array that kernels sample. It never changes, so any stream may use it at any time.
#pragma once

#include "array/array.h"
#include "device/texture.h"

typedef struct {
  int references;
  Context *context;
  DeviceTexture device;
} Texture;

// Give the form's `channels`, `edge`, `linear`, `normalized` and `fetched`; the array decides the
// rest.
Status texture_create(const Array *array, TextureForm form, Texture **result);
void texture_release(void *object);
