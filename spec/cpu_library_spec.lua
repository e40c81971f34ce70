-- The functions and types that kernels have. These hold on a GPU too, which checks the CPU's.
local gpu = require "gpulua"
local support = require "spec.support"

-- An expression, and its value. Inexact values are from Python's math and statistics modules.
local EXACT = {
  { "sizeof(sin(1.0f)) + 10 * sizeof(sqrt(2.0)) + 100 * sizeof(pow(2.0f, 2.0f))", 484 },
  { "std::sqrt(16.0f) + abs(-2.5f) + abs(-3)", 9.5 },
  { "min(-1, 1u) + max(1.5f, 2.0) + fminf(NAN, 4) + min(NAN, 8.0f)", 15 },
  { "alignof(float4) + 100 * sizeof(float3) + 10000 * alignof(short2)", 41216 },
  { "is_long_long(int64_t()) + (INT32_MAX == 2147483647) + (FLT_MAX < INFINITY)", 3 },
  { "offsetof(float4, z)", 8 },
  { "__popc(0xf0f0) + 100 * __clz(0) + 10000 * __ffsll(1LL << 40)", 413208 },
  { "__brev(0x80000003)", 0xc0000001 },
  { "__umulhi(0xffffffff, 0xffffffff)", 0xfffffffe },
  { "__umul64hi(1ULL << 63, 6) + __mul64hi(-1, 1)", 2 },
  { "__mul24(0xffffff, 5)", -5 },
  { "__byte_perm(0x33221100, 0x77665544, 0x0527)", 0x00552277 },
  { "__funnelshift_l(0x80000000, 1, 33)", 3 },
  { "__dp4a(0x01ff0203, 0x01020304, 100)", 117 },
  { "__float_as_uint(-2.0f)", 0xc0000000 },
  { "__float2int_rn(2.5f) + 10 * __float2int_ru(2.1f) + 100 * __float2int_rd(-2.1f)", -268 },
  { "__float2int_rz(1e20f)", 0x7fffffff },
  { "__float2int_rz(NAN) + __float2uint_rz(-5.0f)", 0 },
  { "__int2float_ru(16777217) - __int2float_rz(16777219)", 0 },
  { "__double2float_rz(1e300) == FLT_MAX", 1 },
  { "sinpi(1e9) + cospi(2.5) + cospi(-3.0) + sinpif(-0.5f)", -2 },
  { "__half_as_ushort(__float2half(65519.0f))", 0x7bff },
  { "__half_as_ushort(__float2half(65520.0f))", 0x7c00 },
  { "__half_as_ushort(__float2half_rz(-1e9f))", 0xfbff },
  {
    "__half_as_ushort(__float2half(0x1p-25f)) + 10 * __half_as_ushort(__float2half(0x3p-25f))",
    20,
  },
  { "__half_as_ushort(__float2half_ru(1e-30f))", 1 },
  { "__half2float(__ushort_as_half(0x8001))", -2 ^ -24 },
  { "__half2float(__half(2048) + __half(3))", 2052 },
  { "__half2float(__hfma(__half(33), __half(63), __half(-2048)))", 31 },
  { "__high2float(__floats2half2_rn(1, 3) * __float2half2_rn(2))", 6 },
  { "__hne(__half(NAN), __half(1)) + 10 * __hneu(__half(NAN), __half(1))", 10 },
  { "__bfloat162float(__nv_bfloat16(257.0f)) + __bfloat162float(__int2bfloat16_ru(257))", 514 },
  { "__bfloat162float(__ll2bfloat16_rn((257LL << 52) + 1))", 258 * 2 ^ 52 },
}

local INEXACT = {
  { "erfinv(0.5)", 0.4769362762044699 },
  { "erfinv(-1e-5) * 1e5", -0.8862269254759594 },
  { "erfcinv(1.5)", -0.4769362762044699 },
  { "normcdfinv(0.975)", 1.9599639845400536 },
  { "normcdfinv(1e-300)", -37.0470962993612 },
  { "normcdf(1.0)", 0.8413447460685429 },
  { "erfcx(26.0)", 0.021683584850562907 },
  { "cyl_bessel_i0(2.0)", 2.2795853023360673 },
  { "sinpi(1.25)", -math.sqrt(0.5) },
  { "rnorm3d(2.0, 3.0, 6.0)", 1 / 7 },
}

local PRELUDE = [[
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
__device__ bool is_long_long(long) { return false; }
__device__ bool is_long_long(long long) { return true; }
__device__ int counter = 5;
__global__ void count(int *out) { *out = counter++; }
]]

describe("a kernel's library", function()
  local source, module, values

  setup(function()
    local lines = { PRELUDE, "__global__ void evaluate(double *out) {" }
    for _, cases in ipairs { EXACT, INEXACT } do
      for _, case in ipairs(cases) do
        lines[#lines + 1] = ("*out++ = %s;"):format(case[1])
      end
    end
    source = table.concat(lines, "\n") .. "}"
    module = gpu.module(source)
    local out = gpu.zeros(#EXACT + #INEXACT, "float64")
    module:kernel("evaluate"):launch({ grid = 1, block = 1 }, out)
    values = out:totable()
  end)

  it("has CUDA's overloads, intrinsics and half types", function()
    for i, case in ipairs(EXACT) do
      assert.equal(case[2], values[i], case[1])
    end
  end)

  it("has the functions that the C library lacks", function()
    for i, case in ipairs(INEXACT) do
      assert.near(case[2], values[#EXACT + i], 1e-13, case[1])
    end
  end)

  it("gives each module its own variables, though the source is the same", function()
    local function count(owner)
      local out = gpu.zeros(1, "int32")
      owner:kernel("count"):launch({ grid = 1, block = 1 }, out)
      return out[1]
    end
    assert.same(
      { 5, 6, 5, 7 },
      { count(module), count(module), count(gpu.module(source)), count(module) }
    )
  end)

  it("prints to standard output, and goes on to the next thread", function()
    local result = support.script [=[
      gpu.kernel [[
        __global__ void greet() { if (threadIdx.x % 32 == 0) printf("%s %.1f\n", "hello", 1.5f); }
      ]]:launch { grid = 1, block = 96 }
      gpu.sync()
    ]=]
    assert.equal(("hello 1.5\n"):rep(3), result.out, result.err)
  end)
end)
