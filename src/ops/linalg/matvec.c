// These products only stream the matrix, and the small ones of a language model are over in a few
// microseconds. So one plain launch beats a library, which costs the host more and may launch
// twice.
#include "ops/linalg/matvec.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "queue/recording.h"

enum {
  PACK_BYTES = 16,
  PACKS_PER_THREAD = 8,
  THREADS_PER_PROCESSOR = 512, // fewer leave memory idle
  LONG_BLOCK_BYTES = 256 << 10,
  DEEPEST = 1 << 24,
};

static bool suits_packs(const Matvec *plan, int width) {
  const MatvecParameters *p = &plan->parameters;
  int64_t counts = p->leading | p->matrix_batch_stride;
  uintptr_t addresses = (uintptr_t)p->matrix;
  if (plan->lines_are_dense) {
    if (p->vector_stride != 1) return false;
    counts |= p->depth | p->vector_batch_stride;
    addresses |= (uintptr_t)p->vector;
  } else {
    counts |= p->lines;
  }
  return counts % width == 0 && addresses % PACK_BYTES == 0;
}

// Returns how many lines a block takes.
static int64_t shape_dots(Matvec *plan, int64_t batch, int64_t processors) {
  int64_t packs = plan->parameters.depth / plan->width, lines = plan->parameters.lines * batch;
  uint32_t lanes = 1;
  while (lanes < MATVEC_DOT_THREADS && lanes < packs &&
         (lanes < 8 || (int64_t)lanes * PACKS_PER_THREAD < packs ||
          lanes * lines < processors * THREADS_PER_PROCESSOR))
    lanes *= 2;
  plan->geometry = (Geometry){.block = {lanes, MATVEC_DOT_THREADS / lanes}};
  return MATVEC_DOT_THREADS / lanes;
}

// Strips narrow until most processors have one, but not below the 32 bytes that memory serves.
static int64_t shape_strips(Matvec *plan, int64_t batch, int64_t processors) {
  int64_t packs = plan->parameters.lines / plan->width;
  uint32_t lanes = 32, threads = 32;
  while (lanes * (uint32_t)(plan->width * dtype_size(plan->dtype)) > 32 &&
         (divide_up(packs, lanes) * batch < 2 * processors / 3 || lanes / 2 >= packs))
    lanes /= 2;
  while (threads < MATVEC_STRIP_THREADS &&
         (threads / lanes * 4 < (uint32_t)plan->parameters.depth ||
          threads < lanes * (uint32_t)plan->width))
    threads *= 2;
  plan->geometry = (Geometry){.block = {lanes, threads / lanes}};
  return (int64_t)lanes * plan->width;
}

bool matvec_plan(const Context *context, DType dtype, const MatmulParameters *product,
                 Matvec *plan) {
  const DeviceLimits *limits = &context->device->limits;
  int64_t batch = product->batch_axes ? product->batch_lengths[0] : 1;
  if (!limits->wide || !dtype_is_float(dtype) || (product->m > 1 && product->n > 1) ||
      product->batch_axes > 1 || batch > limits->grid[1] || product->k > DEEPEST)
    return false;
  bool vector_is_first = product->m == 1;
  const MatmulOperand *matrix = vector_is_first ? &product->b : &product->a;
  const MatmulOperand *vector = vector_is_first ? &product->a : &product->b;
  int64_t line_stride = vector_is_first ? matrix->column_stride : matrix->row_stride;
  int64_t depth_stride = vector_is_first ? matrix->row_stride : matrix->column_stride;
  if (line_stride != 1 && depth_stride != 1) return false;
  *plan = (Matvec){
      .parameters = {.matrix = matrix->data,
                     .vector = vector->data,
                     .out = product->c,
                     .lines = product->m * product->n,
                     .leading = depth_stride == 1 ? line_stride : depth_stride,
                     .vector_stride = vector_is_first ? vector->column_stride : vector->row_stride,
                     .matrix_batch_stride = product->batch_axes ? matrix->batch_strides[0] : 0,
                     .vector_batch_stride = product->batch_axes ? vector->batch_strides[0] : 0,
                     .depth = (int)product->k},
      .dtype = dtype,
      .width = PACK_BYTES / dtype_size(dtype),
      .lines_are_dense = depth_stride == 1,
  };
  if (!suits_packs(plan, plan->width)) plan->width = 1;
  int64_t lines =
      (plan->lines_are_dense ? shape_dots : shape_strips)(plan, batch, limits->processors);
  int64_t blocks = divide_up(plan->parameters.lines, lines);
  plan->geometry.grid[0] = (uint32_t)blocks;
  plan->geometry.grid[1] = (uint32_t)batch;
  // A few long blocks would leave the rest of the device idle; a library splits their depth.
  return blocks <= limits->grid[0] && (lines * product->k * dtype_size(dtype) <= LONG_BLOCK_BYTES ||
                                       blocks * batch >= 8 * (int64_t)limits->processors);
}

// Whether so many matrices come between two uses of this one that the cache cannot keep it, as in
// a language model. For a new one, the run of new ones stands in for that.
static bool is_passing(RecentMatrices *recent, const Matvec *plan) {
  enum { CACHE_BYTES = 32 << 20 };
  const MatvecParameters *p = &plan->parameters;
  uint64_t bytes =
      (uint64_t)(p->lines * p->depth * dtype_size(plan->dtype)) * plan->geometry.grid[1];
  size_t slot = hash_bytes((const void *)&p->matrix, sizeof p->matrix) % RECENT_MATRICES;
  bool is_known = recent->matrices[slot] == p->matrix;
  uint64_t since = is_known ? recent->read_at[slot] : recent->known_at;
  recent->matrices[slot] = p->matrix;
  recent->read_at[slot] = recent->bytes += bytes;
  bool passes = recent->bytes - since > CACHE_BYTES;
  if (!passes && is_known) recent->known_at = recent->bytes;
  return passes;
}

typedef struct {
  char text[96];
} KernelName;

static KernelName name_kernel(const Matvec *plan, bool passes) {
  KernelName name;
  snprintf(name.text, sizeof name.text, "gpulua::matvec_%s<%s, %d, %s>",
           plan->lines_are_dense ? "dots" : "strips", DTYPES[plan->dtype].device_type, plan->width,
           passes ? "true" : "false");
  return name;
}

// A graph runs in a loop, so a passing matrix comes between the uses of those before it. Marks the
// ones that share its kernel, even any that the graph reads often. Its own launch is the last.
static void pass_earlier_matrices(const Context *context, const Matvec *plan) {
  KernelName name = name_kernel(plan, false);
  const Builtin *staying = builtin_find(context, name.text, strlen(name.text));
  Command *commands = context->recording->commands;
  size_t last = context->recording->count - 1;
  const Launch *passing = &commands[last].launch;
  for (size_t i = last; staying && i-- > 0;) {
    if (commands[i].kind != COMMAND_LAUNCH) continue;
    Launch *earlier = &commands[i].launch;
    if (earlier->builtin == passing->builtin) return;
    if (earlier->builtin != &staying->function) continue;
    earlier->builtin = passing->builtin;
    earlier->function = passing->function;
  }
}

Status matvec_run(Context *context, const Matvec *plan) {
  // Only whole packs have a load that says so.
  bool passes = is_passing(&context->recent_matrices, plan) && plan->width > 1;
  KernelName name = name_kernel(plan, passes);
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "matvec.cuh", "%s", name.text));
  TRY(builtin_launch(context, kernel, plan->geometry, &plan->parameters, sizeof plan->parameters));
  if (passes && context->recording) pass_earlier_matrices(context, plan);
  return OK;
}
