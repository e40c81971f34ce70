#include "device/cuda/batches.h"

#include "base/hash.h"

// Building a graph takes as long as launching three batches one by one.
enum { SIGHTINGS_TO_BUILD = 4 };

static void drop(Batch *batch) {
  if (batch->runnable) driver.GraphExecDestroy(batch->runnable);
  if (batch->graph) driver.GraphDestroy(batch->graph);
  *batch = (Batch){0};
}

void batches_clear(Batches *batches) {
  for (int i = 0; i < BATCH_SLOTS; i++) drop(&batches->slots[i]);
}

bool batch_may_hold(const Command *command) {
  enum { MOST_BLOCKS = 4096 };
  if (command->kind == COMMAND_COPY) return command->copy.bytes <= SHORT_MOVE_BYTES;
  if (command->kind == COMMAND_FILL)
    return command->fill.count * (size_t)command->fill.width <= SHORT_MOVE_BYTES;
  const uint32_t *grid = command->launch.grid;
  return (uint64_t)grid[0] * grid[1] * grid[2] <= MOST_BLOCKS;
}

// Of what a node keeps for good. The driver picks its way to copy or fill by the size.
static uint64_t digest_of(CUstream stream, const Command *const commands[]) {
  uint64_t traits[BATCH_LENGTH][2];
  for (int i = 0; i < BATCH_LENGTH; i++) {
    const Command *command = commands[i];
    traits[i][0] =
        command->kind == COMMAND_FILL ? 4 * (uint64_t)command->fill.width : command->kind;
    traits[i][1] = command->kind == COMMAND_LAUNCH ? (uintptr_t)command->launch.function
                   : command->kind == COMMAND_COPY ? command->copy.bytes
                                                   : command->fill.count;
  }
  // Runs of one graph never overlap, so each stream has its own.
  return hash_bytes(traits, sizeof traits) ^ hash_bytes((void *)&stream, sizeof(CUstream));
}

// Each of these adds the node until the graph is runnable, and from then on updates it.

static CUresult set_launch(Batch *batch, CUgraphNode *node, const Launch *launch) {
  size_t bytes = launch->parameter_bytes;
  void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)launch->parameters,
                    CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  const uint32_t *grid = launch->grid, *block = launch->block;
  CUDA_KERNEL_NODE_PARAMS kernel = {launch->function,
                                    grid[0],
                                    grid[1],
                                    grid[2],
                                    block[0],
                                    block[1],
                                    block[2],
                                    launch->shared_bytes,
                                    .extra = bytes ? packed : NULL};
  return batch->runnable ? driver.GraphExecKernelNodeSetParams(batch->runnable, *node, &kernel)
                         : driver.GraphAddKernelNode(node, batch->graph, NULL, 0, &kernel);
}

static CUresult set_copy(Batch *batch, CUgraphNode *node, const Command *command,
                         CUcontext context) {
  CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                        .srcDevice = (CUdeviceptr)command->copy.from,
                        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                        .dstDevice = (CUdeviceptr)command->copy.to,
                        .WidthInBytes = command->copy.bytes,
                        .Height = 1,
                        .Depth = 1};
  return batch->runnable
             ? driver.GraphExecMemcpyNodeSetParams(batch->runnable, *node, &copy, context)
             : driver.GraphAddMemcpyNode(node, batch->graph, NULL, 0, &copy, context);
}

static CUresult set_fill(Batch *batch, CUgraphNode *node, const Command *command,
                         CUcontext context) {
  CUDA_MEMSET_NODE_PARAMS fill = {.dst = (CUdeviceptr)command->fill.to,
                                  .value = command->fill.pattern,
                                  .elementSize = (unsigned)command->fill.width,
                                  .width = command->fill.count,
                                  .height = 1};
  return batch->runnable
             ? driver.GraphExecMemsetNodeSetParams(batch->runnable, *node, &fill, context)
             : driver.GraphAddMemsetNode(node, batch->graph, NULL, 0, &fill, context);
}

static CUresult set_nodes(Batch *batch, CUcontext context, const Command *const commands[]) {
  CUresult result = CUDA_SUCCESS;
  for (int i = 0; i < BATCH_LENGTH && !result; i++) {
    const Command *command = commands[i];
    CUgraphNode *node = &batch->nodes[i];
    result = command->kind == COMMAND_LAUNCH ? set_launch(batch, node, &command->launch)
             : command->kind == COMMAND_COPY ? set_copy(batch, node, command, context)
                                             : set_fill(batch, node, command, context);
  }
  return result;
}

// Node by node, since a capture on this thread would be spoilt by another's wait for the device.
static CUresult build(Batch *batch, CUcontext context, const Command *const commands[]) {
  static const GraphEdge EARLY = {.from_port = 1, .type = 1}; // CUDA's "programmatic" of each
  GraphEdge edges[BATCH_LENGTH - 1] = {0};
  for (int i = 1; i < BATCH_LENGTH; i++)
    if (commands[i - 1]->kind == COMMAND_LAUNCH && commands[i]->kind == COMMAND_LAUNCH &&
        commands[i]->launch.starts_early)
      edges[i - 1] = EARLY;
  CUresult result = driver.GraphCreate(&batch->graph, 0);
  if (!result) result = set_nodes(batch, context, commands);
  if (!result)
    result =
        driver.GraphAddEdges(batch->graph, batch->nodes, batch->nodes + 1, edges, BATCH_LENGTH - 1);
  return result ? result : driver.GraphInstantiateWithFlags(&batch->runnable, batch->graph, 0);
}

CUgraphExec batches_find(Batches *batches, CUcontext context, CUstream stream,
                         const Command *const commands[BATCH_LENGTH]) {
  if (!driver.GraphAddEdges) return NULL;
  uint64_t digest = digest_of(stream, commands);
  Batch *batch = &batches->slots[digest % BATCH_SLOTS];
  if (batch->digest != digest) drop(batch);
  batch->digest = digest;
  if (!batch->runnable && (batch->sightings < 0 || ++batch->sightings < SIGHTINGS_TO_BUILD))
    return NULL;
  if ((batch->runnable ? set_nodes : build)(batch, context, commands) == CUDA_SUCCESS)
    return batch->runnable;
  drop(batch);
  *batch = (Batch){.digest = digest, .sightings = -1};
  return NULL;
}
