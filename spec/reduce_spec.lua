-- What the comparison with NumPy cannot show: options, errors, accuracy and very large arrays.
local gpu = require "gpulua"
local support = require "spec.support"

local function matrix()
  return gpu.array { { 1.0, 5.0, 3.0 }, { 4.0, 2.0, 6.0 } }
end

describe("a reduction", function()
  it("gives a Lua value when it leaves no axes, unless asked to keep them", function()
    local m = matrix()
    assert.equal(21, m:sum())
    assert.equal(21, m:sum { axis = { 2, 1 } })
    assert.equal(9, m[1]:sum(1))
    assert.same({ { 21 } }, m:sum({ keepdims = true }):totable())
    assert.is_true(m:gt(5):any())
    assert.equal(7, gpu.array(7.0):sum())
  end)

  it("takes an axis, from either end, or a list", function()
    local m = matrix()
    assert.same({ 5, 7, 9 }, m:sum(1):totable())
    assert.same({ 9, 12 }, m:sum(-1.0):totable())
    assert.same({ { 9 }, { 12 } }, m:sum({ axis = { 2 }, keepdims = true }):totable())
    assert.same(m:totable(), m:sum({ axis = {} }):totable())
  end)

  it("counts positions from 1, and picks the first extreme or the first NaN", function()
    assert.equal(2, gpu.array({ 1.0, 7.0, 7.0 }):argmax())
    assert.equal(3, gpu.array({ 1.0, 7.0, 0 / 0, 0 / 0 }):argmax())
  end)

  it("finds the first extreme or NaN wherever it lies in a long row or column", function()
    local places = { 1, 64, 65, 512, 513, 70001, 139999, 140003 }
    for _, value in ipairs { 5, 0 / 0 } do
      local rows = gpu.full({ #places, 140003 }, -math.huge):eval()
      for row, place in ipairs(places) do
        rows[row]:slice(place):assign(value)
        assert.equal(place, rows[row]:argmax())
      end
      assert.same(places, rows:argmax(2):totable())
      assert.same(places, rows.T:copy():eval():argmax(1):totable())
    end
    assert.equal(1, gpu.full(700, -math.huge):eval():argmax())
  end)

  it("finds the first of equal bytes that one thread holds together", function()
    for _, place in ipairs { 2, 16, 4098, 12290 } do
      local bytes = gpu.zeros(1 << 15, "int8"):eval()
      bytes:slice(place):assign(5)
      assert.equal(place, bytes:argmax())
      assert.equal(place, (-bytes):argmin())
    end
  end)

  it("counts and tests long runs of booleans", function()
    local mask = gpu.ones(140003, "bool"):eval()
    assert.same({ 140003, true }, { mask:sum(), mask:all() })
    mask[-1] = false
    assert.same({ 140002, false, true }, { mask:sum(), mask:all(), mask:any() })
  end)

  it("takes ddof for a variance", function()
    support.near(3.5, matrix():var { ddof = 1 })
  end)

  it("keeps a variance accurate far from zero", function()
    support.near(2 / 3, gpu.array({ 1e6, 1e6 + 1, 1e6 + 2 }, "float32"):var(), 1e-5)
  end)

  it("accumulates half types in float", function()
    assert.equal(10000, gpu.ones(10000, "float16"):sum())
    assert.equal(1, gpu.ones(100000, "bfloat16"):mean())
  end)

  it("sums long float32 runs accurately on either axis, and the same each time #heavy", function()
    local count, tenth = 1 << 21, gpu.array({ 0.1 }, "float32")[1]
    local wide, tall = gpu.full({ 2, count }, 0.1):eval(), gpu.full({ count, 2 }, 0.1):eval()
    support.near(2 * count * tenth, wide:sum(), 1e-5)
    support.near({ count * tenth, count * tenth }, wide:sum(2), 1e-5)
    support.near({ count * tenth, count * tenth }, tall:sum(1), 1e-5)
    local noise = gpu.randn(count):eval()
    assert.equal(noise:sum(), noise:sum())
  end)

  it("sums 300 million float32 ones #heavy", function()
    if not support.on_gpu() then return pending "too large for the CPU device" end
    local ones <close> = gpu.ones(3e8):eval()
    assert.equal(3e8, ones:sum())
    assert.same({ 3e8 }, ones:sum({ keepdims = true }):totable())
  end)

  it("finds a position past 2^31 #heavy", function()
    if not support.on_gpu() then return pending "too large for the CPU device" end
    local bytes <close> = gpu.zeros(2 ^ 31 + 10, "uint8")
    bytes[-1] = 1
    assert.equal(2147483658, bytes:argmax())
    local next <close> = (bytes + 1):eval()
    assert.same({ 1, 2, (1 << 31) + 11 }, { next[-2], next[-1], next:sum() })
  end)
end)

describe("dot and norm", function()
  it("cover every axis unless told", function()
    local m = matrix()
    assert.equal(32, m[1]:dot(m[2]))
    assert.equal(91, m:dot(m, { axis = { 1, 2 } }))
    support.near(math.sqrt(91), m:norm(), 1e-14)
  end)

  it("make dot a matrix product where NumPy's is", function()
    local m = gpu.array { { 1, 2 }, { 3, 4 } }
    assert.same({ { 7, 10 }, { 15, 22 } }, m:dot(m):totable())
    assert.same({ 5, 11 }, m:dot(m[1]):totable())
    assert.same({ 7, 10 }, m[1]:dot(m):totable())
    assert.same({ 3, 6 }, m[1]:dot(gpu.array(3)):totable())
  end)

  it("work along an axis, and dot broadcasts", function()
    local m = matrix()
    assert.same({ 35, 32 }, m:dot(m[1], { axis = 2 }):totable())
    support.near({ { math.sqrt(35) }, { math.sqrt(56) } }, m:norm { axis = 2, keepdims = true })
  end)
end)

describe("reductions refuse", function()
  for _, case in ipairs {
    { "m:sum(3)", "axis" },
    { "m:sum(0)", "axis" },
    { "m:sum(1.5)", "bad argument #1 to 'sum'" },
    { "m:sum('1')", "axis or table of options expected" },
    { "m:sum(1, true)", "one table" },
    { "m:sum{axes = 1}", "axes" },
    { "m:sum{ddof = 1}", "ddof" },
    { "m:sum{axis = {1, -2}}", "axis 1 is listed twice" },
    { "m:sum{axis = {x = 1}}", "plain list" },
    { "m:sum{keepdims = 1}", "'keepdims': boolean expected, got number" },
    { "m:std{ddof = '1'}", "'ddof': number expected, got string" },
    { "gpu.zeros(0):max()", "empty" },
    { "gpu.zeros{0, 2}:argmin(1)", "empty" },
    { "m[1]:dot(gpu.ones(1))", "length 3 expected, got length 1" },
    { "m:dot(m)", "{2, 3}", "inner lengths" },
    { "m:dot(gpu.ones{2, 3, 2})", "use matmul" },
    { "m:dot(2)", "array expected" },
  } do
    it(case[1], function()
      local environment = { gpu = gpu, m = matrix() }
      local chunk = load("local _ = " .. case[1], "@reduce_spec.lua", "t", environment)
      support.refuses(chunk, table.unpack(case, 2))
    end)
  end
end)
