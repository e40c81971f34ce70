// One pass over the array's blocks on the host, so that a plot of a plain array compiles nothing.
#include "files/summary.h"

#include <math.h>
#include <string.h>

#include "files/blocks.h"
#include "files/reals.h"

typedef struct {
  const Summary *summary;
  DType dtype;
  int64_t height, width, done;
} Pass;

static void add(Cell *cell, double value, double weight) {
  if (!isfinite(value)) return;
  if (cell->count++ == 0) cell->low = cell->high = cell->first = value;
  if (value < cell->low) cell->low = value;
  if (value > cell->high) cell->high = value;
  cell->last = value;
  cell->mean += value * weight;
}

// Weighting each value by this keeps a cell's sum from overflowing.
static double weight_of(const Pass *pass) { return 0.5 / (double)(pass->height * pass->width); }

// Which of `parts` equal parts of `length` holds the position.
static int64_t part_of(int64_t position, int64_t length, int64_t parts) {
  return (int64_t)((__int128)position * parts / length);
}

static int64_t start_of(int64_t part, int64_t length, int64_t parts) {
  return (int64_t)(((__int128)part * length + parts - 1) / parts);
}

static Status add_block(void *user, void *elements, int64_t count) {
  Pass *pass = user;
  const Summary *summary = pass->summary;
  double weight = weight_of(pass);
  for (int64_t i = 0; i < count;) {
    int64_t y = (pass->done + i) / pass->width, x = (pass->done + i) % pass->width;
    int64_t column = part_of(x, pass->width, summary->columns);
    int64_t end = i + start_of(column + 1, pass->width, summary->columns) - x;
    Cell *cell =
        &summary->cells[part_of(y, pass->height, summary->rows) * summary->columns + column];
    for (; i < end && i < count; i++) add(cell, real_at(pass->dtype, elements, i), weight);
  }
  pass->done += count;
  return OK;
}

Status summarize(const Array *array, const Summary *summary) {
  int64_t width = array->shape.lengths[array->shape.ndim - 1];
  Pass pass = {summary, array->dtype, array_size(array) / width, width, 0};
  Cell *end = summary->cells + summary->rows * summary->columns;
  memset(summary->cells, 0, (size_t)(end - summary->cells) * sizeof *end);
  TRY(blocks_read(array, 0, add_block, &pass));
  for (Cell *cell = summary->cells; cell < end; cell++) {
    if (cell->count == 0) continue;
    double mean = cell->mean / (weight_of(&pass) * (double)cell->count);
    cell->mean = fmin(fmax(mean, cell->low), cell->high);
  }
  return OK;
}
