#include "ops/fft/fft.h"

#include "fuse/expression.h"
#include "fuse/gate.h"
#include "queue/builtin.h"
#include "spectrum_parameters.h"

// Axes of length 1 are their own transforms, so they are left out.
static FftShape plan_shape(const Shape *signal, DType dtype, const FftRequest *request) {
  FftShape shape = {.dtype = dtype, .kind = request->kind, .batch = shape_size(signal)};
  int last = request->first_axis + request->rank - 1;
  for (int axis = request->first_axis; axis <= last; axis++) {
    if (signal->lengths[axis] > 1 || axis == last)
      shape.lengths[shape.rank++] = signal->lengths[axis];
    shape.batch /= signal->lengths[axis];
  }
  shape.batch_is_last = last < signal->ndim - 1 && shape.batch > 1;
  return shape;
}

static Status symmetrize(const Array *spectrum, const FftShape *shape) {
  Context *context = array_context(spectrum);
  const Builtin *kernel;
  TRY(builtin_get(context, &kernel, "spectrum.cuh", "gpulua::symmetrize<%s>",
                  DTYPES[shape->dtype].device_type));
  SpectrumParameters parameters = {.data = array_data(spectrum),
                                   .rows = shape->rank > 2 ? shape->lengths[0] : 1,
                                   .columns = shape->rank > 1 ? shape->lengths[shape->rank - 2] : 1,
                                   .length = shape->lengths[shape->rank - 1]};
  parameters.lines = shape->batch * parameters.rows * parameters.columns;
  Geometry geometry = {.grid = {(uint32_t)divide_up(parameters.lines, SPECTRUM_THREADS)},
                       .block = {SPECTRUM_THREADS}};
  return builtin_launch(context, kernel, geometry, &parameters, sizeof parameters);
}

// The input as the library takes it. A spectrum is copied, since the way back overwrites it; one
// that is still an expression is computed straight into the copy.
static Status prepare(const Array *array, const FftShape *shape, Array *input) {
  if (shape->kind != FFT_TO_REAL) {
    TRY(gate_contiguous(array, input));
    if ((uintptr_t)array_data(input) % (uintptr_t)dtype_size(shape->dtype) == 0) return OK;
    array_release(input);
  }
  TRY(convert(array, array->dtype, input));
  TRY(gate(input, WRITE));
  return shape->kind == FFT_TO_REAL ? symmetrize(input, shape) : OK;
}

static Status transform(Context *context, const FftShape *shape, Fft job) {
  Device *device = context->device;
  FftPlan *plan;
  TRY(fault_check(context, fft_plan_get(device, shape, &plan)));
  job.plan = plan;
  // The cache holds it for now, and a graph for as long as need be.
  TRY(queue_keep(context, fft_plan_release, plan));
  LibraryCall call;
  TRY(device->libraries.fft->transform(device, &job, &call));
  return queue_call(context, call, "fft");
}

Status fft(const Array *array, const FftRequest *request, Array *out) {
  TRY(array_check(array));
  Context *context = array_context(array);
  DType real = dtype_real(array->dtype), complex = real == FLOAT32 ? COMPLEX64 : COMPLEX128;
  Shape result = array->shape;
  int64_t *last = &result.lengths[result.ndim - 1];
  if (request->kind == FFT_TO_REAL) *last = request->real_length;
  Shape signal = result;
  if (request->kind == FFT_FROM_REAL) *last = *last / 2 + 1;
  DType dtype = request->kind == FFT_TO_REAL ? real : complex;
  if (shape_size(&result) == 0) return gate_new(context, dtype, &result, out);
  FftShape shape = plan_shape(&signal, complex, request);

  Array input = {0};
  Status status = prepare(array, &shape, &input);
  if (status == OK) status = gate_new(context, dtype, &result, out);
  if (status == OK)
    status = transform(context, &shape,
                       (Fft){NULL, array_data(&input), array_data(out), request->inverse});
  if (status != OK) array_release(out);
  array_release(&input);
  return status;
}
