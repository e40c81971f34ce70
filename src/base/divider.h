// Division by a length that is known before a launch, as a multiplication and a shift.
#pragma once

#include <stdint.h>

// For a dividend below 2^bits, the quotient is dividend * multiplier >> (bits + shift).
typedef struct {
  uint64_t multiplier; // of bits + 1 bits
  int shift;
} Divider;

// `bits` is at most 63.
static inline Divider divider_for(uint64_t length, int bits) {
  int shift = length > 1 ? 64 - __builtin_clzll(length - 1) : 0;
  return (Divider){(uint64_t)(((__uint128_t)1 << (bits + shift)) / length) + 1, shift};
}
