#include "launch/launch.h"

#include <inttypes.h>

#include "launch/global.h"
#include "queue/queue.h"
#include "runtime/runtime.h"

enum { WARP_SIZE = 32, PARAMETER_ALIGNMENT = 16, UNASKED_SHARED_BYTES = 48 << 10 };
enum { SHAPE_BYTES = offsetof(LaunchShape, counts_threads) + sizeof(bool) }; // up to its padding
static const char AXES[] = "xyz";

typedef struct KernelTarget {
  Context *context;
  Root *root;
  DeviceFunction function;
  const uint32_t *offsets; // where every launch needs them
  LaunchShape shape;       // the last that was asked for, and what it gave
  Launch launch;
  SentTables tables;
  struct KernelTarget *next;
} KernelTarget;

static Status list_offsets(Root *root) {
  if (root->offsets) return OK;
  const Signature *signature = root->signature;
  if (!(root->offsets = host_zalloc((size_t)signature->count + 1, sizeof *root->offsets)))
    return fail_host_memory();
  for (int i = 0; i < signature->count; i++)
    root->offsets[i] = (uint32_t)signature->parameters[i].offset;
  root->offsets[signature->count] = UINT32_MAX;
  return OK;
}

// A GPU aligns parameters within its constant bank, where they start at a multiple of 16 that
// varies with the architecture. A tensor map has to be there, so its kernels launch a slower way.
static Status check_alignments(KernelTarget *target) {
  Root *root = target->root;
  for (int i = 0; i < root->signature->count; i++) {
    const Type *type = root->signature->parameters[i].type;
    if (type->alignment <= PARAMETER_ALIGNMENT) continue;
    if (!type->name || !strstr(type->name, "CUtensorMap"))
      return fail(
          "parameter %d of kernel '%s' is aligned to %zu bytes, and the limit is %d; pass it "
          "by pointer",
          i + 1, root->name, type->alignment, PARAMETER_ALIGNMENT);
    TRY(list_offsets(root));
    target->offsets = root->offsets;
  }
  return OK;
}

static Status add_target(Kernel *kernel, Context *context, const char *name) {
  Device *device = context->device;
  KernelTarget target = {.context = context, .next = kernel->targets};
  Unit *unit;
  TRY(module_find(kernel->module, context->compiler, ROOT_KERNEL, name, &unit, &target.root));
  const Signature *signature = target.root->signature;
  if (kernel->root && kernel->root->signature->layout != signature->layout)
    return fail("kernel '%s' has other parameter types on %s than where it was first compiled; "
                "make it anew after gpu.use",
                name, device->info.id);
  if (signature->bytes > device->limits.parameter_bytes)
    return fail("kernel '%s' has %zu bytes of parameters, and the limit is %u; pass large structs "
                "by pointer",
                name, signature->bytes, device->limits.parameter_bytes);
  TRY(check_alignments(&target));
  TRY(device->ops->function(device, unit->loaded, target.root->symbol, &target.function));
  KernelTarget *added = host_alloc(sizeof target);
  if (!added) return fail_host_memory();
  *added = target;
  kernel->targets = added;
  return OK;
}

static Status prepare(Kernel *kernel, Context *context, const char *name) {
  Module *module = kernel->module;
  if (!name) TRY(module_sole_kernel(module, context->compiler, &name));
  TRY(add_target(kernel, context, name));
  kernel->root = kernel->targets->root;
  kernel->parameter_names = module_parameter_names(module, kernel->root);
  TRY(label_intern(module->labels, kernel->root->name, &kernel->origin.name));
  return label_intern(module->labels, text_string(&module->source.name), &kernel->origin.source);
}

Status kernel_create(Module *module, Context *context, const char *name, Kernel **result) {
  Kernel *kernel = host_zalloc(1, sizeof *kernel);
  if (!kernel) return fail_host_memory();
  kernel->references = 1;
  kernel->module = module_retain(module);
  Status status = fault_check(context, prepare(kernel, context, name));
  if (status == OK)
    *result = kernel;
  else
    kernel_release(kernel);
  return status;
}

void kernel_release(Kernel *kernel) {
  if (!kernel || --kernel->references > 0) return;
  for (KernelTarget *target = kernel->targets, *next; target; target = next) {
    next = target->next;
    sent_tables_free(target->context, &target->tables);
    host_free(target);
  }
  pack_free(&kernel->pack);
  module_release(kernel->module);
  host_free(kernel);
}

void kernel_parameter_name(const Kernel *kernel, int index, Text *name) {
  const char *names = kernel->parameter_names;
  for (int i = 0; names && i < index; i++) names = strchr(names, ',') + 1;
  if (names && *names != ',')
    text_append(name, names, strcspn(names, ","));
  else
    text_format(name, "#%d", index + 1);
}

static int64_t blocks_for(int64_t threads, int64_t block) { return (threads - 1) / block + 1; }

// A warp along x keeps accesses together, and the rest makes the block as square as it can be.
static void choose_tile(const DeviceLimits *limits, int64_t budget, const int64_t threads[3],
                        int64_t block[3]) {
  while (block[0] < WARP_SIZE && block[0] < threads[0] && 2 * block[0] <= budget) block[0] *= 2;
  while (2 * block[0] * block[1] * block[2] <= budget) {
    int best = -1;
    for (int axis = 0; axis < 3; axis++)
      if (block[axis] < threads[axis] && 2 * block[axis] <= limits->block[axis] &&
          (best < 0 || block[axis] < block[best]))
        best = axis;
    if (best < 0) break;
    block[best] *= 2;
  }
  for (int axis = 1; axis < 3; axis++) {
    while (blocks_for(threads[axis], block[axis]) > limits->grid[axis] && block[0] > 1 &&
           2 * block[axis] <= limits->block[axis]) {
      block[0] /= 2;
      block[axis] *= 2;
    }
  }
}

static LaunchShape cover(const KernelTarget *target, const int64_t threads[3]) {
  int64_t budget = target->function.preferred_block;
  LaunchShape shape = {.block = {1, 1, 1}};
  if (threads[1] > 1 || threads[2] > 1)
    choose_tile(&target->context->device->limits, budget, threads, shape.block);
  else if (threads[0] <= budget - WARP_SIZE)
    shape.block[0] = blocks_for(threads[0], WARP_SIZE) * WARP_SIZE;
  else
    shape.block[0] = budget;
  for (int axis = 0; axis < 3; axis++)
    shape.grid[axis] = threads[axis] == 1 ? 1 : blocks_for(threads[axis], shape.block[axis]);
  const uint32_t *cluster = target->function.cluster;
  for (int axis = 0; cluster[0] && axis < 3; axis++)
    if (shape.grid[axis] < INT32_MAX)
      shape.grid[axis] = blocks_for(shape.grid[axis], cluster[axis]) * cluster[axis];
  return shape;
}

static Status set_extent(const char *what, const int64_t asked[3], const uint32_t limits[3],
                         uint32_t extent[3]) {
  for (int axis = 0; axis < 3; axis++) {
    if (asked[axis] < 1 || asked[axis] > limits[axis])
      return fail("the %s is %" PRId64 " along %c, and must be from 1 to the limit of %u", what,
                  asked[axis], AXES[axis], limits[axis]);
    extent[axis] = (uint32_t)asked[axis];
  }
  return OK;
}

static Status set_shared(KernelTarget *target, int64_t bytes, Launch *launch) {
  Device *device = target->context->device;
  int64_t fixed = target->function.static_shared_bytes, limit = device->limits.shared_bytes;
  if (bytes < 0 || bytes > limit - fixed)
    return fail("shared is %" PRId64 " bytes, on top of %" PRId64 " static ones; the limit for "
                "both together is %" PRId64,
                bytes, fixed, limit);
  launch->shared_bytes = (uint32_t)bytes;
  if (fixed + bytes <= UNASKED_SHARED_BYTES || bytes <= target->root->allowed_shared) return OK;
  TRY(device->ops->allow_shared(device, target->function.handle, launch->shared_bytes));
  target->root->allowed_shared = launch->shared_bytes;
  return OK;
}

static Status set_cluster(const KernelTarget *target, const uint8_t asked[3], Launch *launch) {
  const DeviceInfo *info = &target->context->device->info;
  const uint32_t *fixed = target->function.cluster;
  for (int axis = 0; axis < 3; axis++) {
    uint32_t blocks = asked[0] ? asked[axis] : fixed[axis];
    if (fixed[0] && blocks != fixed[axis])
      return fail("the cluster is %u along %c, and its __cluster_dims__ has %u", blocks, AXES[axis],
                  fixed[axis]);
    if (launch->grid[axis] % blocks)
      return fail("the grid is %u along %c, and must be a multiple of the cluster's %u",
                  launch->grid[axis], AXES[axis], blocks);
  }
  if (info->capability >= FIRST_WITH_CLUSTERS)
    memcpy(launch->cluster, asked, sizeof launch->cluster);
  else if (asked[0] * asked[1] * asked[2] > 1)
    return fail("clusters %s", info->capability ? "need a GPU of compute capability 9.0 or later"
                                                : "cannot run on the CPU device; use a GPU");
  return OK;
}

// The driver checks this too, but for a graph only once it is built.
static Status set_cooperative(const KernelTarget *target, Launch *launch) {
  Device *device = target->context->device;
  if (!device->info.capability)
    return fail("cooperative launches cannot run on the CPU device; use a GPU, or two launches");
  const uint32_t *grid = launch->grid, *block = launch->block;
  uint32_t each, processors = device->limits.processors;
  TRY(device->ops->occupancy(device, launch->function, block[0] * block[1] * block[2],
                             launch->shared_bytes, &each));
  uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
  if (blocks > (uint64_t)each * processors)
    return fail("a cooperative launch must fit on the GPU at once: it has %" PRIu64 " blocks, and "
                "the limit is %u, from k:occupancy of %u on each of %u processors",
                blocks, each * processors, each, processors);
  TRY(list_offsets(target->root));
  launch->offsets = target->root->offsets;
  launch->cooperative = target->root->syncs_grid = target->context->has_cooperated = true;
  return OK;
}

static Status set_shape(KernelTarget *target, const LaunchShape *shape, Launch *launch) {
  const DeviceLimits *limits = &target->context->device->limits;
  TRY(set_extent("grid", shape->grid, limits->grid, launch->grid));
  TRY(set_extent("block", shape->block, limits->block, launch->block));
  int64_t threads = shape->block[0] * shape->block[1] * shape->block[2];
  if (threads > target->function.max_threads)
    return fail("the block has %" PRId64 " threads, and the limit for this kernel is %u", threads,
                target->function.max_threads);
  if (shape->shared_bytes) TRY(set_shared(target, shape->shared_bytes, launch));
  if (shape->cluster[0] || target->function.cluster[0])
    TRY(set_cluster(target, shape->cluster, launch));
  return shape->cooperative ? set_cooperative(target, launch) : OK;
}

static Status find_target(Kernel *kernel, Context *context, KernelTarget **target) {
  for (*target = kernel->targets; *target; *target = (*target)->next)
    if ((*target)->context == context) return OK;
  TRY(fault_check(context, add_target(kernel, context, kernel->root->name)));
  *target = kernel->targets;
  return OK;
}

static Status reshape(const Kernel *kernel, KernelTarget *target, const LaunchShape *shape) {
  Launch launch = {.function = target->function.handle,
                   .parameter_bytes = kernel->root->signature->bytes,
                   .offsets = target->offsets};
  LaunchShape chosen = shape->counts_threads ? cover(target, shape->grid) : *shape;
  Status status = set_shape(target, &chosen, &launch);
  if (status == FAILED)
    return fail("cannot launch kernel '%s': %s", kernel->root->name, failure_message());
  TRY(fault_check(target->context, status));
  launch.starts_early = kernel->module->source.generated && !launch.cooperative &&
                        !launch.cluster[0] && target->context->device->limits.starts_early;
  target->shape = *shape;
  target->launch = launch;
  return OK;
}

Status kernel_launch(Kernel *kernel, Runtime *runtime, const LaunchShape *shape, Pack *pack,
                     bool *launched) {
  const int64_t *grid = shape->grid;
  *launched = !shape->counts_threads || (grid[0] && grid[1] && grid[2]);
  if (!*launched) return OK;
  Context *context = pack->context;
  KernelTarget *target;
  if (!context) TRY(runtime_current(runtime, &context));
  TRY(find_target(kernel, context, &target));

  // The driver leaves a cooperative launch's barrier in place for later kernels, whose syncs then
  // cannot tell that they may be waiting for blocks that have no room to start.
  if (target->root->syncs_grid && context->has_cooperated && !shape->cooperative && !shape->plain)
    return fail("cannot launch kernel '%s': a grid-wide sync in it may hang; launch it with "
                "cooperative = true, or false if this launch reaches none",
                kernel->root->name);
  // Most launches repeat the last one's shape.
  if (!target->launch.function || memcmp(shape, &target->shape, SHAPE_BYTES) != 0)
    TRY(reshape(kernel, target, shape));
  Command command;
  command.kind = COMMAND_LAUNCH;
  command.launch = target->launch;
  command.launch.parameters = pack->bytes;

  TRY(pack_send(pack, context, &target->tables));
  if (context->tracks_blocks) TRY(globals_use(kernel->module, context));
  if (context->recording) TRY(queue_keep(context, module_release, module_retain(kernel->module)));
  return queue_submit(context, &command, kernel->origin);
}

Status kernel_attributes(Kernel *kernel, Context *context, DeviceFunction *attributes) {
  KernelTarget *target;
  TRY(find_target(kernel, context, &target));
  *attributes = target->function;
  return OK;
}

Status kernel_occupancy(Kernel *kernel, Context *context, const LaunchShape *shape,
                        uint32_t *blocks) {
  Device *device = context->device;
  KernelTarget *target;
  Launch launch = {0};
  TRY(find_target(kernel, context, &target));
  TRY(set_extent("block", shape->block, device->limits.block, launch.block));
  uint32_t threads = launch.block[0] * launch.block[1] * launch.block[2];
  int64_t room = (int64_t)device->limits.shared_bytes - target->function.static_shared_bytes;
  *blocks = 0;
  if (threads > target->function.max_threads || shape->shared_bytes > room) return OK;
  TRY(fault_check(context, set_shared(target, shape->shared_bytes, &launch)));
  return fault_check(context, device->ops->occupancy(device, target->function.handle, threads,
                                                     launch.shared_bytes, blocks));
}
