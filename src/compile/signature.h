// Reads the description that kernels/user/describe.cuh has the compiler write. It accepts any
// bytes.
//
//   description = {('K' | 'T') count {type}} '$'   a kernel's parameters, or one type
//   type = 'c' type                                const
//        | 'n' name ('b' | 'i' | 'u' | 'f') size   | 'e' name type      a number; an enum
//        | 'p' type | 's' type | 'v' axes type     | 'a' length type    pointer, span, view; array
//        | '&' type                                                     a reference
//        | '{' name size alignment {member} '}'    | 'r' number         a struct; this root's nth
//        | 'o' name size alignment                                      anything else
//   member = '.' name offset type | '!'            the second for one that cannot be described
//
// A number ends with a space, and a name with a line break.
#pragma once

#include "compile/type.h"

typedef struct {
  Field *parameters; // with no names, at their offsets in the parameter block
  int count;
  size_t bytes;    // to the end of the last
  uint64_t layout; // a hash of all but the types' names, which each compiler spells its own way
} Signature;

typedef struct {
  Signature *signatures;
  size_t count, capacity;
  Type *types;
  char *text; // names point into it
} Description;

// `description` starts from {0}; free it whatever is returned.
Status description_parse(const char *bytes, size_t length, Description *description);
void description_free(Description *description);
