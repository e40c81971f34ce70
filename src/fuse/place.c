#include "fuse/place.h"

#include <stdlib.h>

#include "array/collapse.h"

// Axes that step evenly through memory, taken as one.
typedef struct {
  int64_t length, stride;
  int64_t low, high; // of the positions along it that a place reaches
} Run;

// Innermost first.
static int find_runs(const Shape *shape, const int64_t strides[], Run runs[]) {
  MergedAxis merged[MAX_AXES];
  int count = collapse_axes(shape->lengths, NULL, shape->ndim, &strides, 1, merged);
  for (int i = 0; i < count; i++)
    runs[count - 1 - i] = (Run){merged[i].length, strides[merged[i].innermost], 0, 0};
  return count;
}

// Splits a row-major step into one along each run, and notes how far it goes if it is taken from
// `least` to `most` times.
static inline int64_t follow(int64_t step, int64_t least, int64_t most, Run runs[], int count) {
  int64_t result = 0;
  for (int i = 0; i < count && step; i++) {
    int64_t along = i == count - 1 || llabs(step) < runs[i].length ? step : step % runs[i].length;
    step = along == step ? 0 : step / runs[i].length;
    result += along * runs[i].stride;
    runs[i].low += along * (along < 0 ? most : least);
    runs[i].high += along * (along < 0 ? least : most);
  }
  return result;
}

static void drop_idle_variables(Place *place) {
  if (!place->strides[UNROLLED]) place->unrolled_length = place->unrolled_at = 0;
  int count = place->term_count;
  place->term_count = 0;
  for (int i = 0; i < count; i++) {
    int64_t stride = place->strides[MAX_AXES + i], length = place->term_lengths[i];
    uint16_t term = place->terms[i];
    place->strides[MAX_AXES + i] = place->term_lengths[i] = place->terms[i] = 0;
    place_add_term(place, term, length, stride);
  }
}

bool place_through(const Place *from, const Shape *kernel, const Shape *shape,
                   const int64_t strides[], Place *to) {
  Run runs[MAX_AXES];
  int count = find_runs(shape, strides, runs);
  *to = *from;
  if (count == 1 && runs[0].stride == 1) return true;
  to->offset = follow(from->offset, 1, 1, runs, count);
  for (int axis = 0; axis < kernel->ndim; axis++)
    to->strides[axis] = follow(from->strides[axis], 0, kernel->lengths[axis] - 1, runs, count);
  for (int term = 0; term < from->term_count; term++)
    to->strides[MAX_AXES + term] =
        follow(from->strides[MAX_AXES + term], 0, from->term_lengths[term] - 1, runs, count);
  to->strides[UNROLLED] =
      follow(from->strides[UNROLLED], 0, from->unrolled_length - 1, runs, count);
  for (int i = 0; i < count; i++)
    if (runs[i].low < 0 || runs[i].high >= runs[i].length) return false;
  drop_idle_variables(to);
  return true;
}

unsigned place_axes(const Place *place) {
  unsigned axes = 0;
  for (int axis = 0; axis < MAX_AXES; axis++) axes |= (unsigned)(place->strides[axis] != 0) << axis;
  return axes;
}

bool place_add_term(Place *place, uint16_t term, int64_t length, int64_t stride) {
  if (stride == 0 || length == 1) return true;
  if (place->term_count == MOST_TERMS) return false;
  int index = place->term_count++;
  place->terms[index] = term;
  place->term_lengths[index] = length;
  place->strides[MAX_AXES + index] = stride;
  return true;
}

void place_fix_unrolled(Place *place) {
  place->offset += place->unrolled_at * place->strides[UNROLLED];
  place->strides[UNROLLED] = place->unrolled_length = place->unrolled_at = 0;
}

void place_unroll(Place *place, int64_t length, int64_t stride) {
  place_fix_unrolled(place);
  place->strides[UNROLLED] = stride;
  place->unrolled_length = (uint16_t)length;
}
