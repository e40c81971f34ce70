local gpu = require "gpulua"
local support = require "spec.support"

local is_wide = support.is_wide()

-- Small whole numbers, so that every order of adding them gives the same sums.
local function sample(shape, dtype)
  return gpu.randint(-3, 3, shape):astype(dtype):eval()
end

local function check(a, b)
  local expected = a:astype("int32"):matmul(b:astype "int32"):astype(a.dtype)
  assert.same(expected:totable(), a:matmul(b):totable())
end

describe("a matrix and a vector", function()
  for _, dtype in ipairs { "float32", "bfloat16" } do
    it("multiply on either side, at any size and alignment, as " .. dtype, function()
      for _, shape in ipairs { { 1, 9 }, { 40, 64 }, { 300, 24 }, { 2, 4104 }, { 4104, 8 } } do
        local m = sample(shape, dtype)
        check(m, sample(shape[2], dtype))
        check(sample(shape[1], dtype), m)
        check(m[{ {}, { 2, -1 } }], sample(shape[2] - 1, dtype):flip(1))
        check(sample(shape[1], dtype):flip(1), m[{ {}, { 2, -1 } }])
      end
    end)
  end

  it("multiply alike in a graph whose matrices are too many for the cache #heavy", function()
    local layers, x = {}, sample(1024, "float32")
    for i = 1, 12 do
      layers[i] = sample({ 1024, 1024 }, "float32")
    end
    local function through(product)
      local y = x
      for i, layer in ipairs(layers) do
        y = (i % 3 == 0 and product(layer, y) or product(y, layer)) % 7 - 3
      end
      return y
    end
    local expected = through(function(a, b)
      return a:astype("int32"):matmul(b:astype "int32")
    end)
    local out = gpu.zeros(1024)
    local graph = gpu.capture(function()
      out:assign(through(x.matmul))
    end)
    for _ = 1, support.on_gpu() and 500 or 2 do
      out:assign(9)
      graph:run()
      assert.is_true(out:eq(expected):all())
    end
    assert.same(expected:totable(), through(x.matmul):totable())
  end)

  it("multiply in batches of views, in one launch", function()
    local heads = sample({ 37, 3, 16 }, "float32"):transpose { 2, 1, 3 }
    local query, weights = sample({ 3, 1, 16 }, "float32"), sample({ 3, 1, 37 }, "float32")
    check(query, heads:matrixtranspose())
    check(weights, heads)
    local counts = support.counts(function()
      query:matmul(heads:matrixtranspose()):eval()
    end)
    assert.same({ 1, 0 }, { counts.launches, counts.copies })
  end)
end)

describe("a pending matrix", function()
  it("is not stored for products with a vector on each side", function()
    local m, u, v = sample({ 300, 400 }, "float32"), sample(300, "float32"), sample(400, "float32")
    local stored = (m + u:unsqueeze(2) * v):eval()
    local expected = stored:matmul(u:matmul(stored):sign()):totable()
    local before, chain = support.live_bytes(), m + u:unsqueeze(2) * v
    assert.same(expected, chain:matmul(u:matmul(chain):sign()):totable())
    assert.is_true(support.live_bytes() - before < m.nbytes / 4)
  end)

  it("is stored once a loop keeps multiplying by it", function()
    local m, v = sample({ 300, 400 }, "float32"), sample(400, "float32")
    local before, chain = support.live_bytes(), m * 2 + 1
    for _ = 1, 6 do
      chain:matmul(v):eval()
    end
    assert.is_true(support.live_bytes() - before >= m.nbytes)
    check(chain, v)
  end)
end)

describe("a product with a short side", function()
  it("is right for thin matrices, whose chains it fuses with on a GPU", function()
    local points, turn = sample({ 20001, 3 }, "float32"), sample({ 3, 3 }, "float32")
    check(points, turn)
    check(turn[{ { 1, 2 } }], points.T)
    check(points:astype "bfloat16", turn:astype "bfloat16")
    local complex = gpu.complex(turn, turn):matmul(gpu.complex(0, 1) * points.T)
    assert.equal("complex64", complex.dtype)
    assert.is_true(complex:imag():eq(turn:matmul(points.T)):all())
    assert.is_true(complex:real():eq(-turn:matmul(points.T)):all())
    local counts = support.counts(function()
      ((points + 1):matmul(turn) * 2):eval()
    end)
    assert.equal(is_wide and 1 or 3, counts.launches)
  end)

  it("is right for a few rows times a large matrix", function()
    local width = 8 * gpu.device().processors + 4
    local m = sample({ 532, width + 4 }, "float32")
    for _, rows in ipairs { 2, 5, 8 } do
      check(sample({ rows, 540 }, "float32")[{ {}, { 1, 532 } }], m[{ {}, { 1, width } }])
    end
    check(sample({ 3, 512 }, "float32"), sample({ 512, 4 * width }, "float32"))
  end)
end)

describe("what follows a product", function()
  local function layer(product, bias, residual)
    return (residual + (product * 0.3 + bias)):maximum(0)
  end

  for _, dtype in ipairs { "float32", "bfloat16" } do
    it("with a vector is in its launch, and rounds as it does alone, as " .. dtype, function()
      local function random(...)
        return gpu.randn({ ... }, dtype):eval()
      end
      for _, case in ipairs {
        { random(72), random(72, 40), random(40), random(40) },
        { random(40, 72), random(72), random(1), random(40) },
        { random(3, 1, 72), random(3, 72, 40), random(40), random(3, 1, 40) },
      } do
        local a, b, bias, residual = table.unpack(case)
        residual:flatten()[2] = 0 / 0
        local expected, fused = layer(a:matmul(b):eval(), bias, residual):eval(), nil
        local counts = support.counts(function()
          fused = layer(a:matmul(b), bias, residual):eval()
        end)
        assert.equal(expected:tobytes(), fused:tobytes())
        assert.equal(is_wide and 1 or 2, counts.launches)
      end
    end)
  end

  it("sees the operands as they were", function()
    local m, v = gpu.ones({ 2, 3 }):eval(), gpu.ones(3):eval()
    local product = m:matmul(v) + 1
    m:assign(5)
    v[1] = 7
    assert.same({ 4, 4 }, product:totable())
  end)
end)

describe("matmul", function()
  it("copies nothing for attention's transposed views of bfloat16 heads", function()
    local q = sample({ 2, 3, 16, 8 }, "bfloat16")
    local counts = support.counts(function()
      q:matmul(q:matrixtranspose()):eval()
    end)
    assert.same({ 1, 0 }, { counts.launches, counts.copies })
  end)

  it("computes half of a large matrix times its transpose, and mirrors it", function()
    if not support.on_gpu() then return pending "only cuBLAS is asked for half a product" end
    local wide = sample({ 520, 2100 }, "float32")[{ {}, { 1, 2051 } }]
    for _, x in ipairs { wide, wide.T:copy().T } do
      local product
      local counts = support.counts(function()
        product = x.T:matmul(x)
      end)
      assert.equal(2, counts.launches)
      assert.is_true(product:eq(x.T:matmul(x:copy())):all())
    end
  end)

  it("multiplies complex matrices", function()
    local a, b = sample({ 2, 20, 30 }, "float32"), sample({ 30, 9 }, "float32")
    for _, dtype in ipairs { "complex64", "complex128" } do
      local product = gpu.complex(a, 2 * a):astype(dtype):matmul(gpu.complex(b, -b))
      assert.equal(dtype, product.dtype)
      assert.same((3 * a:matmul(b)):totable(), product:real():totable())
      assert.same(a:matmul(b):totable(), product:imag():totable())
    end
  end)

  it("rounds float32 to TF32 only when told to, and only on a GPU", function()
    local a, identity = gpu.full({ 256, 256 }, 1 + 2 ^ -20), gpu.eye(256)
    assert.equal(1 + 2 ^ -20, a:matmul(identity):max())
    assert.equal(support.on_gpu() and 1 or 1 + 2 ^ -20, a:matmul(identity, { tf32 = true }):max())
    support.refuses(function()
      a:matmul(a, { tf32 = 1 })
    end, "option 'tf32' must be true or false")
  end)
end)
