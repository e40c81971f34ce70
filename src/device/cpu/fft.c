// The CPU device's Fourier transforms. Axis by axis, a few lines at a time are widened into a
// buffer, transformed there, and written back.
#include "device/libraries/fft.h"

#include "base/memory.h"
#include "device/cpu/cpu.h"
#include "device/cpu/fourier.h"

enum { MOST_LANES = 8, BUFFER_POINTS = 1 << 15 };

// The lines along one axis of an array.
typedef struct {
  void *data;
  bool is_double, is_real;
  size_t length, step; // as stored, and in elements
} Lines;

static size_t lanes_for(const Fourier *fourier) {
  size_t fitting = BUFFER_POINTS / fourier->room;
  return fitting < 1 ? 1 : fitting < MOST_LANES ? fitting : MOST_LANES;
}

static size_t line_start(const Lines *lines, size_t line) {
  return line / lines->step * lines->length * lines->step + line % lines->step;
}

static inline double read_part(const Lines *lines, size_t part) {
  return lines->is_double ? ((double *)lines->data)[part] : ((float *)lines->data)[part];
}

static inline void write_part(const Lines *lines, size_t part, double value) {
  if (lines->is_double)
    ((double *)lines->data)[part] = value;
  else
    ((float *)lines->data)[part] = (float)value;
}

// An inverse transform is a forward one of the conjugates, conjugated: `sign` is then -1.
static void read_lines(Lines lines, const size_t starts[], size_t lanes, double sign, size_t length,
                       Point *points) {
  for (size_t i = 0; i < lines.length; i++)
    for (size_t lane = 0; lane < lanes; lane++) {
      size_t at = starts[lane] + i * lines.step;
      points[i * lanes + lane] =
          lines.is_real ? (Point){read_part(&lines, at), 0}
                        : (Point){read_part(&lines, 2 * at), sign * read_part(&lines, 2 * at + 1)};
    }
  for (size_t i = lines.length; i < length; i++) // the half of a spectrum that is not stored
    for (size_t lane = 0; lane < lanes; lane++) {
      Point mirror = points[(length - i) * lanes + lane];
      points[i * lanes + lane] = (Point){mirror.re, -mirror.im};
    }
}

static void write_lines(Lines lines, const size_t starts[], size_t lanes, double sign,
                        const Point *points) {
  for (size_t i = 0; i < lines.length; i++)
    for (size_t lane = 0; lane < lanes; lane++) {
      size_t at = starts[lane] + i * lines.step;
      write_part(&lines, lines.is_real ? at : 2 * at, points[i * lanes + lane].re);
      if (!lines.is_real) write_part(&lines, 2 * at + 1, 0 + sign * points[i * lanes + lane].im);
    }
}

static void transform_lines(const Fourier *fourier, Lines from, Lines to, size_t count, double sign,
                            Point *buffer) {
  size_t most = lanes_for(fourier), from_starts[MOST_LANES], to_starts[MOST_LANES];
  for (size_t first = 0; first < count; first += most) {
    size_t lanes = count - first < most ? count - first : most;
    for (size_t lane = 0; lane < lanes; lane++) {
      from_starts[lane] = line_start(&from, first + lane);
      to_starts[lane] = line_start(&to, first + lane);
    }
    read_lines(from, from_starts, lanes, sign, fourier->length, buffer);
    write_lines(to, to_starts, lanes, sign,
                fourier_run(fourier, buffer, buffer + fourier->room * lanes, lanes));
  }
}

// The real axis comes first on the way to a spectrum, and last on the way back.
static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device, (void)stream;
  const Fft *fft = call->arguments;
  const FftShape *shape = &fft->plan->shape;
  int last = shape->rank - 1;
  Lines spectrum[FFT_MAX_RANK];
  size_t size = shape->batch_is_last ? (size_t)shape->batch : 1;
  for (int axis = last; axis >= 0; axis--) {
    size_t length = (size_t)shape->lengths[axis];
    if (axis == last && shape->kind != FFT_COMPLEX) length = length / 2 + 1;
    spectrum[axis] = (Lines){shape->kind == FFT_TO_REAL ? fft->from : fft->to,
                             shape->dtype == COMPLEX128, false, length, size};
    size *= length;
  }
  if (!shape->batch_is_last) size *= (size_t)shape->batch;
  for (int turn = 0; turn <= last; turn++) {
    int axis = shape->kind == FFT_TO_REAL ? turn : last - turn;
    Lines from = spectrum[axis], to = from;
    if (axis == last) {
      from.data = fft->from, to.data = fft->to;
      Lines *real = shape->kind == FFT_TO_REAL ? &to : &from;
      real->is_real = shape->kind != FFT_COMPLEX;
      real->length = (size_t)shape->lengths[axis];
    }
    transform_lines((const Fourier *)fft->plan->native + axis, from, to,
                    size / spectrum[axis].length, fft->inverse ? -1 : 1, call->workspace);
  }
  return OK;
}

static void destroy(FftPlan *plan) {
  for (int axis = 0; axis < plan->shape.rank; axis++) fourier_free((Fourier *)plan->native + axis);
  host_free(plan->native);
}

static Status create(FftPlan *plan) {
  Fourier *axes = plan->native = host_zalloc(FFT_MAX_RANK, sizeof *axes);
  if (!axes) return fail_host_memory();
  for (int axis = 0; axis < plan->shape.rank; axis++) {
    if (fourier_create((size_t)plan->shape.lengths[axis], &axes[axis]) != OK) {
      destroy(plan);
      return FAILED;
    }
    size_t bytes = 2 * axes[axis].room * lanes_for(&axes[axis]) * sizeof(Point);
    if (bytes > plan->workspace_bytes) plan->workspace_bytes = bytes;
  }
  return OK;
}

static Status transform(Device *device, const Fft *fft, LibraryCall *call) {
  (void)device;
  *call = LIBRARY_CALL(run, fft, fft->plan->workspace_bytes);
  return OK;
}

const FftLibrary CPU_FFT = {create, destroy, transform};
