// A list as a script holds it: stored arrays, or an expression that has yet to give them. Lists
// that are `uniform` compute in one kernel; the binding takes any other one array at a time.
#pragma once

#include "fuse/reduce.h"
#include "ops/list/term.h"

// It must stay where it is, and starts zeroed or with only `stored` set.
typedef struct {
  List *stored; // NULL while pending
  Term *pending;
  int novelty; // how many new kernels it took to store the parts of the chain behind it

  // From list_describe on.
  Tiling *tiling;
  bool uniform;  // not empty, with entries that are contiguous and of one dtype
  bool disjoint; // and no two of them share an element
  DType dtype;   // if uniform
  AddressTable *addresses;
  Term *input; // through which expressions read the stored arrays
} ListValue;

// A list, or where that is NULL an array of one element or a Lua value.
typedef struct {
  ListValue *list;
  Operand plain;
} ListOperand;

static inline size_t list_count(const ListValue *list) {
  return list->stored ? list->stored->count : list->tiling->count;
}

void list_value_release(ListValue *list);

// Computes the list now, if it is still an expression.
Status list_evaluate(ListValue *list);

// Refuses operands that do not match, and says whether every list among them is uniform.
// The functions below take only operands that have passed.
Status list_check_operands(const ListOperand operands[], int count, bool *uniform);

// The operand's dtype, in the form that op_resolve takes. `stand_in` lends it an array.
Operand list_operand_type(const ListOperand *operand, Array *stand_in);

// For uniform lists, and an operation that cannot fault. `out` is zeroed, and stays so on failure.
Status list_elementwise(const Resolved *operation, const ListOperand operands[], ListValue *out);

// ---- assign.c

// Refuses what `assign` would refuse for any one entry.
Status list_check_assign(ListValue *target, const ListOperand *source);

// For a uniform source, and a target that is disjoint too.
Status list_assign(ListValue *target, const ListOperand *source);

// ---- reduce.c

// A sum, mean, norm, min, max, any or all of a uniform list: into `out`, an array of one element,
// or if that is NULL into `value`.
Status list_reduce(ListValue *list, Reduction kind, Array *out, Scalar *value);

// ---- What those two share with value.c

// New references: to the stored list's present values, and to a step that gives the operand's.
Status list_input(ListValue *list, Term **input);
Status list_step(const ListOperand *operand, Context *context, DType dtype, Term **step);

// list_input's two halves, where the list has none that is current.
Status list_new_input(ListValue *list, Term **input);
void list_share_input(ListValue *list, Term *input);

// The list's `input`, unless some entry has been written since that was made.
Term *list_current_input(ListValue *list);

// Readies list->addresses for the current stream.
Status list_send_addresses(ListValue *list);
