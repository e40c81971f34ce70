#include "queue/pool.h"

#include "base/memory.h"
#include "queue/backlog.h"
#include "queue/borrowed.h"
#include "queue/fault.h"
#include "queue/recording.h"
#include "queue/stream.h"

// Even an exact block is whole words, since the devices have no narrower atomics.
enum {
  WORD = 4,
  GRAIN = 256,
  FEWEST_PER_SLAB = 16,
  MOST_SLAB_GROWTH = 16,
  SPARE_BYTES = 256 << 20
};

// One allocation from the device, cut into equal blocks.
typedef struct Slab {
  struct Slab *previous, *next;
  size_t bytes;
  int count, live;
  Block blocks[];
} Slab;

// Eight classes to each doubling, so that rounding wastes at most an eighth.
static int size_class_of(size_t bytes, size_t *rounded) {
  size_t last = bytes ? (bytes - 1) / GRAIN : 0;
  int shift = last < 8 ? 0 : 60 - __builtin_clzll(last);
  *rounded = (((last >> shift) + 1) << shift) * GRAIN;
  return 8 * shift + (int)(last >> shift);
}

static void slab_free(Context *context, Slab *slab) {
  Pool *pool = &context->pool;
  *(slab->previous ? &slab->previous->next : &pool->slabs) = slab->next;
  if (slab->next) slab->next->previous = slab->previous;
  context->device->ops->free(context->device, slab->blocks[0].data);
  pool->held_bytes -= slab->bytes;
  if (slab->blocks[0].size_class >= 0) pool->class_bytes[slab->blocks[0].size_class] -= slab->bytes;
  context->runtime->stats.pooled_bytes -= slab->bytes;
  host_free(slab);
}

// Gives the first block, and leaves the others idle.
static Status slab_alloc(Context *context, int size_class, size_t bytes, int count, Block **first) {
  Pool *pool = &context->pool;
  size_t total = bytes * (size_t)count, limit = context->runtime->settings.memory_limit;
  // Some drivers grant more than the device has, and then page it to the host at a crawl.
  if (!limit || limit > context->device->info.memory) limit = context->device->info.memory;
  if (pool->held_bytes + total > limit) return DEVICE_FULL;
  TRY(backlog_before_growth(context, total));
  Slab *slab = host_alloc(sizeof *slab + (size_t)count * sizeof(Block));
  if (!slab) return fail_host_memory();
  void *memory;
  Status status = context->device->ops->alloc(context->device, total, &memory);
  if (status != OK) {
    host_free(slab);
    return status;
  }
  *slab = (Slab){.next = pool->slabs, .bytes = total, .count = count};
  if (slab->next) slab->next->previous = slab;
  pool->slabs = slab;
  pool->held_bytes += total;
  if (size_class >= 0) pool->class_bytes[size_class] += total;
  context->runtime->stats.pooled_bytes += total;
  const Block model = {.data = memory, .bytes = bytes, .size_class = size_class, .slab = slab};
  for (int i = count - 1; i > 0; i--) {
    Block *block = &slab->blocks[i];
    *block = model;
    block->data += (size_t)i * bytes;
    block->next = pool->idle[size_class];
    pool->idle[size_class] = block;
  }
  slab->blocks[0] = model;
  *first = slab->blocks;
  return OK;
}

// Slabs grow with their class, so that many small arrays cost few calls to the driver. One live
// block holds a whole slab, so under a limit they stay small, and larger arrays share them only for
// as many bytes as a loop leaves to the collector.
static int blocks_for_slab(const Context *context, int size_class, size_t rounded) {
  size_t least = context->device->limits.slab_bytes, most = MOST_SLAB_GROWTH * least;
  size_t held = context->runtime->settings.memory_limit ? 0 : context->pool.class_bytes[size_class];
  bool is_large = rounded * FEWEST_PER_SLAB > least;
  if (is_large && (rounded >= held || rounded >= most || held >= 4 * most)) return 1;
  size_t bytes = held < 2 * least ? least : held / least / 2 * least;
  if (is_large) bytes = held;
  return (int)((bytes < most ? bytes : most) / rounded);
}

static Status grow(Context *context, size_t bytes, Block **block) {
  Pool *pool = &context->pool;
  if (context->runtime->settings.pool) {
    size_t rounded;
    int size_class = size_class_of(bytes, &rounded);
    // A program whose sizes keep changing would otherwise leave a block in every class.
    if (pool->held_bytes + rounded > pool->trim_at) {
      size_t wanted = 2 * (pool->live_bytes + rounded) + SPARE_BYTES;
      if (pool->held_bytes + rounded > wanted) pool_trim(context);
      if (wanted > pool->trim_at) pool->trim_at = wanted;
    }
    context->runtime->stats.pool_growths++;
    int count = blocks_for_slab(context, size_class, rounded);
    Status status = slab_alloc(context, size_class, rounded, count, block);
    if (status != DEVICE_FULL) return status;
    pool_trim(context);
    status = slab_alloc(context, size_class, rounded, 1, block);
    if (status != DEVICE_FULL) return status;
  }
  return slab_alloc(context, -1, bytes ? (bytes + WORD - 1) / WORD * WORD : WORD, 1, block);
}

static Status report_full(const Context *context, size_t bytes) {
  const double mebibyte = 1 << 20;
  const Pool *pool = &context->pool;
  uint64_t limit = context->runtime->settings.memory_limit;
  return fail_as(DEVICE_FULL,
                 "out of memory on %s: %zu bytes (%.1f MiB) requested, with %.1f MiB live and %.1f "
                 "MiB pooled of %s %.1f MiB; free or drop arrays, or work in smaller pieces",
                 context->device->info.id, bytes, (double)bytes / mebibyte,
                 (double)pool->live_bytes / mebibyte,
                 (double)(pool->held_bytes - pool->live_bytes) / mebibyte,
                 limit ? "a limit (GPULUA_MEMORY_LIMIT) of" : "the device's",
                 (double)(limit ? limit : context->device->info.memory) / mebibyte);
}

// Takes a block that the current stream used last, if one is near the head, to keep streams apart.
static Block *take_idle(Block **list, const Context *context) {
  Block **link = list;
  if (context->tracks_blocks) {
    for (int tries = 0; *link && tries < 8; tries++, link = &(*link)->next)
      if ((*link)->writer.stream == context->stream) break;
    if (!*link || (*link)->writer.stream != context->stream) link = list;
  }
  Block *block = *link;
  if (block) *link = block->next;
  return block;
}

Status block_alloc(Context *context, size_t bytes, Block **result) {
  if (context->lost) return fault_check(context, DEVICE_LOST);
  if (bytes > context->device->info.memory || allocation_fails(DEVICE_ALLOCATION))
    return report_full(context, bytes);
  size_t rounded;
  int size_class = size_class_of(bytes, &rounded);
  Recording *recording = context->recording;
  Block *block = recording ? take_idle(&recording->idle[size_class], context) : NULL;
  if (!block) {
    block = take_idle(&context->pool.idle[size_class], context);
    Status status = block ? OK : grow(context, bytes, &block);
    if (status == DEVICE_FULL) return report_full(context, bytes);
    if (status != OK) return fault_check(context, status);
    Stats *stats = &context->runtime->stats;
    block->slab->live++;
    block->capture = recording ? recording->number : 0;
    context->pool.live_bytes += block->bytes;
    stats->pooled_bytes -= block->bytes;
    stats->live_bytes += block->bytes;
    if (block->bytes > stats->largest_block) stats->largest_block = block->bytes;
    if (stats->live_bytes > stats->peak_bytes) stats->peak_bytes = stats->live_bytes;
  }
  block->references++;
  *result = block;
  return OK;
}

Status block_wrap(void *data, size_t bytes, void (*release)(void *), void *owner, Block **block) {
  *block = host_alloc(sizeof **block);
  if (!*block) return fail_host_memory();
  **block = (Block){.data = data,
                    .bytes = bytes,
                    .references = 1,
                    .size_class = -1,
                    .release = release,
                    .owner = owner};
  return OK;
}

// A capture's temporary, which only the recording still holds, can serve its later commands.
static void offer_to_recording(Recording *recording, Block *block) {
  if (block->references != 1 || block->kept.capture != recording->number || block->size_class < 0)
    return;
  block->next = recording->idle[block->size_class];
  recording->idle[block->size_class] = block;
}

void block_release(Context *context, Block *block) {
  if (!block) return;
  if (--block->references > 0) {
    if (context->recording && block->capture == context->recording->number)
      offer_to_recording(context->recording, block);
    return;
  }
  if (!block->slab) {
    borrowed_release(context, block);
    return;
  }
  Pool *pool = &context->pool;
  block->slab->live--;
  pool->live_bytes -= block->bytes;
  context->runtime->stats.live_bytes -= block->bytes;
  context->runtime->stats.pooled_bytes += block->bytes;
  if (block->size_class < 0) {
    slab_free(context, block->slab);
  } else {
    block->next = pool->idle[block->size_class];
    pool->idle[block->size_class] = block;
  }
}

void pool_trim(Context *context) {
  spares_trim(&context->spare_buffers);
  spares_trim(&context->spare_nodes);
  Pool *pool = &context->pool;
  for (int size_class = 0; size_class < SIZE_CLASSES; size_class++) {
    for (Block **link = &pool->idle[size_class]; *link;) {
      if ((*link)->slab->live == 0)
        *link = (*link)->next;
      else
        link = &(*link)->next;
    }
  }
  for (Slab *slab = pool->slabs, *next; slab; slab = next) {
    next = slab->next;
    if (slab->live == 0) slab_free(context, slab);
  }
}
