// memcpy and memset are built in.
#pragma once

#include <stddef.h>

__device__ inline void *memmove(void *to, const void *from, size_t bytes) {
  char *target = (char *)to;
  const char *source = (const char *)from;
  if (target < source)
    for (size_t i = 0; i < bytes; i++) target[i] = source[i];
  else
    while (bytes--) target[bytes] = source[bytes];
  return to;
}

__device__ inline int memcmp(const void *a, const void *b, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    if (int order = ((const unsigned char *)a)[i] - ((const unsigned char *)b)[i]) return order;
  return 0;
}

__device__ inline size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

__device__ inline int strcmp(const char *a, const char *b) { return memcmp(a, b, strlen(a) + 1); }
