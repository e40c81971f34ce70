// Arrays made from memory that the host program owns.
#pragma once

#include "array/array.h"

typedef struct {
  char *data;
  Array layout; // holds no buffer; its offset is from the lowest byte
  size_t bytes; // from the lowest to the highest
} Foreign;

// Checks that the description is sound. With no strides it is row-major.
Status foreign_describe(void *data, DType dtype, int ndim, const int64_t shape[],
                        const int64_t strides[], Foreign *foreign);

// `source` is where the memory is; NULL for the host.
Status foreign_copy(const Foreign *foreign, Context *source, Context *target, Array *out);

// `release` is as for buffer_wrap.
Status foreign_wrap(const Foreign *foreign, Context *context, void (*release)(void *), void *owner,
                    Array *out);

// Moves the pending readers of every shared buffer to copies, and how many bytes those would be.
Status foreign_flush(Runtime *runtime);
size_t foreign_flush_cost(const Runtime *runtime);

// As foreign_wrap, for memory that the host may take back.
Status loan_begin(const Foreign *foreign, Context *context, void (*release)(void *), void *owner,
                  Array *out);

// The loan's number, which is never used again; 0 if the buffer is not on loan.
int64_t loan_of(const Buffer *buffer);

// Waits for the device and gives the memory back, keeping a copy for pending readers. Does nothing
// if the loan has ended.
void loan_revoke(Runtime *runtime, int64_t number);
size_t loan_revoke_cost(const Runtime *runtime, int64_t number); // that copy's bytes
