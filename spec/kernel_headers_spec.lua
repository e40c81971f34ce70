-- Sources that lean on what nvcc includes for them, and on headers that NVRTC lacks.
local gpu = require "gpulua"
local support = require "spec.support"

local one = { grid = 1, block = 1 }

local function results_of(kernel, count, ...)
  local out = gpu.zeros(count)
  kernel:launch(one, out, ...)
  return out:totable()
end

describe("what nvcc declares with no #include", function()
  it("is there", function()
    local kernel = gpu.kernel [[
      __global__ void k(float *out) {
        uint small = UINT32_MAX; uint32_t word = 7; int64_t wide = INT_MAX; ushort two = 2;
        __extension__ cufftComplex z{float(RAND_MAX)};
        half h = __float2half(0.5f); __nv_bfloat16 b = __float2bfloat16(0.25f);
        out[0] = M_PI; out[1] = -INFINITY; out[2] = FLT_EPSILON; out[3] = float(h) + float(b);
        out[4] = (small == 0xffffffff) + word + (wide + 1 > 0) + two + std::sqrt(16.0f);
      }]]
    support.near({ math.pi, -math.huge, 2 ^ -23, 0.75, 15 }, results_of(kernel, 5), 1e-7)
  end)

  it("includes the C library's rarer types, and the toolkit's version", function()
    local kernel = gpu.kernel [[
      static_assert(__CUDACC_VER_MAJOR__ >= 12 && MAXFLOAT == FLT_MAX);
      static_assert(sizeof(cudaPitchedPtr) == 32 && sizeof(cudaExtent) == 24);
      __global__ void k(float_t *out, time_t seed, u_char a, u_int b, u_int16_t c, double_t d) {
        _Bool is_small = a < 9;
        is_small ? void() : __assert_fail("a < 9", __FILE__, __LINE__, __func__);
        *out = seed + a + b + c + d;
      }]]
    assert.same({ 10.5 }, results_of(kernel, 1, 1, 2, 3, 4, 0.5))
  end)

  it("gives way to the source's own names", function()
    local kernel = gpu.kernel [[
      typedef unsigned long uint64_t;
      const float M_E = 3, half = 0.5f;
      __global__ void k(float *out) { *out = M_E * half + sizeof(uint64_t) + sizeof(uint); }]]
    assert.same({ 13.5 }, results_of(kernel, 1))
  end)

  it("is there though the source defines it for another system", function()
    local kernel = gpu.kernel [[
      #ifdef _WIN32
      typedef int ssize_t;
      #endif
      __global__ void k(float *out) { *out = sizeof(ssize_t); }]]
    assert.same({ 8 }, results_of(kernel, 1))
  end)

  it("includes the traits, limits and small algorithms of the C++ library", function()
    local kernel = gpu.kernel [[
      #include <algorithm>
      #include <functional>
      #include <limits>
      #include <type_traits>
      using namespace std;
      enum class Small : unsigned char {};
      static_assert(is_same_v<decay_t<const int &>, int> && !is_same<int, long>::value);
      static_assert(is_same_v<make_unsigned_t<long>, unsigned long>);
      static_assert(is_same_v<make_signed_t<unsigned char>, signed char>);
      static_assert(is_same_v<common_type_t<char, int, float>, float>);
      static_assert(is_same_v<underlying_type_t<Small>, unsigned char>);
      static_assert(is_signed_v<float> && is_unsigned_v<bool> && !is_integral_v<Small>);
      static_assert(is_pointer_v<int *const> && is_convertible_v<int, float>);
      static_assert(numeric_limits<int>::min() == -2147483647 - 1 && numeric_limits<bool>::max());
      static_assert(numeric_limits<unsigned short>::max() == 65535);
      static_assert(numeric_limits<long long>::digits10 == 18);
      static_assert(numeric_limits<float>::is_iec559 && numeric_limits<double>::max_digits10 == 17);
      static_assert(is_same_v<add_pointer_t<add_const_t<int>>, const int *>);
      static_assert(is_same_v<add_lvalue_reference_t<int>, int &>);
      static_assert(is_void_v<add_lvalue_reference_t<void>>);
      static_assert(std::minus<int>()(5, 3) == 2 && std::greater<>()(2.5, 2));
      template <class T, std::enable_if_t<std::is_floating_point<T>::value, int> = 0>
      __device__ T least() { return std::numeric_limits<T>::lowest(); }
      __global__ void k(float *out) {
        out[0] = least<float>(); out[1] = std::numeric_limits<double>::infinity();
        out[2] = std::min(1.0f, 2.0f); out[3] = std::clamp(9, 0, 5) + std::uint8_t(257);
        std::swap(out[2], out[3]);
      }]]
    assert.same({ -0x1.fffffep127, math.huge, 6, 1 }, results_of(kernel, 4))
  end)

  it("has bytes and the traits of iterators", function()
    local kernel = gpu.kernel [[
      #include <cstddef>
      #include <iterator>
      template <class I> __device__ auto twice(I at) {
        typename std::iterator_traits<I>::value_type value = *at;
        return value += value;
      }
      template <class I, class = typename std::iterator_traits<I>::pointer> __device__ int kind(I);
      __device__ long kind(long);
      static_assert(sizeof kind(1) == sizeof(long));
      __global__ void k(float *out) {
        std::byte mark = std::byte{3} << 2;
        mark |= ~std::byte{254};
        out[0] = std::to_integer<int>(mark);
        out[1] = twice(static_cast<const float *>(out));
      }]]
    assert.same({ 13, 26 }, results_of(kernel, 2))
  end)

  it("leaves a program its own type named byte", function()
    local kernel = gpu.kernel [[
      using namespace std;
      typedef unsigned char byte;
      __global__ void k(float *out) { *out = byte(258) + 1; }]]
    assert.same({ 3 }, results_of(kernel, 1))
  end)
end)

describe("on a GPU, a program", function()
  if gpu.device().capability < 9 then return pending "needs a GPU of compute capability 9.0" end

  it("can use all of CUB's header beside the C++ library's", function()
    local kernel = gpu.kernel [[
      #include <cub/cub.cuh>
      #include <array>
      #include <limits>
      #include <type_traits>
      __global__ void k(float *out) {
        static_assert(std::get<1>(std::make_pair(1, std::array<int, 2>{2, 3}))[1] == 3);
        static_assert(std::is_signed_v<int> && std::numeric_limits<int>::digits == 31);
        float sum = cub::BlockReduce<float, 64>().Sum(float(threadIdx.x));
        if (threadIdx.x == 0) *out = sum;
      }]]
    local out = gpu.zeros(1)
    kernel:launch({ grid = 1, block = 64 }, out)
    assert.equal(2016, out[1])
  end)

  it("can use the instructions of that GPU alone", function()
    if gpu.device().capability ~= 9 then return pending "wgmma is Hopper's" end
    local kernel = gpu.kernel [[
      __global__ void k(float *out) { asm volatile("wgmma.fence.sync.aligned;"); *out = 1; }]]
    local out = gpu.zeros(1)
    kernel:launch({ grid = 1, block = 128 }, out)
    assert.equal(1, out[1])
  end)
end)
