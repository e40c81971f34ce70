// The CPU device's sorts. Elements become unsigned keys in the same order, for radix.inc.
#include "device/libraries/sort.h"

#include <string.h>

#include "device/cpu/cpu.h"

enum { FEW_ITEMS = 20, FEW_WORDS = 80, WIDEST_DIGIT = 11, CACHE_BYTES = 512 << 10 };

typedef struct {
  int shift, width, passes;
} Digits;

// What does not fit the cache is first cut into runs that do. What fits is sorted on enough bits to
// leave few ties, allowing for a float's exponent, whose bits say little.
static Digits choose_digits(uint64_t differing, size_t count, size_t item_bytes) {
  int high = 64 - __builtin_clzll(differing), span = high - __builtin_ctzll(differing);
  int magnitude = 64 - __builtin_clzll(count);
  int widest = magnitude < WIDEST_DIGIT ? magnitude : WIDEST_DIGIT;
  int wanted = count * item_bytes > CACHE_BYTES ? WIDEST_DIGIT : magnitude + 10;
  int passes = ((wanted < span ? wanted : span) + widest - 1) / widest;
  if (passes * widest < span) return (Digits){high - passes * widest, widest, passes};
  return (Digits){high - span, (span + passes - 1) / passes, passes};
}

typedef struct __attribute__((packed, aligned(4))) {
  uint64_t key;
  uint32_t index;
} Pair;

#define ITEM uint32_t
#define KEY(item) (item)
#define NAMED(name) name##_32
#include "device/cpu/radix.inc"

#define ITEM uint64_t
#define KEY(item) (item)
#define NAMED(name) name##_64
#include "device/cpu/radix.inc"

#define ITEM Pair
#define KEY(item) ((item).key)
#define NAMED(name) name##_pairs
#include "device/cpu/radix.inc"

// How the bits of a dtype map to keys. Inlined with a constant size, its loops are simple ones.
typedef struct {
  uint64_t sign;     // 0 if unsigned
  uint64_t infinity; // 0 for integers
} Coding;

#define FOR_EACH_SIZE static inline __attribute__((always_inline))

static Coding coding_of(DType dtype) {
  uint64_t sign = DTYPES[dtype].kind == KIND_UNSIGNED ? 0 : 1ull << (8 * dtype_size(dtype) - 1);
  int fraction_bits = dtype == FLOAT16 ? 10 : dtype == BFLOAT16 ? 7 : dtype == FLOAT32 ? 23 : 52;
  return (Coding){sign, dtype_is_float(dtype) ? sign - (1ull << fraction_bits) : 0};
}

FOR_EACH_SIZE uint64_t load(const void *elements, size_t index, int size) {
  return size == 1   ? ((const uint8_t *)elements)[index]
         : size == 2 ? ((const uint16_t *)elements)[index]
         : size == 4 ? ((const uint32_t *)elements)[index]
                     : ((const uint64_t *)elements)[index];
}

FOR_EACH_SIZE void store(void *elements, size_t index, int size, uint64_t bits) {
  if (size == 1) ((uint8_t *)elements)[index] = (uint8_t)bits;
  if (size == 2) ((uint16_t *)elements)[index] = (uint16_t)bits;
  if (size == 4) ((uint32_t *)elements)[index] = (uint32_t)bits;
  if (size == 8) ((uint64_t *)elements)[index] = bits;
}

static inline bool is_nan(Coding coding, uint64_t bits) {
  return coding.infinity && (bits & (coding.sign - 1)) > coding.infinity;
}

// A negative float's key is its negation, so both zeros share one.
static inline uint64_t encode(Coding coding, uint64_t bits) {
  uint64_t negative = -(uint64_t)(coding.infinity && (bits & coding.sign));
  return ((bits ^ coding.sign) & ~negative) | ((2 * coding.sign - bits) & negative);
}

static inline uint64_t decode(Coding coding, uint64_t key) {
  uint64_t negative = -(uint64_t)(coding.infinity && !(key & coding.sign));
  return ((key ^ coding.sign) & ~negative) | ((2 * coding.sign - key) & negative);
}

// The same for whole rows of the commonest size, in loops that compilers vectorise. False if the
// row has a NaN or a negative zero.
static bool encode_words(Coding coding, const uint32_t *row, uint32_t *keys, size_t count) {
  uint32_t sign = (uint32_t)coding.sign, flips = coding.infinity ? sign - 1 : 0, is_special = 0;
  for (size_t i = 0; i < count; i++) {
    is_special |= ((row[i] & flips) > (uint32_t)coding.infinity) | (row[i] == sign);
    keys[i] = row[i] ^ sign ^ (-(row[i] >> 31) & flips);
  }
  return !is_special || !flips;
}

static void decode_words(Coding coding, uint32_t *keys, size_t count) {
  uint32_t sign = (uint32_t)coding.sign, flips = coding.infinity ? sign - 1 : 0;
  for (size_t i = 0; i < count; i++) keys[i] ^= sign ^ (-(~keys[i] >> 31) & flips);
}

// Keys lose the signs of zeros and leave NaNs out, so both are copied from the row, in its order.
FOR_EACH_SIZE void sort_values(Coding coding, int size, const void *row, void *out, size_t count,
                               void *workspace) {
  int key_size = size == 8 ? 8 : 4;
  void *keys = size == key_size ? out : (uint32_t *)workspace + count;
  size_t numbers = count, zero = 0;
  bool has_negative_zero = false, is_plain = size == 4 && encode_words(coding, row, keys, count);
  if (!is_plain) numbers = 0;
  for (size_t i = 0; i < count && !is_plain; i++) {
    uint64_t bits = load(row, i, size);
    store(keys, numbers, key_size, encode(coding, bits));
    numbers += !is_nan(coding, bits);
    has_negative_zero |= coding.infinity && bits == coding.sign;
  }
  if (size == 8)
    radix_sort_64(keys, workspace, numbers, 0);
  else
    radix_sort_32(keys, workspace, numbers, 0);
  if (is_plain) {
    decode_words(coding, keys, count);
    return;
  }
  while (has_negative_zero && load(keys, zero, key_size) != coding.sign) zero++;
  for (size_t i = 0; i < numbers; i++) store(out, i, size, decode(coding, load(keys, i, key_size)));
  if (numbers == count && !has_negative_zero) return;
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = load(row, i, size);
    if (is_nan(coding, bits)) store(out, numbers++, size, bits);
    if (has_negative_zero && !(bits & (coding.sign - 1))) store(out, zero++, size, bits);
  }
}

// A key of up to 32 bits shares a word with its index.
FOR_EACH_SIZE void sort_positions(Coding coding, int size, const void *row, uint64_t *out,
                                  size_t count, void *workspace) {
  Pair *pairs = workspace;
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = load(row, i, size);
    uint64_t key = is_nan(coding, bits) ? 2 * coding.sign - 1 : encode(coding, bits);
    if (size == 8)
      pairs[i] = (Pair){key, (uint32_t)i};
    else
      out[i] = key << 32 | i;
  }
  if (size == 8)
    radix_sort_pairs(pairs, pairs + count, count, 0);
  else
    radix_sort_64(out, workspace, count, 32);
  for (size_t i = 0; i < count; i++) out[i] = (size == 8 ? pairs[i].index : (uint32_t)out[i]) + 1;
}

FOR_EACH_SIZE void sort_each_row(const SortRows *job, int size, void *workspace) {
  Coding coding = coding_of(job->dtype);
  size_t count = (size_t)job->length;
  for (int64_t first = 0; first < job->rows * job->length; first += job->length) {
    const void *row = (const char *)job->keys + first * size;
    if (job->positions)
      sort_positions(coding, size, row, (uint64_t *)job->out + first, count, workspace);
    else
      sort_values(coding, size, row, (char *)job->out + first * size, count, workspace);
  }
}

static Status run_rows(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device, (void)stream;
  const SortRows *job = call->arguments;
  switch (dtype_size(job->dtype)) {
  case 1: sort_each_row(job, 1, call->workspace); break;
  case 2: sort_each_row(job, 2, call->workspace); break;
  case 4: sort_each_row(job, 4, call->workspace); break;
  default: sort_each_row(job, 8, call->workspace);
  }
  return OK;
}

static Status sort_rows(Device *device, const SortRows *job, LibraryCall *call) {
  (void)device;
  int size = dtype_size(job->dtype);
  size_t each = !job->positions ? (size == 4 ? 4 : 8) : size == 8 ? 2 * sizeof(Pair) : 8;
  *call = LIBRARY_CALL(run_rows, job, each * (size_t)job->length);
  return OK;
}

static Status run_row(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device, (void)stream;
  const Sort *job = call->arguments;
  Coding coding = coding_of(job->dtype);
  int size = dtype_size(job->dtype);
  size_t count = (size_t)job->count;
  Pair *pairs = call->workspace;
  for (size_t i = 0; i < count; i++)
    pairs[i] =
        (Pair){encode(coding, load(job->keys, i, size)) << (64 - job->key_bits), (uint32_t)i};
  radix_sort_pairs(pairs, pairs + count, count, 0);
  for (size_t i = 0; i < count; i++) {
    store(job->sorted_keys, i, size, load(job->keys, pairs[i].index, size));
    if (job->has_values) job->sorted_values[i] = job->values[pairs[i].index];
  }
  return OK;
}

static Status sort_row(Device *device, const Sort *job, LibraryCall *call) {
  (void)device;
  *call = LIBRARY_CALL(run_row, job, 2 * sizeof(Pair) * (size_t)job->count);
  return OK;
}

const SortLibrary CPU_SORT = {sort_row, sort_rows}, CPU_SORT_AS_GPU = {sort_row, NULL};
