// Arithmetic on four bytes at once, for which a GPU has no instructions of its own.
#pragma once

#include "fused/packed.cuh"

namespace gpulua {

constexpr unsigned LOW_BITS = 0x01010101, HIGH_BITS = 0x80808080;

// From the high bit of each byte.
inline Packed<bool> truths(unsigned bits) { return {bits >> 7 & LOW_BITS}; }

// The high bit of each byte that is not zero.
inline unsigned nonzero(unsigned bits) { return bits | ((bits & ~HIGH_BITS) + ~HIGH_BITS); }

template <class To, class From> Packed<To> cast(Packed<From> x) {
  return {is_same<To, bool> && !is_same<From, bool> ? truths(nonzero(x.bits)).bits : x.bits};
}

GPULUA_PACKED(T, op_add) {
  if (is_same<T, bool>) return {a.bits | b.bits};
  return {((a.bits & ~HIGH_BITS) + (b.bits & ~HIGH_BITS)) ^ ((a.bits ^ b.bits) & HIGH_BITS)};
}
GPULUA_PACKED(T, op_subtract) {
  return {((a.bits | HIGH_BITS) - (b.bits & ~HIGH_BITS)) ^ (~(a.bits ^ b.bits) & HIGH_BITS)};
}
// Each product is right in the one byte that is kept of it.
GPULUA_PACKED(T, op_multiply) {
  unsigned product = a.bits * b.bits & 0xff;
  GPULUA_UNROLL
  for (int shift = 8; shift < 32; shift += 8)
    product |= (a.bits >> shift) * (b.bits & 0xffu << shift) & 0xffu << shift;
  return {product};
}
GPULUA_PACKED(T, op_bit_and) { return {a.bits & b.bits}; }
GPULUA_PACKED(T, op_bit_or) { return {a.bits | b.bits}; }
GPULUA_PACKED(T, op_bit_xor) { return {a.bits ^ b.bits}; }
template <class T> Packed<T> op_bit_not(Packed<T> x) {
  return {x.bits ^ (is_same<T, bool> ? LOW_BITS : ~0u)};
}

GPULUA_PACKED(bool, op_ne) { return truths(nonzero(a.bits ^ b.bits)); }
GPULUA_PACKED(bool, op_eq) { return truths(~nonzero(a.bits ^ b.bits)); }

// Where the high bits differ they decide; elsewhere the borrow from the other seven does.
GPULUA_PACKED(bool, op_lt) {
  unsigned differ = a.bits ^ b.bits, borrows = ~((a.bits | HIGH_BITS) - (b.bits & ~HIGH_BITS));
  return truths((differ & (Traits<T>::is_signed ? a.bits : b.bits)) | (~differ & borrows));
}
GPULUA_PACKED(bool, op_gt) { return op_lt(b, a); }
GPULUA_PACKED(bool, op_ge) { return op_bit_not(op_lt(a, b)); }
GPULUA_PACKED(bool, op_le) { return op_ge(b, a); }

template <class T> Packed<T> op_where(Packed<bool> condition, Packed<T> a, Packed<T> b) {
  unsigned mask = condition.bits * 0xff;
  return {(a.bits & mask) | (b.bits & ~mask)};
}
GPULUA_PACKED(T, op_minimum) { return op_where(op_lt(a, b), a, b); }
GPULUA_PACKED(T, op_maximum) { return op_where(op_lt(a, b), b, a); }

} // namespace gpulua
