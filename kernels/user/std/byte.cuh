// std::byte, of <cstddef>.
#pragma once

namespace std {
enum class byte : unsigned char {};
template <class T> __device__ constexpr T to_integer(byte b) { return T(b); }
__device__ constexpr byte operator~(byte b) { return byte(~unsigned(b)); }
#define GPULUA_OPERATOR(op, Right)                                                                 \
  __device__ constexpr byte operator op(byte a, Right b) {                                         \
    return byte(unsigned(a) op unsigned(b));                                                       \
  }                                                                                                \
  __device__ constexpr byte &operator op##=(byte &a, Right b) { return a = a op b; }
GPULUA_OPERATOR(|, byte)
GPULUA_OPERATOR(&, byte)
GPULUA_OPERATOR(^, byte)
GPULUA_OPERATOR(<<, int)
GPULUA_OPERATOR(>>, int)
#undef GPULUA_OPERATOR
} // namespace std
