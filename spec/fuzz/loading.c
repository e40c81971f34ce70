#include "loading.h"

#include "array/view.h"
#include "base/hash.h"
#include "harness.h"

enum { SHORT_BLOCK = 24 }; // so that small inputs take several

static Loaded loaded;
static uint64_t byte_limit;

const Loaded *loading_start(uint64_t most_bytes) {
  byte_limit = most_bytes;
  loaded = (Loaded){0};
  return &loaded;
}

Status array_create(Context *context, DType dtype, const Shape *shape, Array *out) {
  (void)context;
  REQUIRE(dtype < DTYPE_COUNT && shape->ndim <= MAX_AXES && shape_check(shape) == OK);
  loaded = (Loaded){dtype, *shape, .bytes = (uint64_t)(shape_size(shape) * dtype_size(dtype))};
  REQUIRE(loaded.bytes <= byte_limit);
  *out = (Array){.dtype = dtype, .shape = *shape};
  return OK;
}

// No array here has a buffer.
void buffer_destroy(Buffer *buffer) { REQUIRE(!buffer); }

void view_reverse_axes(Array *view) {
  (void)view;
  loaded.reversed = true;
}

Status blocks_write(const Array *array, int64_t least, BlockFunction produce, void *user) {
  (void)least;
  for (int64_t left = array_size(array); left > 0; left -= SHORT_BLOCK) {
    uint64_t chain[1 + 2 * SHORT_BLOCK] = {loaded.hash};
    int64_t count = left < SHORT_BLOCK ? left : SHORT_BLOCK;
    TRY(produce(user, chain + 1, count));
    for (int i = 0; array->dtype == BOOL && i < count; i++)
      REQUIRE(((const uint8_t *)(chain + 1))[i] <= 1);
    loaded.hash = hash_bytes(chain, sizeof chain);
  }
  return OK;
}

Status load_npy(Input *input) {
  NpyHeader header;
  NpyStream stream = npy_stream_of(input);
  TRY(npy_read_header(&stream, &header));
  return header.letters ? fail("it holds text")
                        : npy_read_elements(&stream, &header, NULL, &(Array){0});
}
