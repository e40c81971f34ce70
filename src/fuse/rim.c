#include "fuse/rim.h"

#include <stdlib.h>

#include "fuse/store.h"
#include "queue/builtin.h"

_Static_assert((int)RIM_AXES == (int)MAX_AXES, "the kernel takes any view");

static void set_gap(Rim *rim, int which, int64_t start, int64_t run, int64_t runs) {
  rim->parameters.gaps[which] = (RimGap){start, run, run * runs};
  rim->count += run * runs;
}

bool rim_find(const Array *view, Rim *rim) {
  int64_t size = dtype_size(view->dtype), bytes = (int64_t)view->buffer->bytes, low, high;
  array_extent(view, &low, &high);
  if (low % size || bytes % size) return false;
  *rim = (Rim){.element_bytes = (int)size};
  long long *lengths = rim->parameters.lengths, *strides = rim->parameters.strides;
  int ndim = 0;
  for (int axis = 0; axis < view->shape.ndim; axis++) {
    if (view->shape.lengths[axis] == 1) continue;
    int at = ndim++;
    for (; at > 0 && strides[at - 1] < llabs(view->strides[axis]); at--) {
      strides[at] = strides[at - 1];
      lengths[at] = lengths[at - 1];
    }
    strides[at] = llabs(view->strides[axis]);
    lengths[at] = view->shape.lengths[axis];
  }
  rim->parameters.axes = ndim;
  set_gap(rim, 0, 0, low / size, 1);
  set_gap(rim, 1, high / size, (bytes - high) / size, 1);
  int64_t slice_extent = 1, outer = array_size(view);
  for (int axis = ndim - 1; axis >= 0; axis--) {
    if (strides[axis] < slice_extent) return false;
    outer /= lengths[axis];
    set_gap(rim, RIM_ENDS + axis, low / size + slice_extent, strides[axis] - slice_extent,
            outer * (lengths[axis] - 1));
    slice_extent += (lengths[axis] - 1) * strides[axis];
  }
  return true;
}

Status rim_copy(Context *context, const Rim *rim) {
  if (rim->count == 0) return OK;
  const Builtin *builtin;
  TRY(builtin_get(context, &builtin, "rim.cuh", "gpulua::copy_rim<%s>",
                  DTYPES[dtype_of_size(rim->element_bytes)].device_type));
  Geometry geometry = {.grid = {(uint32_t)divide_up(rim->count, RIM_THREADS)},
                       .block = {RIM_THREADS}};
  uint64_t launches = context->runtime->stats.launches;
  Status status =
      builtin_launch(context, builtin, geometry, &rim->parameters, sizeof rim->parameters);
  planner_excuse_launches(context, launches);
  return status;
}
