#include "base/dtype.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const DTypeInfo DTYPES[DTYPE_COUNT] = {
#define DTYPE(id, name, device_type, kind, size, ...) {name, device_type, kind, size},
#include "base/dtypes.def"
#undef DTYPE
};

static const uint8_t PROMOTIONS[DTYPE_COUNT][DTYPE_COUNT] = {
#define DTYPE(id, name, device_type, kind, size, ...) {__VA_ARGS__},
#include "base/dtypes.def"
#undef DTYPE
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are little-endian, as on GPUs");

DType dtype_promote(DType a, DType b) {
  return a == b ? a : (DType)(a > b ? PROMOTIONS[a][b] : PROMOTIONS[b][a]);
}

DType dtype_of_size(int size) {
  if (size == 16) return COMPLEX128;
  return size == 1 ? UINT8 : size == 2 ? UINT16 : size == 4 ? UINT32 : UINT64;
}

Status dtype_require_real(DType dtype, const char *name) {
  if (!dtype_is_complex(dtype)) return OK;
  return fail("'%s' takes real numbers, not %s; use :abs(), :real() or :imag() first", name,
              dtype_name(dtype));
}

Status dtype_parse(const char *name, DType *dtype) {
  for (int i = 0; i < DTYPE_COUNT; i++) {
    if (strcmp(name, DTYPES[i].name) != 0) continue;
    *dtype = (DType)i;
    return OK;
  }
  return fail("unknown dtype '%.40s'; use bool, int8 to int64, uint8 to uint64, float16, "
              "bfloat16, float32, float64, complex64 or complex128",
              name);
}

static int fraction_bits(DType half) { return half == FLOAT16 ? 10 : 7; }
static int exponent_bias(DType half) { return half == FLOAT16 ? 15 : 127; }

// Rounds once, from the double: going through float would round twice.
static uint16_t encode_half(double value, DType half) {
  int bits = fraction_bits(half), bias = exponent_bias(half);
  int sign = signbit(value) ? 0x8000 : 0, infinity = (2 * bias + 1) << bits;
  if (isnan(value)) return (uint16_t)(sign | infinity | 1 << (bits - 1));
  double size = fabs(value);
  if (size >= ldexp(1, bias + 1)) return (uint16_t)(sign | infinity);
  int exponent = size < ldexp(1, 1 - bias) ? 1 - bias : ilogb(size);
  int significand = (int)nearbyint(ldexp(size, bits - exponent));
  // The significand's leading bit, and any carry from rounding, step the exponent.
  return (uint16_t)(sign | (((exponent + bias - 1) << bits) + significand));
}

static double decode_half(unsigned code, DType half) {
  int bits = fraction_bits(half), bias = exponent_bias(half);
  int exponent = (int)(code & 0x7fff) >> bits, fraction = (int)code & ((1 << bits) - 1);
  double size;
  if (exponent == 2 * bias + 1)
    size = fraction ? NAN : INFINITY;
  else if (exponent == 0)
    size = ldexp(fraction, 1 - bias - bits);
  else
    size = ldexp(fraction + (1 << bits), exponent - bias - bits);
  return code & 0x8000 ? -size : size;
}

static Status store_integer(Scalar value, DType dtype, void *element) {
  int64_t integer = value.integer;
  if (value.kind == SCALAR_FLOAT) {
    double real = value.real;
    if (real != floor(real))
      return fail("%.14g is not a whole number, which %s needs; round it, or use a float type",
                  real, dtype_name(dtype));
    if (dtype == UINT64 ? real < 0 || real >= 0x1p64 : real < -0x1p63 || real >= 0x1p63)
      return fail("%.17g does not fit %s; use a wider type", real, dtype_name(dtype));
    integer = dtype == UINT64 ? (int64_t)(uint64_t)real : (int64_t)real;
  }
  int size = dtype_size(dtype);
  if (size < 8) {
    int64_t range = INT64_C(1) << (8 * size);
    int64_t lowest = DTYPES[dtype].kind == KIND_SIGNED ? -range / 2 : 0;
    if (integer < lowest || integer >= lowest + range)
      return fail("%" PRId64 " does not fit %s (%" PRId64 " to %" PRId64 "); use a wider type",
                  integer, dtype_name(dtype), lowest, lowest + range - 1);
  }
  memcpy(element, &integer, (size_t)size);
  return OK;
}

Scalar scalar_truncate(Scalar value, DType dtype) {
  return value.kind == SCALAR_FLOAT && dtype_is_integer(dtype) ? scalar_float(trunc(value.real))
                                                               : value;
}

static Status store_complex(Scalar value, DType part, char *element) {
  TRY(scalar_store(scalar_float(scalar_real(value)), part, element));
  return scalar_store(scalar_float(value.imaginary), part, element + dtype_size(part));
}

Status scalar_store(Scalar value, DType dtype, void *element) {
  if (dtype_is_complex(dtype)) return store_complex(value, dtype_real(dtype), element);
  if (value.kind == SCALAR_COMPLEX) {
    if (value.imaginary != 0 && dtype != BOOL)
      return fail("%g%+gi has an imaginary part, which %s cannot hold; take its re, or use a "
                  "complex type",
                  value.real, value.imaginary, dtype_name(dtype));
    value = scalar_float(value.imaginary != 0 ? 1 : value.real);
  }
  if (dtype_is_integer(dtype)) return store_integer(value, dtype, element);
  double real = scalar_real(value);
  if (dtype == FLOAT32) {
    float single = (float)real;
    memcpy(element, &single, sizeof single);
  } else if (dtype == FLOAT64) {
    memcpy(element, &real, sizeof real);
  } else if (dtype == BOOL) {
    *(unsigned char *)element = real != 0;
  } else {
    uint16_t code = encode_half(real, dtype);
    memcpy(element, &code, sizeof code);
  }
  return OK;
}

Status scalar_round(Scalar *value, DType dtype) {
  Element element;
  TRY(scalar_store(*value, dtype, &element));
  *value = scalar_load(dtype, &element);
  return OK;
}

Scalar scalar_load(DType dtype, const void *element) {
  if (dtype_is_complex(dtype)) {
    DType part = dtype_real(dtype);
    return scalar_complex(scalar_load(part, element).real,
                          scalar_load(part, (const char *)element + dtype_size(part)).real);
  }
  union {
    uint64_t bits;
    float single;
    double real;
  } raw = {0};
  int size = dtype_size(dtype), spare = 64 - 8 * size;
  memcpy(&raw, element, (size_t)size);
  switch (DTYPES[dtype].kind) {
  case KIND_BOOL: return scalar_boolean(raw.bits != 0);
  case KIND_SIGNED: return scalar_integer((int64_t)(raw.bits << spare) >> spare);
  case KIND_UNSIGNED: return scalar_integer((int64_t)raw.bits);
  default: break;
  }
  if (dtype_is_half(dtype)) return scalar_float(decode_half((unsigned)raw.bits, dtype));
  return scalar_float(dtype == FLOAT32 ? raw.single : raw.real);
}
