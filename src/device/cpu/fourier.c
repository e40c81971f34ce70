// Stockham's algorithm, whose passes leave the result in order. A length with a large prime factor
// becomes a convolution over a power of two, as Bluestein showed.
#include "device/cpu/fourier.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

enum { LARGEST_RADIX = 31 };

static inline Point add(Point a, Point b) { return (Point){a.re + b.re, a.im + b.im}; }
static inline Point subtract(Point a, Point b) { return (Point){a.re - b.re, a.im - b.im}; }
static inline Point conjugate(Point a) { return (Point){a.re, -a.im}; }
static inline Point turn(Point a) { return (Point){a.im, -a.re}; } // times -i

static inline Point multiply(Point a, Point b) {
  return (Point){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// exp(-2 pi i k / n). Whole quarter turns are taken exactly, which keeps the angle small.
static Point root_of_unity(size_t k, size_t n) {
  size_t quarters = (8 * k + n) / (2 * n);
  double angle = M_PI / 2 * ((double)(4 * k) - (double)(quarters * n)) / (double)n;
  Point root = {cos(angle), -sin(angle)};
  for (; quarters % 4; quarters--) root = turn(root);
  return root;
}

// 0 if its smallest factor is too large.
static size_t first_radix(size_t length) {
  if (length % 4 == 0) return 4;
  for (size_t radix = 2; radix <= LARGEST_RADIX; radix++)
    if (length % radix == 0) return radix;
  return 0;
}

// The transform of `radix` points. An odd one pairs each root with its conjugate.
static inline __attribute__((always_inline)) void
butterfly(size_t radix, const Point *roots, size_t root_step, const Point in[], Point out[]) {
  if (radix == 2) {
    out[0] = add(in[0], in[1]), out[1] = subtract(in[0], in[1]);
  } else if (radix == 4) {
    Point even = add(in[0], in[2]), odd = add(in[1], in[3]);
    Point across = subtract(in[0], in[2]), turned = turn(subtract(in[1], in[3]));
    out[0] = add(even, odd), out[1] = add(across, turned);
    out[2] = subtract(even, odd), out[3] = subtract(across, turned);
  } else {
    out[0] = in[0];
    for (size_t k = 1; 2 * k < radix; k++) {
      out[0] = add(out[0], add(in[k], in[radix - k]));
      Point cosines = in[0], sines = {0, 0};
      for (size_t j = 1, power = k; 2 * j < radix;
           j++, power += power + k < radix ? k : k - radix) {
        Point root = roots[power * root_step];
        Point sum = add(in[j], in[radix - j]), difference = subtract(in[j], in[radix - j]);
        cosines = add(cosines, (Point){sum.re * root.re, sum.im * root.re});
        sines = add(sines, (Point){-difference.im * root.im, difference.re * root.im});
      }
      out[k] = add(cosines, sines), out[radix - k] = subtract(cosines, sines);
    }
  }
}

// Turns `width` interleaved transforms of `length` into `radix` times as many shorter ones.
static inline __attribute__((always_inline)) void pass(const Fourier *fourier, size_t radix,
                                                       size_t length, size_t width,
                                                       const Point *restrict from,
                                                       Point *restrict to) {
  size_t part = length / radix, step = fourier->room / length, root_step = fourier->room / radix;
  for (size_t p = 0; p < part; p++) {
    Point twiddles[LARGEST_RADIX], in[LARGEST_RADIX], out[LARGEST_RADIX];
    for (size_t k = 1; k < radix; k++) twiddles[k] = fourier->roots[p * k * step];
    for (size_t q = 0; q < width; q++) {
      for (size_t j = 0; j < radix; j++) in[j] = from[q + width * (p + j * part)];
      butterfly(radix, fourier->roots, root_step, in, out);
      to[q + width * radix * p] = out[0];
      for (size_t k = 1; k < radix; k++)
        to[q + width * (radix * p + k)] = p ? multiply(out[k], twiddles[k]) : out[k];
    }
  }
}

static Point *stockham(const Fourier *fourier, Point *from, Point *to, size_t width) {
  for (size_t length = fourier->room, radix; length > 1; length /= radix, width *= radix) {
    // The common radixes get loops of their own.
    switch (radix = first_radix(length)) {
    case 2: pass(fourier, 2, length, width, from, to); break;
    case 3: pass(fourier, 3, length, width, from, to); break;
    case 4: pass(fourier, 4, length, width, from, to); break;
    case 5: pass(fourier, 5, length, width, from, to); break;
    default: pass(fourier, radix, length, width, from, to);
    }
    Point *done = to;
    to = from;
    from = done;
  }
  return from;
}

// The way back from the product of two transforms is a forward one between two conjugates.
Point *fourier_run(const Fourier *fourier, Point *points, Point *spare, size_t lanes) {
  if (!fourier->chirp) return stockham(fourier, points, spare, lanes);
  size_t length = fourier->length, room = fourier->room;
  for (size_t i = 0; i < length; i++)
    for (Point *x = points + i * lanes, *end = x + lanes; x < end; x++)
      *x = multiply(*x, fourier->chirp[i]);
  memset(points + length * lanes, 0, (room - length) * lanes * sizeof *points);
  Point *spectrum = stockham(fourier, points, spare, lanes);
  for (size_t i = 0; i < room; i++)
    for (Point *x = spectrum + i * lanes, *end = x + lanes; x < end; x++)
      *x = conjugate(multiply(*x, fourier->filter[i]));
  Point *result = stockham(fourier, spectrum, spectrum == points ? spare : points, lanes);
  for (size_t i = 0; i < length; i++)
    for (Point *x = result + i * lanes, *end = x + lanes; x < end; x++)
      *x = multiply(conjugate(*x), fourier->chirp[i]);
  return result;
}

static Status prepare_convolution(Fourier *fourier) {
  size_t length = fourier->length, room = fourier->room;
  fourier->chirp = host_alloc(length * sizeof(Point));
  fourier->filter = host_zalloc(room, sizeof(Point));
  Point *spare = host_alloc(room * sizeof(Point));
  bool has_room = fourier->chirp && fourier->filter && spare;
  for (size_t k = 0, square = 0; has_room && k < length; k++) {
    Point chirp = fourier->chirp[k] = root_of_unity(square, 2 * length);
    fourier->filter[k] = fourier->filter[k ? room - k : 0] =
        (Point){chirp.re / (double)room, -chirp.im / (double)room};
    square = (square + 2 * k + 1) % (2 * length);
  }
  if (has_room)
    memmove(fourier->filter, stockham(fourier, fourier->filter, spare, 1), room * sizeof(Point));
  host_free(spare);
  return has_room ? OK : fail_host_memory();
}

Status fourier_create(size_t length, Fourier *fourier) {
  size_t rest = length, room = length;
  for (size_t radix; (radix = first_radix(rest));) rest /= radix;
  if (rest > 1)
    for (room = 1; room < 2 * length - 1;) room *= 2;
  *fourier = (Fourier){.length = length, .room = room, .roots = host_alloc(room * sizeof(Point))};
  if (!fourier->roots) return fail_host_memory();
  for (size_t k = 0; k < room; k++) fourier->roots[k] = root_of_unity(k, room);
  return rest > 1 ? prepare_convolution(fourier) : OK;
}

void fourier_free(Fourier *fourier) {
  host_free(fourier->roots);
  host_free(fourier->chirp);
  host_free(fourier->filter);
}
