-- Kernels as people write them for nvcc: through macros, references, classes and CUDA's headers.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local one = { grid = 1, block = 1 }

local function result_of(kernel, ...)
  local out = { 0 }
  kernel:launch(one, out, ...)
  return out[1]
end

describe("macros", function()
  it("may declare the only kernel, its name and its parameters", function()
    local kernel = gpu.kernel(
      [[
      #ifndef __CUDACC__
      #define __global__
      #define KERNEL static
      #else
      #define KERNEL extern "C" __global__
      #endif
      #define JOIN(a, b) a##_##b
      #define DECLARE(name, ...) KERNEL void JOIN(name, T)(__VA_ARGS__)
      #define OPERANDS const T *x, int n
      DECLARE(NAME, float *out, OPERANDS) { *out = x[n]; }]],
      { defines = { NAME = "pick" }, flags = { "-DT=float" } }
    )
    assert.equal("pick_T", kernel.name)
    assert.same({ name = "x", type = "const float*" }, kernel.params[2])
    assert.equal(8, result_of(kernel, { 7, 8 }, 1))
  end)

  it("may declare variables and fields, in a header too", function()
    local folder <close> = support.folder()
    support.write(folder.path .. "/pair.h", "#define PAIR(name) int name##_low, name##_high;")
    local module = gpu.module(
      [[
      #include "pair.h"
      #define SETTING(type, name, value) __constant__ type name = value; \
        const char *name##_text = #name;
      struct Range { PAIR(span) char flag, __spare; };
      SETTING(int, bias, 100)
      __global__ void width(int *out, Range r) {
        *out = r.span_high - r.span_low + r.__spare + bias;
      }]],
      { include = folder.path }
    )
    module:global("bias"):assign(10)
    local range = { span_low = 1, span_high = 4, flag = 0, __spare = 20 }
    assert.equal(33, result_of(module:kernel "width", range))
  end)

  it("that would grow without bound do not hold up the scan", function()
    local lines = { "#ifdef NEVER", "#define M0 x" }
    for i = 1, 30 do
      lines[#lines + 1] = ("#define M%d"):format(i) .. (" M" .. i - 1):rep(10)
    end
    lines[#lines + 1] = "M30;\n#endif\n__global__ void five(int *out) { *out = 5; }"
    assert.equal(5, result_of(gpu.kernel(table.concat(lines, "\n"))))
  end)
end)

describe("arguments", function()
  local module = gpu.module [[
    struct Mass { float mass; };
    struct Tag { int tag; };
    template <class T> struct Body : Mass, Tag {
      Body() = default;
      __device__ Body(T speed) : speed(speed) {}
      T speed;
    };
    __global__ void momentum(double *out, Body<double> body) {
      *out = body.mass * body.speed + body.tag;
    }
    __global__ void weigh(float &out, const Mass &of, const float &by, Tag &tag) {
      out = of.mass * by;
      tag.tag++;
    }
    __global__ void shift(gpu::span<float3> points, float3 by) {
      for (float3 &point : points) point.z += by.z;
    }
    __global__ void second(float *out, gpu::view<const float, 1> v) { *out = v[1]; }
  ]]

  it("may have bases and constructors", function()
    assert.equal(16, result_of(module:kernel "momentum", { mass = 2, speed = 3, tag = 10 }))
  end)

  it("may be references", function()
    local weigh, tag, out = module:kernel "weigh", { tag = 1 }, gpu.zeros(1)
    assert.equal("const Mass&", weigh.params[2].type)
    assert.equal(6, result_of(weigh, { mass = 2 }, 3, tag))
    weigh:launch(one, out, { mass = 2 }, 4, tag)
    assert.same({ 8, 3 }, { out[1], tag.tag })
    refuses(function()
      weigh:launch(one, 0, { mass = 2 }, 4, tag)
    end, "'out'", "array or table of one value expected")
    refuses(function()
      weigh:launch(one, out, gpu.null, 4, tag)
    end, "'of'", "got gpu.null")
    refuses(function()
      weigh:launch(one, gpu.zeros(0), { mass = 2 }, 4, tag)
    end, "'out'", "empty")
  end)

  it("may name a vector's components", function()
    local points = { { x = 1, y = 2, z = 3 }, { 4, 5, 6 } }
    module:kernel("shift"):launch(one, points, { x = 0, y = 0, z = 10 })
    assert.same({ { x = 1, y = 2, z = 13 }, { 4, 5, 16 } }, points)
    refuses(function()
      module:kernel("shift"):launch(one, points, { x = 0, y = 0 })
    end, "'by.z'", "missing")
  end)

  it("index a view of one axis with brackets", function()
    assert.equal(3, result_of(module:kernel "second", gpu.range(1, 4, "float32"):flip(1)))
  end)
end)

describe("device code", function()
  local module = gpu.module [[
    #include <cmath>
    #include <stdbool.h>
    #include <cuda.h>
    #include <cuComplex.h>
    #include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    #if __CUDA_ARCH__ < 600
    __device__ double atomicAdd(double *address, double value) { return *address += value; }
    #endif
    template <class T> __device__ T round(T x) { return x + 1; }
    __global__ void mixed(gpu::span<double> out, float x) {
      __shared__ alignas(16) float staged[4];
      staged[0] = x;
      out[0] = sqrt(16) + pow(staged[0], 0.5) + fmax(x, 0) + std::log2(8) + round(1);
      out[1] = min(out.size(), 100) + max(threadIdx.x, gpu::index() - 1) + sizeof(sqrt(x));
      register cuComplex z = make_cuComplex(3, 4);
      atomicAdd(&out[2], cuCabsf(cuCdivf(cuCmulf(z, z), z)));
    }
    __device__ int threads_of(cg::thread_group group) { group.sync(); return group.size(); }
    __global__ void groups(int *out) {
      cg::thread_block block = cg::this_thread_block();
      int sum = cg::reduce(cg::tiled_partition<16>(block), (int)threadIdx.x, cg::plus<int>());
      out[threadIdx.x] = 1000 * sum + threads_of(block) + threads_of(cg::tiled_partition(block, 4));
    }
  ]]

  it("mixes number types in calls, as C++ allows", function()
    local out = { 0, 0, 0 }
    module:kernel("mixed"):launch(one, out, 9)
    support.near({ 21, 7, 5 }, out)
  end)

  it("reduces over groups", function()
    local out = gpu.zeros(32, "int32")
    module:kernel("groups"):launch({ grid = 1, block = 32 }, out)
    assert.same({ 120036, 376036 }, { out[1], out[32] })
  end)
end)

describe("a newcomer's mistake", function()
  it("gets its remedy", function()
    for source, remedy in pairs {
      ["kernels/scale.cu"] = "gpu.loadmodule",
      ["#include <vector>"] = "not the C++ library",
    } do
      refuses(function()
        gpu.kernel(source)
      end, remedy)
    end
    refuses(function()
      gpu.kernel("__global__ void f() {}"):launch { grid = 1000 / 256, block = 256 }
    end, "3.90625", "math.ceil")
  end)
end)
