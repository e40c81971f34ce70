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

// The host's memory on loan to a buffer. It outlives the buffer while anyone holds it.
typedef struct Loan Loan;

// Gives the caller one reference to the loan.
Status loan_begin(const Foreign *foreign, Context *context, void (*release)(void *), void *owner,
                  Array *out, Loan **result);

// NULL if the buffer is not on loan.
Loan *loan_of(const Buffer *buffer);

// Waits for the device and gives the memory back, keeping a copy for pending readers. May be
// repeated.
void loan_revoke(Loan *loan);
size_t loan_revoke_cost(const Loan *loan); // that copy's bytes
void loan_release(Loan *loan);
