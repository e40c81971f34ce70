-- Users' functions on whole arrays: gpu.vectorize, reduce and scan.
local gpu = require "gpulua"
local support = require "spec.support"

local function add(a, b)
  return a + b
end

local function collatz(n)
  local steps = 0
  while n > 1 do
    n, steps = n % 2 == 0 and n // 2 or 3 * n + 1, steps + 1
  end
  return steps
end

describe("a vectorized function", function()
  it("has branches and loops, broadcasts, and fuses into one launch", function()
    local steps = gpu.vectorize(function(n, extra)
      return collatz(n) + extra
    end)
    local n, extra = gpu.array({ { 1 }, { 5 }, { 26 } }, "int32"), gpu.array { 0, 100 }
    local result
    local counts = support.counts(function()
      result = (steps(n + 1, extra) * 2):eval()
    end)
    assert.same({ { 2, 202 }, { 16, 216 }, { 222, 422 } }, result:totable())
    assert.equal(1, counts.launches)
    assert.equal(9, steps(6, 1))
  end)

  it("reads its upvalues when it is called, and is not built again for them", function()
    local slope, x = 0.5, gpu.array({ -2, 4 }, "float32")
    local leaky = gpu.vectorize(function(v)
      return v > 0 and v or slope * v
    end)
    local first = leaky(x)
    slope = 0.25
    local second = leaky(x)
    assert.same({ -1, 4 }, first:totable())
    local counts = support.counts(function()
      assert.same({ -0.5, 4 }, second:totable())
    end)
    assert.equal(0, counts.compiles + counts.cache_hits)
  end)

  it("takes its dtype from what it returns, unless told", function()
    local x = gpu.ones(0)
    local function dtype(fn, options, ...)
      return gpu.vectorize(fn, options)(x, ...).dtype
    end
    assert.equal(
      "float32",
      dtype(function(v)
        return v > 0 and 0.5 or 1
      end)
    )
    assert.equal("float64", dtype(add, nil, gpu.ones(0, "float64")))
    assert.equal("int64", dtype(math.floor))
    assert.equal(
      "bool",
      dtype(function(v)
        return v > 0
      end)
    )
    assert.equal("complex64", dtype(add, nil, gpu.complex(1, 2)))
    assert.equal("uint8", dtype(add, { dtype = "uint8" }, 1))
    assert.equal(255, gpu.vectorize(add, { dtype = "uint8" })(200.5, 100))
  end)

  it("may read arrays and lists of its own, and be called from a kernel", function()
    local squares, signs = gpu.array { 1, 4, 9 }, { 1, -1 }
    local look = gpu.vectorize(function(i, j)
      return squares[i] * signs[j]
    end)
    assert.same(
      { { 9, 1 }, { -9, -1 } },
      look(gpu.array { 3, 1 }, gpu.array { { 1 }, { 2 } }):totable()
    )
    gpu
      .kernel(function()
        squares[1] = look(2, 2)
      end)
      :forall(1)
    assert.equal(-4, squares[1])
  end)

  it("raises its errors at their lines", function()
    local invert = gpu.vectorize(function(n)
      if n < 5 then return 10 // n end
    end)
    support.refuses(function()
      invert(gpu.array { 1, 0 }):totable()
    end, "'n//0'")
    support.refuses(function()
      invert(gpu.array { 1, 7 }):totable()
    end, "must return a number")
    assert.same({ 10, 5 }, invert(gpu.array { 1, 2 }):totable())
    local x = gpu.ones(2)
    support.refuses(function()
      gpu.vectorize(function()
        return gpu.index()
      end)(x)
    end, "gpu.kernel")
    support.refuses(function()
      gpu.vectorize(function(v)
        x[1] = v
      end)(x)
    end, "only read 'x'")
    support.refuses(function()
      gpu.vectorize(add)(x, gpu.ones(3))
    end, "broadcast")
  end)
end)

describe("reduce", function()
  it("covers any axes, and uses its initial value once", function()
    local a = gpu.range(1, 3 * 1100 * 5):reshape { 3, 1100, 5 }
    assert.equal(a:sum() + 10, a:reduce(add, 10))
    for _, options in ipairs { 1, 2, { axis = { 3, 1 } }, { axis = { 2, 3 }, keepdims = true } } do
      assert.same((a:sum(options) + 10):totable(), a:reduce(add, 10, options):totable())
    end
    assert.same({ 10, 10 }, gpu.ones({ 2, 0 }, "int64"):reduce(add, 10, 2):totable())
    support.refuses(function()
      gpu.ones(0):reduce(add)
    end, "initial value")
  end)

  it("holds totals in a dtype that fits them", function()
    assert.equal(600, gpu.full(3, 200, "uint8"):reduce(add))
    assert.equal(3.5, gpu.ones(3, "int64"):reduce(add, 0.5))
    assert.equal(-1, gpu.array { -3, -1, -2 }:reduce(math.max))
    assert.is_true(gpu.array { true, true }:reduce(function(a, b)
      return a and b
    end, true))
  end)
end)

describe("scan", function()
  it("keeps the order of an operator that does not commute", function()
    local function fill(earlier, later)
      return later ~= 0 and later or earlier
    end
    local values, expected = {}, {}
    for i = 1, 700 do
      values[i] = i % 97 == 3 and i or 0
      expected[i] = fill(expected[i - 1] or 0, values[i])
    end
    assert.same(expected, gpu.array(values):scan(fill):totable())
  end)

  it("runs along any axis", function()
    local a = gpu.range(1, 70 * 40):reshape { 70, 40 }
    assert.same(a:cumsum():totable(), a:scan(add):totable())
    assert.same(a:cumsum(1):totable(), a:scan(add, { axis = 1 }):totable())
    assert.same({ 0, 2 }, gpu.ones { 0, 2 }:scan(add).shape)
  end)
end)

describe("complex numbers", function()
  it("work in a kernel as they do on the host", function()
    local function step(z, shift, out)
      local sum = 0
      for i, value in ipairs(z) do
        sum = sum + value * shift
        out[i] = -(value ^ 2) / gpu.complex(value.im, 1) + value:conj():exp() * gpu.abs(value)
      end
      out[3] = sum == shift and 0 or sum
    end
    local z, results = gpu.complex(gpu.array({ 1, -2 }, "float32"), 0.5), {}
    for i, options in ipairs { {}, { interpret = true } } do
      results[i] = gpu.zeros(3, "complex64")
      gpu.kernel(step, options):forall(1, z, gpu.complex(2, -1), results[i])
    end
    assert.is_true((results[1] - results[2]):abs():max() < 1e-5)
    assert.equal(gpu.complex(-1, 3), results[1][3])
  end)
end)
