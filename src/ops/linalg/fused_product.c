#include "ops/linalg/fused_product.h"

#include <math.h>
#include <stdio.h>

#include "fuse/dispatch.h"
#include "fuse/packing.h"

enum { VECTOR = 8 }; // halves in 16 bytes

typedef struct {
  DenseLines lines;
  bool is_deep; // they run along the depth
} Factor;

static Factor factor_of(const void *data, int64_t across, int64_t across_stride, int64_t depth,
                        int64_t depth_stride) {
  if (depth_stride == 1) return (Factor){{data, across, depth, across_stride}, true};
  return (Factor){{data, depth, across, across_stride == 1 ? depth_stride : 0}, false};
}

static Factor first_factor(const MatmulParameters *plan) {
  return factor_of(plan->a.data, plan->m, plan->a.row_stride, plan->k, plan->a.column_stride);
}

static Factor second_factor(const MatmulParameters *plan) {
  return factor_of(plan->b.data, plan->n, plan->b.column_stride, plan->k, plan->b.row_stride);
}

static bool can_load(Factor factor) {
  const DenseLines *matrix = &factor.lines;
  return (uintptr_t)matrix->data % ACCESS_BYTES == 0 && matrix->leading % VECTOR == 0 &&
         matrix->leading >= matrix->length && (matrix->leading | matrix->lines) < 1 << 30;
}

static int64_t count_tile_pairs(const MatmulParameters *plan) {
  return divide_up(plan->m, (int64_t)PRODUCT_CLUSTER * PRODUCT_ROWS) *
         divide_up(plan->n, PRODUCT_COLUMNS);
}

static int64_t count_clusters(const Context *context) {
  return context->device->limits.processors / PRODUCT_CLUSTER;
}

// Times on an H100, as the depth of a product whose tile takes as long to multiply.
enum {
  // By the three warps that run the program: a tile, and a unit of work on one.
  WRITING = 350,
  READING = 950,
  WORKING = 25,
  // The same by a kernel of its own.
  PASSING = 280,
  PASSING_WORK = 15,
  LAUNCHING = 200,
};

// A program's, for a tile. Its arrays are counted in tiles of halves.
typedef struct {
  double read, written, work;
} Effort;

// A library fills the device with tiles of any size, while ours come in whole rounds. Multiplying
// and finishing overlap less well the closer their times are.
static bool beats_library(const Context *context, const MatmulParameters *plan, Effort effort) {
  int64_t clusters = count_clusters(context), rounds = divide_up(count_tile_pairs(plan), clusters);
  double depth = (double)plan->k;
  double finishing =
      fmax(WRITING * effort.written, fmax(READING * effort.read, WORKING * effort.work));
  double ours = (double)rounds * hypot(depth, finishing) + finishing / 4;
  double full_rounds = (double)(plan->m * plan->n) /
                       (double)(clusters * PRODUCT_CLUSTER * PRODUCT_ROWS * PRODUCT_COLUMNS);
  double pass = fmax(PASSING * (1 + effort.read + effort.written), PASSING_WORK * effort.work);
  return ours < full_rounds * (hypot(depth, WRITING) + pass) + LAUNCHING;
}

bool fused_product_serves(const Context *context, const MatmulParameters *plan) {
  return context->device->limits.fuses_products && !plan->batch_axes && plan->n % VECTOR == 0 &&
         can_load(first_factor(plan)) && can_load(second_factor(plan)) &&
         beats_library(context, plan, (Effort){.written = 1});
}

static bool lies_along_rows(const Program *program, int index) {
  const Input *input = &program->inputs[index];
  const Feed *feed = &program->feeds[index];
  int last = program->shape.ndim - 1;
  if (input->kind == INPUT_POSITION || input->term_count || input->run) return false;
  if (feed->steps[last] == 0) return true;
  int64_t bits = feed->offset;
  if (feed->array) bits |= feed->array->offset / dtype_size(input->dtype);
  for (int axis = 0; axis < last; axis++) bits |= feed->steps[axis];
  return feed->steps[last] == 1 && bits % VECTOR == 0;
}

// How many arrays of halves as large as the product it reads, or as many bytes.
static int count_streams(const Program *program) {
  int64_t bytes = 0;
  for (int i = 0; i < program->input_count; i++) bytes += program_input_bytes(program, i);
  return (int)(bytes / (2 * shape_size(&program->shape)));
}

bool fused_product_hosts(const MatmulParameters *plan, const Program *program, double work) {
  if (!fused_product_serves(program->context, plan) ||
      program->shape.lengths[program->shape.ndim - 1] != plan->n)
    return false;
  for (int i = 0; i < program->input_count; i++)
    if (!lies_along_rows(program, i)) return false;
  Effort effort = {.read = count_streams(program), .work = work};
  for (int i = 0; i < program->output_count; i++)
    effort.written += dtype_size(program->outputs[i].dtype) / 2.0;
  return beats_library(program->context, plan, effort);
}

// So few warps need many loads in flight, as far as registers and the time to compile allow.
static int choose_unroll(const Program *program) {
  enum { SHORT_PROGRAM = 6 };
  int streams = count_streams(program);
  if (streams == 0 || streams > 3) return 2;
  return streams == 1 && program->step_count <= SHORT_PROGRAM ? 8 : 4;
}

Status fused_product_run(const MatmulParameters *plan, const Program *program) {
  static const uint32_t OFFSETS[] = {0, sizeof(ProductParameters), UINT32_MAX};
  Context *context = program->context;
  Device *device = context->device;
  Factor a = first_factor(plan), b = second_factor(plan);
  ProductParameters parameters = {
      .rows = (unsigned)plan->m, .columns = (unsigned)plan->n, .depth = (unsigned)plan->k};
  TRY(fault_check(context, device->ops->map_boxes(device, &a.lines, &parameters.a)));
  TRY(fault_check(context, device->ops->map_boxes(device, &b.lines, &parameters.b)));

  Space space;
  space_start(&space, program);
  unsigned last_axis = 1U << (program->shape.ndim - 1);
  space_add_part(&space, ~last_axis, AS_GIVEN);
  space_add_part(&space, last_axis, AS_GIVEN);
  space_finish(&space, 1, READS_VECTORS | WRITES_VECTORS);
  space.class.is_packed = can_pack(&space);
  space.class.unroll = (uint8_t)choose_unroll(program);

  int input = 0;
  while (program->inputs[input].kind != INPUT_HOSTED) input++;
  char entry[96];
  snprintf(entry, sizeof entry, "gpulua::fused_product<%s, %d, %d, %d>",
           DTYPES[program->inputs[input].dtype].device_type, a.is_deep, b.is_deep, input);
  int64_t pairs = count_tile_pairs(plan), clusters = count_clusters(context);
  Geometry geometry = {.grid = {PRODUCT_CLUSTER * (uint32_t)(pairs < clusters ? pairs : clusters)},
                       .block = {PRODUCT_THREADS},
                       .shared_bytes = PRODUCT_SHARED_BYTES,
                       .offsets = OFFSETS};
  FusedKernel kernel = {"matmul",    "fused/product/kernel.cuh", entry, geometry,
                        &parameters, sizeof parameters};
  return dispatch(&space, &kernel);
}
