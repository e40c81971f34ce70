// What moves contiguous memory between ranks that have agreed to: MPI for the host's, NCCL for a
// GPU's, and plain copies in a world of one.
#pragma once

#include "world/combine.h"
#include "world/world.h"

typedef struct {
  World *world;
  Device *device; // these two are unused by MPI
  DeviceStream *stream;
} Link;

enum { EVERYONE = -1 }; // as a root

// Sizes are those of one rank's part.
typedef struct {
  bool on_host;
  // Arrays of fewer bytes are packed together, since a copy costs less than a message.
  size_t packs_below;
  // The dtype in which elements are reduced.
  DType (*carrier)(DType dtype);

  // Calls between these two may start together, at the end. Both may be NULL.
  Status (*begin)(const Link *link);
  Status (*end)(const Link *link);

  Status (*reduce)(const Link *link, void *data, Arithmetic arithmetic, int root);
  Status (*reducescatter)(const Link *link, const void *from, void *to, Arithmetic arithmetic);
  Status (*broadcast)(const Link *link, void *data, size_t bytes, int root);
  Status (*allgather)(const Link *link, const void *from, void *to, size_t bytes);
  // Sends and receives at once. Either rank may be NOBODY, or both this one.
  Status (*shift)(const Link *link, const void *from, int to_rank, void *to, int from_rank,
                  size_t bytes);
} Engine;

extern const Engine MPI_ENGINE, NCCL_ENGINE, LONE_ENGINE;

// Gives the world an NCCL communicator, if each member has a GPU of its own and NCCL.
Status nccl_connect(World *world);
void nccl_disconnect(World *world);
