// A world of one, where all that a collective can do is copy.
#include "world/engine.h"

static DType carrier(DType dtype) { return dtype; }

static Status copy(const Link *link, const void *from, void *to, size_t bytes) {
  Command command = {.kind = COMMAND_COPY, .copy = {to, from, .bytes = bytes}};
  return link->device->ops->submit(link->device, link->stream, &command);
}

static Status reducescatter(const Link *link, const void *from, void *to, Arithmetic arithmetic) {
  return copy(link, from, to, arithmetic.count * (size_t)dtype_size(arithmetic.dtype));
}

static Status shift(const Link *link, const void *from, int to_rank, void *to, int from_rank,
                    size_t bytes) {
  (void)to_rank, (void)from_rank;
  return copy(link, from, to, bytes);
}

// Reductions and broadcasts in place never get this far.
const Engine LONE_ENGINE = {
    .packs_below = 64 << 10,
    .carrier = carrier,
    .reducescatter = reducescatter,
    .allgather = copy,
    .shift = shift,
};
