// How a kernel walks its program: axes reordered and collapsed, cut into parts that each get one
// flat index, and the widest vectors in which its inputs can be read.
#pragma once

#include "fuse/program.h"

enum { MOST_PARTS = 3, ACCESS_BYTES = 16 };

typedef struct {
  int64_t length;
  int64_t input_step; // the largest stride of any input in memory
  int64_t strides[MOST_GROUPS];
} Axis;

// How an input is read. READ_BY_LANE waits until the step that needs it.
enum {
  READ_VECTOR,
  READ_REPEATED, // one element serves a whole vector
  READ_SHIFTED,  // plus which of its terms runs along the vector
  READ_RUN = READ_SHIFTED + MOST_TERMS,
  READ_ALIGNED_RUN,
  READ_ADJACENT_RUNS, // those of a vector's lanes lie end to end, as the points of a list do
  READ_BY_LANE,
};

// All of a space that the generated code depends on. Masks have a bit for each group.
typedef struct {
  uint32_t flat[MOST_PARTS];  // the offset is the part's index itself
  uint32_t still[MOST_PARTS]; // the offset does not change within the part
  uint32_t repeated, unit;    // the stride along a vector is 0, or 1
  uint32_t staged;            // read through a transposing tile
  uint8_t part_starts[MOST_PARTS + 1];
  uint8_t along;      // the axis that vectors run along
  uint8_t width;      // elements in a vector
  uint8_t unroll;     // vectors that a thread loads before it uses the first
  uint8_t most_warps; // in a block, where the kernel must know
  bool is_ragged;     // the last vector may be short
  bool is_long;       // indices have 64 bits
  bool is_clustered;
  bool may_split;      // a reduction, between blocks
  bool carries;        // a later phase takes the values of an earlier one from their Loaded
  bool is_packed;      // whole vectors are computed several elements to a word
  bool is_simple_loop; // it spends its time on loads and stores, unless its program is long
  uint8_t reads[MOST_INPUTS];
} LayoutClass;

typedef struct {
  const Program *program;
  LayoutClass class;
  int part_count, axis_count;
  Axis axes[MAX_AXES + MOST_PARTS];
} Space;

typedef enum { AS_GIVEN, BY_OUTPUT, BY_INPUTS } AxisOrder;

void space_start(Space *space, const Program *program);

// Makes the next part from the program's axes that have a bit in `mask`.
void space_add_part(Space *space, unsigned mask, AxisOrder order);
int64_t space_part_size(const Space *space, int part);

static inline const Axis *space_last_axis(const Space *space, int part) {
  return &space->axes[space->class.part_starts[part + 1] - 1];
}

// What a kernel can do with vectors.
enum {
  READS_VECTORS = 1,
  WRITES_VECTORS = 2,
  FINISHES_RAGGED = 4, // a part of one axis whose length is no multiple of the width
};

// Settles the class of a program that has its addresses. Vectors run along the last axis of `part`,
// if the kernel takes them and every alignment allows.
void space_finish(Space *space, int part, unsigned abilities);
