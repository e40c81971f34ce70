#include "world/combine.h"

Arithmetic arithmetic_for(DType dtype, Combiner op, size_t bytes) {
  if (dtype == BOOL) {
    dtype = UINT8;
    op = op == COMBINE_SUM || op == COMBINE_MAX ? COMBINE_MAX : COMBINE_MIN;
  } else if (op == COMBINE_SUM && dtype_is_complex(dtype)) {
    dtype = dtype == COMPLEX64 ? FLOAT32 : FLOAT64;
  }
  return (Arithmetic){dtype, op, bytes / (size_t)dtype_size(dtype)};
}

#define WRAPPING_SUM(a, b) ((uint64_t)(a) + (uint64_t)(b))
#define WRAPPING_PROD(a, b) ((uint64_t)(a) * (uint64_t)(b))
#define SUM(a, b) ((a) + (b))
#define PROD(a, b) ((a) * (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define FLOAT_MIN(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))
#define FLOAT_MAX(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))

// NOLINTBEGIN(bugprone-macro-parentheses, readability-non-const-parameter): MPI's signature
#define COMBINE(name, Type, OPERATION)                                                             \
  static void name(void *from, void *into, int *count, void *type) {                               \
    (void)type;                                                                                    \
    const Type *restrict a = from;                                                                 \
    Type *restrict b = into;                                                                       \
    for (int i = 0, end = *count; i < end; i++) b[i] = (Type)OPERATION(a[i], b[i]);                \
  }

#define INTEGERS(bits)                                                                             \
  COMBINE(sum_int##bits, uint##bits##_t, WRAPPING_SUM)                                             \
  COMBINE(prod_int##bits, uint##bits##_t, WRAPPING_PROD)                                           \
  COMBINE(min_int##bits, int##bits##_t, MIN)                                                       \
  COMBINE(max_int##bits, int##bits##_t, MAX)                                                       \
  COMBINE(min_uint##bits, uint##bits##_t, MIN)                                                     \
  COMBINE(max_uint##bits, uint##bits##_t, MAX)

#define FLOATS(Type)                                                                               \
  COMBINE(sum_##Type, Type, SUM)                                                                   \
  COMBINE(prod_##Type, Type, PROD)                                                                 \
  COMBINE(min_##Type, Type, FLOAT_MIN)                                                             \
  COMBINE(max_##Type, Type, FLOAT_MAX)                                                             \
  COMBINE(prod_complex_##Type, Type _Complex, PROD)

#define NUMBERS(name, ON_INTEGERS, ON_FLOATS)                                                      \
  static void name(void *from, void *into, int *count, void *type) {                               \
    (void)count, (void)type;                                                                       \
    const Number *a = from;                                                                        \
    Number *b = into;                                                                              \
    *b = (Number){(int64_t)ON_INTEGERS(a->integer, b->integer), a->is_float | b->is_float,         \
                  ON_FLOATS(a->real, b->real)};                                                    \
  }

INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
FLOATS(float)
FLOATS(double)
NUMBERS(sum_numbers, WRAPPING_SUM, SUM)
NUMBERS(prod_numbers, WRAPPING_PROD, PROD)
NUMBERS(min_numbers, MIN, FLOAT_MIN)
NUMBERS(max_numbers, MAX, FLOAT_MAX)
// NOLINTEND(bugprone-macro-parentheses, readability-non-const-parameter)

#define ROW(wrapping, ordered)                                                                     \
  { sum_##wrapping, prod_##wrapping, min_##ordered, max_##ordered }

MpiCombine *combine_elements(Arithmetic arithmetic) {
  static MpiCombine *const FUNCTIONS[DTYPE_COUNT][COMBINER_COUNT] = {
      [INT8] = ROW(int8, int8),
      [INT16] = ROW(int16, int16),
      [INT32] = ROW(int32, int32),
      [INT64] = ROW(int64, int64),
      [UINT8] = ROW(int8, uint8),
      [UINT16] = ROW(int16, uint16),
      [UINT32] = ROW(int32, uint32),
      [UINT64] = ROW(int64, uint64),
      [FLOAT32] = ROW(float, float),
      [FLOAT64] = ROW(double, double),
      [COMPLEX64][COMBINE_PROD] = prod_complex_float,
      [COMPLEX128][COMBINE_PROD] = prod_complex_double,
  };
  return FUNCTIONS[arithmetic.dtype][arithmetic.op];
}

MpiCombine *combine_numbers(Combiner op) {
  static MpiCombine *const FUNCTIONS[COMBINER_COUNT] = ROW(numbers, numbers);
  return FUNCTIONS[op];
}
