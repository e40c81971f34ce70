-- A graph like an earlier one takes its program. Each case runs graphs that are nearly alike.
local gpu = require "gpulua"
local support = require "spec.support"

local function stored(values, dtype)
  return gpu.array(values, dtype or "float64")
end

describe("a graph that is much like an earlier one", function()
  it("has its own constants, of each width", function()
    local x, z = stored { 1, 2 }, stored({ 1, 2 }, "complex128")
    for k = 1, 4 do
      assert.same({ k + 10 * k, 2 * k + 10 * k }, (x * k + 10 * k):totable())
      local turned = (z * gpu.complex(k, -k) + gpu.complex(1, 3 * k)):eval()
      assert.same({ k + 1, 2 * k + 1 }, turned:real():totable())
      assert.same({ 2 * k, k }, turned:imag():totable())
      assert.same({ k, 2, 3, k }, (x + 1):pad(1, "constant", k):totable())
    end
  end)

  it("reads its own arrays, whether or not they are one", function()
    local a, b = stored { 1, 2 }, stored { 10, 30 }
    for _, pair in ipairs { { a, a }, { a, b }, { b, b }, { b, a }, { a, a } } do
      local x, y = pair[1], pair[2]
      assert.same({ x[1] * 2 - y[1], x[2] * 2 - y[2] }, (x * 2 - y):totable())
      assert.same({ { x[1] * 2 - y[1], x[2] * 2 - y[2] } }, (x * 2 - y:unsqueeze(1)):totable())
    end
  end)

  it("reads its own slices, though those of the last met", function()
    local squares = stored { 1, 4, 9, 16, 25, 36, 49 }
    for _, case in ipairs { { 1, 2, 1 }, { 1, 3, 1 }, { 2, 3, 1 }, { 2, 2, 1 }, { 2, 3, 2 } } do
      local from, other, step = table.unpack(case)
      local doubled = squares:slice(from, from + 2) * 2
      local result = doubled:slice(2, 3) + squares:slice(other, other + step, step)
      local expected = { 2 * (from + 1) ^ 2 + other ^ 2, 2 * (from + 2) ^ 2 + (other + step) ^ 2 }
      assert.same(expected, result:totable())
    end
  end)

  it("takes its own view, roll and axis of a chain", function()
    local m = stored { { 1, 2 }, { 3, 4 } }
    for row = 1, 2 do
      assert.same({ 4 * row - 1, 4 * row + 1 }, ((m * 2)[row] + 1):totable())
      assert.same({ 2 * row + 1, 2 * row + 5 }, ((m * 2)[{ {}, row }] + 1):totable())
    end
    for axis, case in ipairs { { { 8, 12 }, { 6, 8, 2, 4 } }, { { 6, 14 }, { 4, 2, 8, 6 } } } do
      assert.same(case[1], (m * 2):sum(axis):totable())
      assert.same(case[2], (m * 2):roll(1, axis):eval():flatten():totable())
    end
    assert.same({ 6, 8 }, (m * 2):max(1):totable())
    local line = stored { 1, 2, 3 }
    assert.same({ 6, 2, 4 }, (line * 2):roll(1):totable())
    assert.same({ 4, 6, 2 }, (line * 2):roll(2):totable())
  end)

  it("keeps apart two reductions that the last could share", function()
    local m = stored { { 1, 3 }, { 2, 6 } }
    local function mean_twice(rows)
      return (m:mean(2) + rows:mean(2)):totable()
    end
    assert.same({ 4, 8 }, mean_twice(m))
    assert.same({ 6, 6 }, mean_twice(m:flip(1)))
  end)

  it("has its own operations, in their own order, dtypes and lengths", function()
    local x = stored { 1, 200, 3 }
    local doubled, tripled = x * 2, x * 3
    assert.same({ 5, 1000, 15 }, (doubled + tripled):totable())
    assert.same({ -1, -200, -3 }, (x * 2 - x * 3):totable())
    local function pick(which)
      local low, high = x * 2, x * 3
      return ((low + high) * (which == 1 and low or high)):totable()[1]
    end
    assert.same({ 10, 15 }, { pick(1), pick(2) })
    assert.same({ 2, 255, 6 }, (x * 2):astype("uint8"):astype("float64"):totable())
    assert.same({ 2, 400, 6 }, (x * 2):astype("int16"):astype("float64"):totable())
    for last, expected in ipairs { 2, 402, 408 } do
      assert.equal(expected, (x:slice(1, last) * 2):sum())
    end
  end)

  it("continues past its ends in its own way", function()
    local x = stored { 1, 2, 3 }
    assert.same({ 2, 2, 3, 4, 4 }, (x + 1):pad(1, "edge"):totable())
    assert.same({ 4, 2, 3, 4, 2 }, (x + 1):pad(1, "wrap"):totable())
  end)

  it("stores its own results, when several share a kernel", function()
    local x = stored { 1, 2 }
    for swaps = 0, 1 do
      local inner = x * 2
      local outer = inner + 1
      local last = outer * 3
      gpu.eval(last, swaps == 0 and inner or outer)
      assert.same({ 2, 3, 9 }, { inner[1], outer[1], last[1] })
    end
  end)

  it("reports a fault that the last did not have", function()
    local x = stored({ 2, 3 }, "int64")
    assert.same({ 5, 28 }, (x ^ (x * 1) + 1):totable())
    support.refuses(function()
      return (x ^ (x * -1) + 1):totable()
    end, "negative")
  end)

  it("writes its own target", function()
    local x = stored { 1, 2 }
    for _, dtype in ipairs { "float64", "float32" } do
      for step = 1, 2 do
        local target = gpu.zeros(3, dtype)
        target:slice(1, 1 + step, step):assign(x * 2 + 1)
        assert.same(step == 1 and { 3, 5, 0 } or { 3, 0, 5 }, target:totable())
      end
    end
  end)

  it("is right after more different ones than are kept #heavy", function()
    local x = gpu.range(1, 6000, 1, "float64"):eval()
    for last = 4, 6000 do
      for _ = 1, 2 do
        assert.equal(2 * last + 1, (x:slice(1, last) * 2 + 1):max())
      end
    end
  end)
end)
