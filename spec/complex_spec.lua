local gpu = require "gpulua"
local support = require "spec.support"

local counts, near, refuses = support.counts, support.near, support.refuses
local complex, i = gpu.complex, gpu.complex(0, 1)

describe("a complex scalar", function()
  it("has parts, arithmetic, equality and text", function()
    local z = 3 + 4 * i
    assert.same({ 3, 4, 5 }, { z.re, z.im, z:abs() })
    assert.equal(complex(-1), i ^ 2)
    assert.equal(complex(25), z * z:conj())
    assert.not_equal(z, -z)
    assert.equal("z = 3.0-4.0i", "z = " .. z:conj())
  end)

  it("has no order, and cannot be changed", function()
    refuses(function()
      return i < 1
    end, "no order")
    refuses(function()
      i.re = 1
    end, "cannot be changed")
    refuses(function()
      return i // 2
    end, "'//' takes real numbers")
  end)
end)

describe("a complex array", function()
  it("is made from scalars, tables and parts", function()
    assert.equal("complex128", gpu.array({ 1, i }).dtype)
    assert.equal("complex64", gpu.full(2, i).dtype)
    local z = complex(gpu.range(1, 2, "float32"), 5)
    assert.equal("complex64", z.dtype)
    assert.same({ 1 + 5 * i, 2 + 5 * i }, z:totable())
    assert.same({ 1, 5, 2, 5 }, z:reinterpret("float32"):totable())
    assert.same({ 1, 2 }, z:astype("int32"):totable())
    assert.same({ complex(1), complex(2) }, gpu.range(1, 2, "complex128"):totable())
    assert.same({ complex(1), 0.5 + i, 2 * i }, gpu.linspace(1, 2 * i, 3):totable())
    assert.equal(complex(1), gpu.eye(2, "complex128")[{ 2, 2 }])
  end)

  it("keeps its size and its branch cuts", function()
    near(1.4142136e20, gpu.full(1, complex(1e20, 1e20)):abs():item())
    assert.equal(-i, gpu.full(1, complex(-1, -0.0)):sqrt():item())
  end)

  it("fuses with real ones", function()
    local x = gpu.linspace(0, 1, 100):eval()
    local grown = counts(function()
      near(100, (gpu.exp(i * x) * gpu.exp(-i * x)):real():sum())
    end)
    assert.equal(1, grown.launches)
  end)

  it("is written by element, position and mask, and added to by scatter", function()
    for _, dtype in ipairs { "complex64", "complex128" } do
      local z = gpu.zeros(4, dtype)
      z[1] = 1 + i
      z[gpu.array { 2 }] = 2 * i
      z[z:eq(0)] = 3
      z:scatter(gpu.array { 4, 4 }, i, "add")
      assert.same({ 1 + i, 2 * i, complex(3), 3 + 2 * i }, z:totable())
      assert.same({ 1 + i, 2 * i }, z[z:real():lt(2)]:totable())
    end
  end)

  it("is updated in place from its own neighbours", function()
    local z = gpu.range(1, 10000, "complex128") * i
    z:slice(2):assign(z:slice(1, -2) * 2)
    assert.same({ i, 2 * i, 19998 * i }, { z[1], z[2], z[10000] })
  end)

  it("prints both parts", function()
    local z = gpu.array({ 1.5 - i, complex(0 / 0, 1 / 3) }, "complex64")
    assert.equal("complex64 {2} [1.5-1.0i, nan+0.3333333i]", tostring(z))
  end)

  it("never loses its imaginary part in silence", function()
    refuses(function()
      gpu.zeros(1):assign(gpu.full(1, i))
    end, "take :real() first")
    refuses(function()
      gpu.zeros(1)[1] = i
    end, "has an imaginary part")
  end)

  it("is refused where there must be an order", function()
    local z = gpu.full({ 2, 2 }, i)
    for _, name in ipairs { "max", "argmin", "sort", "argsort", "floor", "erf" } do
      refuses(function()
        return z[name](z)
      end, "'" .. name .. "' takes real numbers, not complex64")
    end
    refuses(function()
      return z:histogram(4, 0, 1)
    end, "takes real numbers")
    refuses(function()
      gpu.plot(z)
    end, "takes real numbers")
  end)
end)

describe("a kernel", function()
  local module
  setup(function()
    module = gpu.module [=[
      #include <cuComplex.h>
      #include <cuda/std/complex>
      struct Pair { double re, im; };
      __global__ void turn(gpu::span<cuComplex> z, cuComplex by) {
        for (auto &each : z) each = cuCmulf(each, by);
      }
      __global__ void turn_class(gpu::span<cuda::std::complex<double>> z,
                                 cuda::std::complex<double> by) {
        for (auto &each : z) each *= by;
      }
      __global__ void corner(gpu::view<Pair, 2> z) { z(0, 1).im = 7; }
    ]=]
  end)

  local function run(name, ...)
    module:kernel(name):launch({ grid = 1, block = 1 }, ...)
  end

  it("takes complex arrays, scalars and tables for CUDA's complex types", function()
    for name, dtype in pairs { turn = "complex64", turn_class = "complex128" } do
      local z, values = gpu.array({ 1, i }, dtype), { i, 2 * i }
      run(name, z, i)
      run(name, values, i)
      assert.same({ i, complex(-1) }, z:totable())
      assert.same({ complex(-1), complex(-2) }, values)
    end
  end)

  it("takes them for any pair of floats, through a view too", function()
    local z = gpu.zeros({ 2, 2 }, "complex128")
    run("corner", z.T)
    assert.equal(7 * i, z[{ 2, 1 }])
  end)

  it("names the dtype that it needs", function()
    refuses(function()
      run("turn", gpu.zeros(1, "complex128"), i)
    end, 'use :astype("complex64")')
    refuses(function()
      run("turn_class", gpu.zeros(1), i)
    end, 'use :astype("complex128")')
  end)
end)
