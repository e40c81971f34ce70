// The graph of a pending expression over lists. It reads arrays through ordinary load nodes, so a
// later write to one of them finds it at the gate, and it keeps the values that it was built on.
#pragma once

#include "array/node.h"
#include "fuse/operation.h"
#include "ops/list/tables.h"

typedef enum { TERM_STEP, TERM_LIST, TERM_ELEMENT } TermKind;

typedef struct Term {
  int references;
  TermKind kind;
  Context *context;
  DType dtype;
  uint32_t capture; // the capture that made it, else 0
  bool computed;    // a kernel has already worked it out
  uint64_t visit;   // the latest walk to reach it,
  int slot;         // and its place among that walk's steps or inputs

  // A step.
  Resolved operation;
  struct Term *operands[MAX_OPERANDS]; // NULL for a constant, or past the arity
  Element constants[MAX_OPERANDS];

  // An input: a list, or an array of one element.
  bool is_urgent;         // its memory may change without the gate, so it cannot be read late
  bool is_backup;         // it reads the old values that an assignment has saved for it
  struct Term **sharing;  // where its list keeps it for other expressions, or NULL
  const Array *originals; // that list's arrays, while it does
  AddressTable *addresses;
  size_t count;
  Node *loads[];
} Term;

// With no operands yet.
Status term_step(Context *context, const Resolved *operation, Term **term);

// An input over stored arrays.
Status term_input(TermKind kind, const Array arrays[], size_t count, Term **result);

// Whether each load of a list's input still reads that list's own array, or would once woken.
bool term_is_current(const Term *input);

// Another reference to an input that is current. One that nothing held has been asleep: its list
// kept it, since making its loads takes longer than a launch, but they read nothing.
Status term_wake(Term *input);

// Stops the input's list from keeping it.
void term_unshare(Term *term);

// Makes a step stand for an input that holds its values, and takes over that reference.
void term_become(Term *step, Term *input);

// Takes NULL.
void term_release(Term *term);

// An expression that would pass these has its largest operand stored first.
enum { MOST_TERM_STEPS = 64, MOST_TERM_INPUTS = 12 };

// Terms in the order in which a kernel computes them, with room for an operation's operands.
typedef struct {
  uint64_t number;
  int step_count, input_count;
  bool any_computed;
  Term *steps[MAX_OPERANDS * MOST_TERM_STEPS];
  Term *inputs[MAX_OPERANDS * (MOST_TERM_STEPS + MOST_TERM_INPUTS)];
} TermWalk;

void walk_start(TermWalk *walk, Context *context);

// Adds what the walk does not have yet.
void walk_add(TermWalk *walk, Term *term);

// Whether anything but the walk's last step would notice if the input's values changed.
bool walk_has_rivals_for(const TermWalk *walk, const Term *input);
