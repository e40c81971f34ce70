// NCCL's calls, acted out with MPI through host memory, so that the code above them runs with
// several ranks on one GPU or on none. It keeps NCCL's rules: sends and receives start at the end
// of their group, pair up in order, and must have equal sizes.
#pragma once

#include <mpi.h>

#include "../c/host.h"
#include "device/libraries/nccl.h"

struct NcclComm {
  MPI_Comm comm;
  int rank, size;
};

typedef struct {
  char *host;
  void *target; // NULL for a send
  size_t bytes;
  DeviceStream *stream;
  MPI_Request request;
} Transfer;

static struct {
  Device *device;
  Transfer transfers[256];
  int transfer_count, depth, communicators;
  long calls;
} stand_in;

static char *fetch(const void *from, size_t bytes, DeviceStream *stream) {
  char *host = malloc(bytes);
  CHECK(host && from && stand_in.depth > 0);
  CHECK(stand_in.device->ops->download(stand_in.device, stream, host, from, bytes) == OK);
  stand_in.calls++;
  return host;
}

static int deliver(void *to, char *host, size_t bytes, DeviceStream *stream) {
  if (to) CHECK(stand_in.device->ops->upload(stand_in.device, stream, to, host, bytes) == OK);
  free(host);
  return 0;
}

static int get_unique_id(NcclId *id) {
  MPI_Comm_rank(MPI_COMM_WORLD, (int *)id);
  return 0;
}

// The members learn of each other through the rank that made the id.
static int comm_init_rank(NcclComm **result, int size, NcclId id, int rank) {
  int leader, members[64];
  memcpy(&leader, &id, sizeof leader);
  MPI_Comm_rank(MPI_COMM_WORLD, &members[rank]);
  CHECK((rank == 0) == (members[rank] == leader));
  if (rank) MPI_Send(&members[rank], 1, MPI_INT, leader, rank, MPI_COMM_WORLD);
  if (rank) MPI_Recv(members, size, MPI_INT, leader, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 1; rank == 0 && i < size; i++)
    MPI_Recv(&members[i], 1, MPI_INT, MPI_ANY_SOURCE, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 1; rank == 0 && i < size; i++)
    MPI_Send(members, size, MPI_INT, members[i], 0, MPI_COMM_WORLD);
  MPI_Group all, group;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Group_incl(all, size, members, &group);
  CHECK((*result = malloc(sizeof **result)));
  **result = (NcclComm){.rank = rank, .size = size};
  MPI_Comm_create_group(MPI_COMM_WORLD, group, 100, &(*result)->comm);
  MPI_Group_free(&all);
  MPI_Group_free(&group);
  stand_in.communicators++;
  return 0;
}

static int comm_destroy(NcclComm *comm) {
  MPI_Comm_free(&comm->comm);
  free(comm);
  stand_in.communicators--;
  return 0;
}

static int group_start(void) { return stand_in.depth++; }

static int group_end(void) {
  for (int i = 0; i < stand_in.transfer_count; i++) {
    Transfer *transfer = &stand_in.transfers[i];
    MPI_Status status;
    int bytes;
    MPI_Wait(&transfer->request, &status); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    if (transfer->target) {
      MPI_Get_count(&status, MPI_BYTE, &bytes);
      CHECK((size_t)bytes == transfer->bytes);
    }
    deliver(transfer->target, transfer->host, transfer->bytes, transfer->stream);
  }
  stand_in.transfer_count = 0;
  return --stand_in.depth;
}

static Transfer *add_transfer(Transfer transfer, NcclType type) {
  CHECK(type == NCCL_UINT8 && stand_in.transfer_count < 256);
  stand_in.transfers[stand_in.transfer_count] = transfer;
  return &stand_in.transfers[stand_in.transfer_count++];
}

static int send_to(const void *from, size_t bytes, NcclType type, int peer, NcclComm *comm,
                   DeviceStream *stream) {
  Transfer *transfer = add_transfer((Transfer){.host = fetch(from, bytes, stream)}, type);
  return MPI_Isend(transfer->host, (int)bytes, MPI_BYTE, peer, 0, comm->comm, &transfer->request);
}

static int receive_from(void *to, size_t bytes, NcclType type, int peer, NcclComm *comm,
                        DeviceStream *stream) {
  Transfer *transfer =
      add_transfer((Transfer){fetch(to, bytes, stream), to, bytes, stream, 0}, type);
  return MPI_Irecv(transfer->host, (int)bytes, MPI_BYTE, peer, 0, comm->comm, &transfer->request);
}

static char *gather_all(const void *from, size_t bytes, NcclComm *comm, DeviceStream *stream) {
  char *own = fetch(from, bytes, stream), *all = malloc(bytes * (size_t)comm->size);
  CHECK(all);
  MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, comm->comm);
  free(own);
  return all;
}

static int all_gather(const void *from, void *to, size_t bytes, NcclType type, NcclComm *comm,
                      DeviceStream *stream) {
  CHECK(type == NCCL_UINT8);
  return deliver(to, gather_all(from, bytes, comm, stream), bytes * (size_t)comm->size, stream);
}

static int broadcast(const void *from, void *to, size_t bytes, NcclType type, int root,
                     NcclComm *comm, DeviceStream *stream) {
  CHECK(type == NCCL_UINT8);
  char *host = fetch(from, bytes, stream);
  MPI_Bcast(host, (int)bytes, MPI_BYTE, root, comm->comm);
  return deliver(to, host, bytes, stream);
}

static void combine(char *into, const char *from, DType dtype, NcclOp op) {
  Scalar a = scalar_load(dtype, into), b = scalar_load(dtype, from);
  uint64_t x = (uint64_t)a.integer, y = (uint64_t)b.integer, whole = op == NCCL_SUM ? x + y : x * y;
  bool is_float = dtype_is_float(dtype);
  bool less = is_float ? a.real < b.real : dtype == UINT64 ? x < y : a.integer < b.integer;
  Element result;
  if (op == NCCL_MIN || op == NCCL_MAX)
    memcpy(&result, less == (op == NCCL_MIN) ? into : from, (size_t)dtype_size(dtype));
  else if (is_float)
    scalar_store(scalar_float(op == NCCL_SUM ? a.real + b.real : a.real * b.real), dtype, &result);
  else
    memcpy(&result, &whole, sizeof whole);
  memcpy(into, &result, (size_t)dtype_size(dtype));
}

// Each rank gives `parts` runs of `count` elements, and gets the reduction of one.
static int reduce_part(const void *from, void *to, size_t count, NcclType type, NcclOp op,
                       size_t parts, size_t part, NcclComm *comm, DeviceStream *stream) {
  static const DType IN_NCCL_ORDER[] = {INT8,   UINT8,   INT32,   UINT32,  INT64,
                                        UINT64, FLOAT16, FLOAT32, FLOAT64, BFLOAT16};
  DType dtype = IN_NCCL_ORDER[type];
  size_t size = (size_t)dtype_size(dtype), bytes = count * size;
  char *all = gather_all(from, parts * bytes, comm, stream);
  memmove(all, all + part * bytes, bytes);
  for (size_t rank = 1; rank < (size_t)comm->size; rank++)
    for (size_t at = 0; at < bytes; at += size)
      combine(all + at, all + (rank * parts + part) * bytes + at, dtype, op);
  return deliver(to, all, bytes, stream);
}

static int all_reduce(const void *from, void *to, size_t count, NcclType type, NcclOp op,
                      NcclComm *comm, DeviceStream *stream) {
  return reduce_part(from, to, count, type, op, 1, 0, comm, stream);
}

static int reduce_to(const void *from, void *to, size_t count, NcclType type, NcclOp op, int root,
                     NcclComm *comm, DeviceStream *stream) {
  return all_reduce(from, comm->rank == root ? to : NULL, count, type, op, comm, stream);
}

static int reduce_scatter(const void *from, void *to, size_t count, NcclType type, NcclOp op,
                          NcclComm *comm, DeviceStream *stream) {
  return reduce_part(from, to, count, type, op, (size_t)comm->size, (size_t)comm->rank, comm,
                     stream);
}

static Status identify_by_rank(Device *device, GpuIdentity *identity) {
  stand_in.device = device;
  MPI_Comm_rank(MPI_COMM_WORLD, (int *)identity);
  return OK;
}

static Status load_nothing(void) { return OK; }

static const char *error_string(int error) { return error == 2 ? "a system error" : "an error"; }

static const NcclLibrary NCCL_STAND_IN = {
    .identify = identify_by_rank,
    .load = load_nothing,
    .GetUniqueId = get_unique_id,
    .CommInitRank = comm_init_rank,
    .CommDestroy = comm_destroy,
    .GroupStart = group_start,
    .GroupEnd = group_end,
    .AllReduce = all_reduce,
    .Reduce = reduce_to,
    .ReduceScatter = reduce_scatter,
    .Broadcast = broadcast,
    .AllGather = all_gather,
    .Send = send_to,
    .Recv = receive_from,
    .GetErrorString = error_string,
};
