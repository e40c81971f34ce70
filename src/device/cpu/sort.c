// The CPU device's sorts. Elements become unsigned keys in the same order, for radix.inc.
#include "device/libraries/sort.h"

#include <string.h>

#include "device/cpu/cpu.h"
#include "device/cpu/network.h"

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

// The same for whole rows of 4 or 8 bytes, in loops that compilers vectorise. Encoding gives false
// if a row has a NaN or a negative zero.
#define DEFINE_WORD_CODING(Word, TOP)                                                              \
  static bool encode_##Word(Coding coding, const Word *row, Word *keys, size_t count) {            \
    Word sign = (Word)coding.sign, flips = coding.infinity ? sign - 1 : 0, specials = 0;           \
    for (size_t i = 0; i < count; i++) {                                                           \
      Word size = row[i] & flips;                                                                  \
      specials |= ((Word)coding.infinity - size) | (row[i] & (size - 1));                          \
      keys[i] = row[i] ^ sign ^ (-(row[i] >> (TOP)) & flips);                                      \
    }                                                                                              \
    return !(specials >> (TOP)) || !flips;                                                         \
  }                                                                                                \
  static void decode_##Word(Coding coding, const Word *keys, Word *out, size_t count) {            \
    Word sign = (Word)coding.sign, flips = coding.infinity ? sign - 1 : 0;                         \
    for (size_t i = 0; i < count; i++) out[i] = keys[i] ^ sign ^ (-(~keys[i] >> (TOP)) & flips);   \
  }

DEFINE_WORD_CODING(uint32_t, 31)
DEFINE_WORD_CODING(uint64_t, 63)

static int key_size_of(int size) { return size == 8 ? 8 : 4; }

// What encoding found in a row.
typedef struct {
  size_t numbers; // the elements that are not NaN
  bool is_plain, has_negative_zero;
} Contents;

// The keys of the numbers come first, and the highest key stands for each NaN.
FOR_EACH_SIZE Contents encode_row(Coding coding, int size, const void *row, void *keys,
                                  size_t count) {
  if ((size == 4 && encode_uint32_t(coding, row, keys, count)) ||
      (size == 8 && encode_uint64_t(coding, row, keys, count)))
    return (Contents){count, .is_plain = true};
  Contents found = {0};
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = load(row, i, size);
    store(keys, found.numbers, key_size_of(size), encode(coding, bits));
    found.numbers += !is_nan(coding, bits);
    found.has_negative_zero |= coding.infinity && bits == coding.sign;
  }
  for (size_t i = found.numbers; i < count; i++) store(keys, i, key_size_of(size), UINT64_MAX);
  return found;
}

// Keys lose the signs of zeros and leave NaNs out, so both are copied from the row, in its order.
FOR_EACH_SIZE void decode_row(Coding coding, int size, Contents found, const void *row,
                              const void *keys, void *out, size_t count) {
  if (found.is_plain) {
    if (size == 4) decode_uint32_t(coding, keys, out, count);
    if (size == 8) decode_uint64_t(coding, keys, out, count);
    return;
  }
  int key_size = key_size_of(size);
  size_t numbers = found.numbers, zero = 0;
  while (found.has_negative_zero && load(keys, zero, key_size) != coding.sign) zero++;
  for (size_t i = 0; i < numbers; i++) store(out, i, size, decode(coding, load(keys, i, key_size)));
  if (numbers == count && !found.has_negative_zero) return;
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = load(row, i, size);
    if (is_nan(coding, bits)) store(out, numbers++, size, bits);
    if (found.has_negative_zero && !(bits & (coding.sign - 1))) store(out, zero++, size, bits);
  }
}

FOR_EACH_SIZE void sort_values(Coding coding, int size, const void *row, void *out, size_t count,
                               void *workspace) {
  void *keys = size >= 4 ? out : (uint32_t *)workspace + count;
  Contents found = encode_row(coding, size, row, keys, count);
  if (size == 8)
    radix_sort_64(keys, workspace, found.numbers, 0);
  else
    radix_sort_32(keys, workspace, found.numbers, 0);
  decode_row(coding, size, found, row, keys, out, count);
}

// Sorts up to NETWORK_ROWS rows.
FOR_EACH_SIZE void sort_together(Coding coding, int size, const char *rows, char *out,
                                 size_t row_count, size_t count, char *workspace) {
  size_t row_bytes = count * (size_t)size, key_bytes = count * (size_t)key_size_of(size);
  char *keys = workspace + NETWORK_ROWS * key_bytes;
  Contents found[NETWORK_ROWS];
  for (size_t i = 0; i < row_count; i++)
    found[i] = encode_row(coding, size, rows + i * row_bytes, keys + i * key_bytes, count);
  memset(keys + row_count * key_bytes, 0, (NETWORK_ROWS - row_count) * key_bytes);
  network_sort(keys, workspace, count, key_size_of(size));
  for (size_t i = 0; i < row_count; i++)
    decode_row(coding, size, found[i], rows + i * row_bytes, keys + i * key_bytes,
               out + i * row_bytes, count);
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

static bool uses_network(const SortRows *job) {
  return !job->positions &&
         network_suits((size_t)job->rows, (size_t)job->length, key_size_of(dtype_size(job->dtype)));
}

FOR_EACH_SIZE void sort_each_row(const SortRows *job, int size, void *workspace) {
  Coding coding = coding_of(job->dtype);
  size_t count = (size_t)job->length;
  bool together = uses_network(job);
  for (int64_t done = 0; done < job->rows; done += together ? NETWORK_ROWS : 1) {
    int64_t first = done * job->length, left = job->rows - done;
    const void *row = (const char *)job->keys + first * size;
    if (job->positions)
      sort_positions(coding, size, row, (uint64_t *)job->out + first, count, workspace);
    else if (together)
      sort_together(coding, size, row, (char *)job->out + first * size,
                    left < NETWORK_ROWS ? (size_t)left : NETWORK_ROWS, count, workspace);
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
  if (uses_network(job)) each = (size_t)key_size_of(size) * 2 * NETWORK_ROWS;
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
