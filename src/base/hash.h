// Hashes of byte strings, from xxHash.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t low, high;
} Digest;

uint64_t hash_bytes(const void *bytes, size_t length);
Digest digest_bytes(const void *bytes, size_t length);
