// float4 and its kin, with CUDA's sizes and alignments.
#pragma once

#define GPULUA_VECTORS(name, T)                                                                    \
  struct name##1 {                                                                                 \
    T x;                                                                                           \
  };                                                                                               \
  struct alignas(2 * sizeof(T)) name##2 {                                                          \
    T x, y;                                                                                        \
  };                                                                                               \
  struct name##3 {                                                                                 \
    T x, y, z;                                                                                     \
  };                                                                                               \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                     \
    T x, y, z, w;                                                                                  \
  };                                                                                               \
  inline name##1 make_##name##1(T x) { return {x}; }                                               \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                       \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                               \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

GPULUA_VECTORS(char, signed char)
GPULUA_VECTORS(uchar, unsigned char)
GPULUA_VECTORS(short, short)
GPULUA_VECTORS(ushort, unsigned short)
GPULUA_VECTORS(int, int)
GPULUA_VECTORS(uint, unsigned)
GPULUA_VECTORS(long, long)
GPULUA_VECTORS(ulong, unsigned long)
GPULUA_VECTORS(longlong, long long)
GPULUA_VECTORS(ulonglong, unsigned long long)
GPULUA_VECTORS(float, float)
GPULUA_VECTORS(double, double)
#undef GPULUA_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
