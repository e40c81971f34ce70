// Cutting an array into views that each fit in a block.
#include "files/blocks.h"

#include "array/view.h"
#include "base/memory.h"
#include "fuse/gate.h"
#include "runtime/transfer.h"

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

// The largest view that fits in a block and starts where the last one ended.
static Array next_view(const Blocks *blocks) {
  Array view = blocks->array;
  for (int64_t first = blocks->done; view.shape.ndim > 0;) {
    int64_t length = view.shape.lengths[0], inner = array_size(&view) / length;
    int64_t position = first / inner;
    if (inner <= blocks->capacity) {
      view_range(&view, 0, position, smaller(blocks->capacity / inner, length - position), 1);
      break;
    }
    view_fix(&view, 0, position);
    first %= inner;
  }
  return view;
}

static Status allocate(Blocks *blocks, const Array *array, int64_t least) {
  int64_t size = dtype_size(array->dtype), usual = BLOCK_BYTES / size;
  *blocks = (Blocks){.array = *array};
  blocks->capacity = smaller(least > usual ? least : usual, array_size(array));
  blocks->elements = host_alloc((size_t)(blocks->capacity * size));
  return blocks->elements ? OK : fail_host_memory();
}

Status blocks_open(Blocks *blocks, const Array *array, int64_t least) {
  TRY(allocate(blocks, array, least));
  TRY(array_check(array));
  TRY(queue_refuse_capture(array_context(array), "reading a value"));
  return evaluate(array);
}

Status blocks_next(Blocks *blocks) {
  blocks->count = 0;
  if (blocks->done == array_size(&blocks->array)) return OK;
  Array view = next_view(blocks);
  TRY(array_read(&view, blocks->elements));
  blocks->count = array_size(&view);
  blocks->done += blocks->count;
  return OK;
}

void blocks_close(Blocks *blocks) {
  host_free(blocks->elements);
  blocks->elements = NULL;
}

Status blocks_read(const Array *array, int64_t least, BlockFunction consume, void *user) {
  Blocks blocks;
  Status status = blocks_open(&blocks, array, least);
  while (status == OK && blocks.done < array_size(array)) {
    status = blocks_next(&blocks);
    if (status == OK) status = consume(user, blocks.elements, blocks.count);
  }
  blocks_close(&blocks);
  return status;
}

Status blocks_write(const Array *array, int64_t least, BlockFunction produce, void *user) {
  Blocks blocks;
  Status status = allocate(&blocks, array, least);
  while (status == OK && blocks.done < array_size(array)) {
    Array view = next_view(&blocks);
    status = produce(user, blocks.elements, array_size(&view));
    if (status == OK) status = array_write(&view, blocks.elements);
    blocks.done += array_size(&view);
  }
  blocks_close(&blocks);
  return status;
}
