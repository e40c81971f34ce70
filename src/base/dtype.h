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

typedef enum { KIND_BOOL, KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT, KIND_COMPLEX } DTypeKind;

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

static inline bool dtype_is_complex(DType dtype) { return DTYPES[dtype].kind == KIND_COMPLEX; }
static inline bool dtype_is_inexact(DType dtype) { return DTYPES[dtype].kind >= KIND_FLOAT; }

// The dtype of each part of a complex one; any other as it is.
static inline DType dtype_real(DType dtype) {
  return dtype == COMPLEX64 ? FLOAT32 : dtype == COMPLEX128 ? FLOAT64 : dtype;
}

// Refuses a complex dtype, on behalf of the function or operator `name`.
Status dtype_require_real(DType dtype, const char *name);

// The dtype in which arrays of these two meet.
DType dtype_promote(DType a, DType b);

// A type of that many bytes, for kernels that only move elements: an unsigned one, up to 8.
DType dtype_of_size(int size);
Status dtype_parse(const char *name, DType *dtype);

// Room for one element of any dtype, which lies at its start.
typedef struct {
  uint64_t words[2];
} Element;

typedef enum { SCALAR_BOOL, SCALAR_INTEGER, SCALAR_FLOAT, SCALAR_COMPLEX } ScalarKind;

// A Lua boolean, integer or float, or a complex number.
typedef struct {
  ScalarKind kind;
  union {
    int64_t integer; // 0 or 1 for a boolean
    double real;
  };
  double imaginary; // 0 unless it is complex
} Scalar;

static inline Scalar scalar_boolean(bool value) {
  return (Scalar){.kind = SCALAR_BOOL, .integer = value};
}
static inline Scalar scalar_integer(int64_t value) {
  return (Scalar){.kind = SCALAR_INTEGER, .integer = value};
}
static inline Scalar scalar_float(double value) {
  return (Scalar){.kind = SCALAR_FLOAT, .real = value};
}
static inline Scalar scalar_complex(double real, double imaginary) {
  return (Scalar){.kind = SCALAR_COMPLEX, .real = real, .imaginary = imaginary};
}

// As a float; of a complex number, the real part.
static inline double scalar_real(Scalar value) {
  return value.kind >= SCALAR_FLOAT ? value.real : (double)value.integer;
}

// Writes one element. Float types round; bool takes any number's truth; integer types refuse a
// value that they cannot hold exactly, except that uint64 takes any integer's bits. Real
// types refuse an imaginary part.
Status scalar_store(Scalar value, DType dtype, void *element);

// Without its fraction, where the dtype is an integer one.
Scalar scalar_truncate(Scalar value, DType dtype);

// Makes it the value that an element would hold. Fails as scalar_store does.
Status scalar_round(Scalar *value, DType dtype);

Scalar scalar_load(DType dtype, const void *element);
