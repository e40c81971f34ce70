#include "device/cpu/network.h"

#include <stdint.h>

// The code is compiled once for each width of vector.
#define INLINED static inline __attribute__((always_inline))

// The network's keys are signed, since vectors compare those alone.
#define DEFINE_STEPS(Key, LOWEST)                                                                  \
  INLINED void exchange_##Key(Key *restrict low, Key *restrict high) {                             \
    _Pragma("GCC unroll 1") for (int lane = 0; lane < NETWORK_ROWS; lane++) {                      \
      Key a = low[lane], b = high[lane];                                                           \
      low[lane] = a < b ? a : b;                                                                   \
      high[lane] = a < b ? b : a;                                                                  \
    }                                                                                              \
  }                                                                                                \
  INLINED void to_lanes_##Key(const Key *restrict rows, Key *restrict lanes, size_t length) {      \
    for (size_t i = 0; i < length; i++)                                                            \
      for (size_t row = 0; row < NETWORK_ROWS; row++)                                              \
        lanes[i * NETWORK_ROWS + row] = rows[row * length + i] ^ (LOWEST);                         \
  }                                                                                                \
  INLINED void to_rows_##Key(const Key *restrict lanes, Key *restrict rows, size_t length) {       \
    for (size_t row = 0; row < NETWORK_ROWS; row++)                                                \
      for (size_t i = 0; i < length; i++)                                                          \
        rows[row * length + i] = lanes[i * NETWORK_ROWS + row] ^ (LOWEST);                         \
  }

DEFINE_STEPS(int32_t, INT32_MIN)
DEFINE_STEPS(int64_t, INT64_MIN)

INLINED void exchange(void *lanes, size_t low, size_t high, int key_bytes) {
  if (key_bytes == 4)
    exchange_int32_t((int32_t *)lanes + low * NETWORK_ROWS, (int32_t *)lanes + high * NETWORK_ROWS);
  else
    exchange_int64_t((int64_t *)lanes + low * NETWORK_ROWS, (int64_t *)lanes + high * NETWORK_ROWS);
}

// Batcher's merge exchange, for any length: Knuth's Algorithm 5.2.2M.
INLINED void merge_exchange(void *lanes, size_t length, int key_bytes) {
  size_t top = 1;
  while (2 * top < length) top *= 2;
  for (size_t bit = top; bit > 0; bit /= 2)
    for (size_t span = top, first = 0, gap = bit; gap > 0;) {
      // Every position whose `bit` is as in `first`.
      for (size_t i = first; i + gap < length; i = (((i | bit) + 1) & ~bit) | first)
        exchange(lanes, i, i + gap, key_bytes);
      gap = span - bit;
      span /= 2;
      first = bit;
    }
}

INLINED void sort_rows(void *keys, void *spare, size_t length, int key_bytes) {
  if (key_bytes == 4) {
    to_lanes_int32_t(keys, spare, length);
    merge_exchange(spare, length, 4);
    to_rows_int32_t(spare, keys, length);
  } else {
    to_lanes_int64_t(keys, spare, length);
    merge_exchange(spare, length, 8);
    to_rows_int64_t(spare, keys, length);
  }
}

#ifdef __x86_64__
__attribute__((target("avx512f"))) static void sort_512(void *keys, void *spare, size_t length,
                                                        int key_bytes) {
  sort_rows(keys, spare, length, key_bytes);
}

__attribute__((target("avx2"))) static void sort_256(void *keys, void *spare, size_t length,
                                                     int key_bytes) {
  sort_rows(keys, spare, length, key_bytes);
}

static int vector_bytes(void) {
  return __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;
}

void network_sort(void *keys, void *spare, size_t length, int key_bytes) {
  if (vector_bytes() == 16)
    sort_rows(keys, spare, length, key_bytes);
  else
    (vector_bytes() == 64 ? sort_512 : sort_256)(keys, spare, length, key_bytes);
}
#else
static int vector_bytes(void) { return 16; }

void network_sort(void *keys, void *spare, size_t length, int key_bytes) {
  sort_rows(keys, spare, length, key_bytes);
}
#endif

// Its work for each key grows with the square of the length's logarithm, and the radix sort's not.
bool network_suits(size_t rows, size_t length, int key_bytes) {
  size_t lanes = (size_t)(vector_bytes() / key_bytes);
  return rows >= NETWORK_ROWS / 2 && length <= 16 * lanes * lanes;
}
