// Element types, and single values on their way between Lua and an element.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

typedef enum {
#define DTYPE(id, ...) id,
#include "base/dtypes.def"
#undef DTYPE
  DTYPE_COUNT
} DType;

typedef enum { KIND_BOOL, KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT } DTypeKind;

typedef struct {
  const char *name;
  const char *device_type; // as built-in kernels spell it; see kernels/element.cuh
  DTypeKind kind;
  int size;
} DTypeInfo;

extern const DTypeInfo DTYPES[DTYPE_COUNT];

static inline const char *dtype_name(DType dtype) { return DTYPES[dtype].name; }
static inline int dtype_size(DType dtype) { return DTYPES[dtype].size; }
static inline bool dtype_is_float(DType dtype) { return DTYPES[dtype].kind == KIND_FLOAT; }
static inline bool dtype_is_half(DType dtype) { return dtype == FLOAT16 || dtype == BFLOAT16; }
static inline bool dtype_is_integer(DType dtype) { return dtype >= INT8 && dtype <= UINT64; }

// The dtype in which arrays of these two meet.
DType dtype_promote(DType a, DType b);

// The unsigned integer type of that many bytes, for kernels that only move elements.
DType dtype_of_size(int size);
Status dtype_parse(const char *name, DType *dtype);

// Room for one element of any dtype, which lies at its start.
typedef struct {
  uint64_t words[2];
} Element;

typedef enum { SCALAR_BOOL, SCALAR_INTEGER, SCALAR_FLOAT } ScalarKind;

// A Lua boolean, integer or float.
typedef struct {
  ScalarKind kind;
  union {
    int64_t integer; // 0 or 1 for a boolean
    double real;
  };
} Scalar;

static inline Scalar scalar_integer(int64_t value) {
  return (Scalar){.kind = SCALAR_INTEGER, .integer = value};
}
static inline Scalar scalar_float(double value) {
  return (Scalar){.kind = SCALAR_FLOAT, .real = value};
}

// Writes one element. Float types round; bool takes any number's truth; integer types refuse a
// value that they cannot hold exactly, except that uint64 takes any integer's bits.
Status scalar_store(Scalar value, DType dtype, void *element);

// Without its fraction, where the dtype is an integer one.
Scalar scalar_truncate(Scalar value, DType dtype);

// Makes it the value that an element would hold. Fails as scalar_store does.
Status scalar_round(Scalar *value, DType dtype);

Scalar scalar_load(DType dtype, const void *element);
