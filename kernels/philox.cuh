// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits as a pure function of a key
// and a counter, so that a draw does not depend on which thread or device makes it.
#pragma once

namespace gpulua {

// The seed is the key; `counter` and `stream` are the low and high halves of Philox's counter.
__device__ inline uint4 philox(unsigned long long seed, unsigned long long counter,
                               unsigned long long stream) {
  unsigned key_low = unsigned(seed), key_high = unsigned(seed >> 32);
  uint4 words = {unsigned(counter), unsigned(counter >> 32), unsigned(stream),
                 unsigned(stream >> 32)};
#ifdef GPULUA_CPU
#pragma GCC unroll 10
#else
#pragma unroll
#endif
  for (int round_number = 0; round_number < 10; round_number++) {
    unsigned long long first_product = 0xD2511F53ull * words.x;
    unsigned long long second_product = 0xCD9E8D57ull * words.z;
    words = uint4{unsigned(second_product >> 32) ^ words.y ^ key_low, unsigned(second_product),
                  unsigned(first_product >> 32) ^ words.w ^ key_high, unsigned(first_product)};
    key_low += 0x9E3779B9u;
    key_high += 0xBB67AE85u;
  }
  return words;
}

} // namespace gpulua
