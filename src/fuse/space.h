// How a kernel walks its operands: axes reordered and collapsed, cut into parts that each get one
// flat index, with operands of equal strides sharing their offset arithmetic as a group.
#pragma once

#include "fuse/program.h"

// The output's, each first input's, and one for all inner nodes stored since.
enum { MOST_GROUPS = MOST_INPUTS + 2, MOST_PARTS = 3, ACCESS_BYTES = 16 };

typedef struct {
  int64_t length;
  int64_t strides[MOST_GROUPS];
} Axis;

// All of a space that the generated code depends on. Masks have a bit for each group.
typedef struct {
  uint32_t flat[MOST_PARTS];  // the offset is the part's index itself
  uint32_t still[MOST_PARTS]; // the offset does not change within the part
  uint32_t repeated;          // one element serves a whole vector
  uint32_t staged;            // read through a transposing tile
  uint8_t part_starts[MOST_PARTS + 1];
  uint8_t group_count;
  uint8_t width;  // elements in a vector
  uint8_t unroll; // vectors that a thread loads before it uses the first
  uint8_t output; // a DType
  uint8_t long_index;
  uint8_t unused[3];
} LayoutClass;

typedef struct {
  LayoutClass class;
  int part_count, axis_count;
  bool output_apart;
  Axis given[MAX_AXES];
  Axis axes[MAX_AXES + MOST_PARTS];
  uint8_t group_of[INPUT_ROOM];
} Space;

typedef enum { AS_GIVEN, BY_OUTPUT, BY_INPUTS } AxisOrder;

// Group 0 is the output's. With `apart`, no input joins it even where their strides agree.
void space_start(Space *space, const Program *program, const Shape *shape,
                 const int64_t output_strides[], DType output, bool apart);

// The largest step that any input takes along an axis.
int64_t space_input_step(const Space *space, const Axis *axis);

// Makes the next part from those of the shape's `ndim` axes that have a bit in `mask`.
void space_add_part(Space *space, int ndim, unsigned mask, AxisOrder order);
int64_t space_part_size(const Space *space, int part);

// Settles the class. Vectors run along the last axis of `part`, if every input's alignment allows.
// `output`, where given, is written in vectors too. With `ragged`, the kernel can finish a part
// of one axis whose length is no multiple of the width.
void space_finish(Space *space, const Program *program, int part, const void *output, bool ragged);

// The same with no vectors.
void space_finish_scalar(Space *space);
