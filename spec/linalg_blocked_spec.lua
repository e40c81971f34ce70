local gpu = require "gpulua"
local support = require "spec.support"

local linalg = gpu.linalg
local TOLERANCES = { float32 = 2e-3, float64 = 1e-10, complex64 = 2e-3, complex128 = 1e-10 }

local function random(shape, dtype)
  local values = gpu.randn(shape, "float64")
  if dtype:find "complex" then values = gpu.complex(values, gpu.randn(shape, "float64")) end
  return values:astype(dtype):eval()
end

-- A GPU factors these a panel of columns at a time.
describe("matrices of a few dozen to a few hundred rows", function()
  before_each(function()
    gpu.seed(7)
  end)

  local CASES = { float32 = 64, float64 = 97, complex64 = 70, complex128 = 41 }
  for dtype, n in pairs(CASES) do
    it("are factored and solved in " .. dtype, function()
      local a, b = random({ 2, n, n }, dtype), random({ 2, n, 5 }, dtype)
      local p, l, u = linalg.lu(a)
      assert.is_true(gpu.abs(p:matmul(l):matmul(u) - a):max() < TOLERANCES[dtype])
      assert.is_true(gpu.abs(l):max() < (dtype:find "complex" and 1.42 or 1.001))
      assert.is_true(gpu.abs(a:matmul(linalg.solve(a, b)) - b):max() < TOLERANCES[dtype])
    end)
  end

  it("are solved on both sides of the limits on rows and columns #heavy", function()
    for _, size in ipairs { { 512, 1 }, { 513, 2 }, { 40, 1024 }, { 40, 1025 } } do
      local a, b = random({ size[1], size[1] }, "float64"), random(size, "float64")
      assert.is_true(gpu.abs(a:matmul(linalg.solve(a, b)) - b):max() < 1e-8)
    end
  end)

  local function positive(batch, n)
    local a = random({ batch, n, n }, "float32")
    return (a:matmul(a:transpose { 1, 3, 2 }) / n + gpu.eye(n)):eval()
  end

  it("have Cholesky factors, of whole tiles or not, from their lower triangles alone", function()
    for _, case in ipairs { { 1, 33 }, { 2, 64 }, { 1, 65 }, { 5, 130 }, { 1, 256 } } do
      local a = positive(case[1], case[2])
      local root = linalg.cholesky(a:tril() + gpu.full(a.shape, 1e30):triu(1))
      assert.is_true(gpu.abs(root - linalg.cholesky(a:astype "float64")):max() < 1e-5)
      assert.equal(root:tobytes(), linalg.cholesky(a):tobytes())
    end
  end)

  it("are named if not positive definite, in whichever tile that shows", function()
    for _, row in ipairs { 1, 64, 65, 150 } do
      local a = positive(3, 150)
      a[{ 2, row, row }] = 0
      support.refuses(function()
        linalg.cholesky(a):sum()
      end, "not positive definite", "2 of the 3")
    end
  end)

  it("take the first of equal pivots", function()
    local n = 70
    local a = (2 * gpu.eye(n, "float64") - gpu.ones({ n, n }, "float64"):tril()):eval()
    local p, l, u = linalg.lu(a)
    assert.same(gpu.eye(n, "float64"):totable(), p:totable())
    assert.same(a:totable(), l:totable())
    assert.equal(n, u:sum())
  end)

  it("are named if singular, in whichever panel that shows", function()
    for _, column in ipairs { 1, 40, 70 } do
      local a = random({ 3, 70, 70 }, "float64")
      a[{ 2, {}, column }] = 0
      support.refuses(function()
        linalg.inv(a):sum()
      end, "singular", "2 of the 3")
      assert.equal(0, linalg.det(a)[2])
    end
  end)

  it("are solved whatever the scales of their columns", function()
    local a, b = gpu.eye(40), gpu.ones(40)
    a[{ 1, 1 }], a[{ 1, 2 }], b[2] = 2 ^ -70, 2 ^ 70, 0
    assert.equal(2 ^ 70, linalg.solve(a, b)[1])
  end)

  it("spread a NaN, as do those that are left to the library", function()
    for _, n in ipairs { 70, 520 } do
      for _, place in ipairs { { 1, n }, { n, 1 }, { 35, 35 } } do
        local a = random({ n, n }, "float64")
        a[place] = 0 / 0
        assert.is_true(linalg.solve(a, gpu.ones(n, "float64")):isnan():all())
      end
    end
  end)
end)
