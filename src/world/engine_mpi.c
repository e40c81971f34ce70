#include <string.h>

#include "base/memory.h"
#include "world/engine.h"

// MPI counts in ints, so longer runs go in pieces.
static const size_t PIECE_BYTES = 1 << 30;

// MPI allocates scratch for each reduction. Past 32 MiB malloc maps that afresh every time, and the
// page faults cost more than the sums.
static const size_t REDUCED_PIECE_BYTES = 8 << 20;

static int piece_at(size_t done, size_t bytes, size_t most) {
  return (int)(bytes - done < most ? bytes - done : most);
}

static DType carrier(DType dtype) { return dtype_is_half(dtype) ? FLOAT32 : dtype; }

typedef struct {
  MpiHandle type, op;
  size_t size; // of an element
} Operation;

// Sums of floats are MPI's own, which a network may speed up. To the rest, a type is only a size.
static Status open_operation(const World *world, Arithmetic arithmetic, Operation *operation) {
  const MpiHandle OF_SIZE[] = {[1] = mpi.byte,
                               [2] = mpi.uint16,
                               [4] = mpi.float32,
                               [8] = mpi.float64,
                               [16] = mpi.complex128};
  size_t size = (size_t)dtype_size(arithmetic.dtype);
  bool native = arithmetic.op == COMBINE_SUM && dtype_is_float(arithmetic.dtype);
  *operation = (Operation){OF_SIZE[size], native ? mpi.sum : 0, size};
  if (native) return OK;
  return world_mpi(world, mpi.Op_create(combine_elements(arithmetic), true, &operation->op));
}

static Status close_operation(const World *world, Operation *operation, int code) {
  if (operation->op != mpi.sum) mpi.Op_free(&operation->op);
  return world_mpi(world, code);
}

// `from` and `to` may be the same.
static int reduce_pieces(const World *world, const Operation *operation, const char *from, char *to,
                         size_t bytes, int root) {
  int code = 0;
  bool receives = root == EVERYONE || root == world->rank;
  for (size_t done = 0; code == 0 && done < bytes; done += REDUCED_PIECE_BYTES) {
    int count = piece_at(done, bytes, REDUCED_PIECE_BYTES) / (int)operation->size;
    const void *source = receives && from == to ? mpi.in_place : from + done;
    if (root == EVERYONE)
      code = mpi.Allreduce(source, to + done, count, operation->type, operation->op, world->comm);
    else
      code = mpi.Reduce(source, receives ? to + done : NULL, count, operation->type, operation->op,
                        root, world->comm);
  }
  return code;
}

static Status reduce_from(const World *world, const void *from, void *to, Arithmetic arithmetic,
                          int root) {
  Operation operation;
  TRY(open_operation(world, arithmetic, &operation));
  size_t bytes = arithmetic.count * operation.size;
  return close_operation(world, &operation,
                         reduce_pieces(world, &operation, from, to, bytes, root));
}

static Status reduce(const Link *link, void *data, Arithmetic arithmetic, int root) {
  const World *world = link->world;
  if (root != world->rank || root == 0) return reduce_from(world, data, data, arithmetic, root);
  // MPICH 4.0 crashes in a long MPI_Reduce in place, on any root but the first.
  size_t bytes = arithmetic.count * (size_t)dtype_size(arithmetic.dtype);
  void *copy = host_alloc(bytes);
  if (!copy) return job_break_for_memory(world->job);
  memcpy(copy, data, bytes);
  Status status = reduce_from(world, copy, data, arithmetic, root);
  host_free(copy);
  return status;
}

static Status reducescatter(const Link *link, const void *from, void *to, Arithmetic arithmetic) {
  const World *world = link->world;
  Operation operation;
  TRY(open_operation(world, arithmetic, &operation));
  size_t bytes = arithmetic.count * operation.size;
  int code = 0;
  if (bytes * (size_t)world->size <= PIECE_BYTES)
    code = mpi.Reduce_scatter_block(from, to, (int)arithmetic.count, operation.type, operation.op,
                                    world->comm);
  else
    for (int rank = 0; code == 0 && rank < world->size; rank++)
      code = reduce_pieces(world, &operation, (const char *)from + (size_t)rank * bytes, to, bytes,
                           rank);
  return close_operation(world, &operation, code);
}

static Status broadcast(const Link *link, void *data, size_t bytes, int root) {
  const World *world = link->world;
  for (size_t done = 0; done < bytes; done += PIECE_BYTES)
    TRY(world_mpi(world, mpi.Bcast((char *)data + done, piece_at(done, bytes, PIECE_BYTES),
                                   mpi.byte, root, world->comm)));
  return OK;
}

static Status allgather(const Link *link, const void *from, void *to, size_t bytes) {
  const World *world = link->world;
  if (bytes * (size_t)world->size <= PIECE_BYTES)
    return world_mpi(
        world, mpi.Allgather(from, (int)bytes, mpi.byte, to, (int)bytes, mpi.byte, world->comm));
  memcpy((char *)to + (size_t)world->rank * bytes, from, bytes);
  for (int rank = 0; rank < world->size; rank++)
    TRY(broadcast(link, (char *)to + (size_t)rank * bytes, bytes, rank));
  return OK;
}

static Status shift(const Link *link, const void *from, int to_rank, void *to, int from_rank,
                    size_t bytes) {
  const World *world = link->world;
  bool sends = to_rank != NOBODY, receives = from_rank != NOBODY;
  for (size_t done = 0; done < bytes; done += PIECE_BYTES) {
    int piece = piece_at(done, bytes, PIECE_BYTES);
    TRY(world_mpi(world, mpi.Sendrecv(sends ? (const char *)from + done : NULL, sends ? piece : 0,
                                      mpi.byte, sends ? to_rank : mpi.no_rank, TAG_DATA,
                                      receives ? (char *)to + done : NULL, receives ? piece : 0,
                                      mpi.byte, receives ? from_rank : mpi.no_rank, TAG_DATA,
                                      world->comm, mpi.no_status)));
  }
  return OK;
}

const Engine MPI_ENGINE = {
    .on_host = true,
    .packs_below = 64 << 10,
    .carrier = carrier,
    .reduce = reduce,
    .reducescatter = reducescatter,
    .broadcast = broadcast,
    .allgather = allgather,
    .shift = shift,
};
