local gpu = require "gpulua"
local support = require "spec.support"

local function to_float32(x)
  return (string.unpack("f", string.pack("f", x)))
end

-- By the definition: a value belongs to the last bin that starts at or below it.
local function count_in_lua(values, bins, low, high)
  local counts = {}
  for bin = 1, bins do
    counts[bin] = 0
  end
  for _, value in ipairs(values) do
    if value >= to_float32(low) and value <= to_float32(high) then
      local first, last = 1, bins
      while first < last do
        local middle = (first + last + 1) // 2
        if to_float32((middle - 1) * ((high - low) / bins) + low) <= value then
          first = middle
        else
          last = middle - 1
        end
      end
      counts[first] = counts[first] + 1
    end
  end
  return counts
end

describe("histogram", function()
  it("includes the top edge, and leaves out NaN and what lies outside", function()
    local a = gpu.array({ -0.1, 0, 0.5, 1, 2.9, 3, 3.1, 0 / 0, math.huge }, "float32")
    local counts = a:histogram(3, 0, 3)
    assert.equal("int64", counts.dtype)
    assert.same({ 2, 1, 2 }, counts:totable())
  end)

  it("puts values on the edges where NumPy does, with few bins or many", function()
    gpu.seed(1)
    for _, bins in ipairs { 1, 7, 1000, 8192, 8193 } do
      local low, high = -0.3, 1.9
      local values = gpu.randn(10001):totable()
      for bin = 0, bins do
        local edge = to_float32(bin * ((high - low) / bins) + low)
        table.insert(values, edge)
        table.insert(values, to_float32(edge * (1 - 2 ^ -23)))
      end
      local counts = gpu.array(values, "float32"):histogram(bins, low, high)
      assert.same(count_in_lua(values, bins, low, high), counts:totable())
    end
  end)

  it("counts integers and half floats, over all axes of any view", function()
    local a = gpu.range(0, 255, 1, "uint8"):reshape { 16, 16 }
    assert.same({ 64, 64, 64, 64 }, a.T:histogram(4, 0, 256):totable())
    assert.same({ 1, 2 }, gpu.array({ 0.1, 0.2, 0.3 }, "float16"):histogram(2, 0.1, 0.3):totable())
  end)

  it("fuses with the expression that it counts", function()
    local a = gpu.range(1, 100):eval()
    local counts
    local grown = support.counts(function()
      counts = (a % 4):histogram(2, 0, 4)
    end)
    assert.equal(1, grown.launches)
    assert.same({ 50, 50 }, counts:totable())
  end)

  it("spans the array's own range unless told", function()
    assert.same({ 2, 0, 1 }, gpu.array({ 1, 2, 7 }, "float32"):histogram(3):totable())
    assert.same({ 0, 4, 0 }, gpu.ones(4):histogram(3):totable())
    assert.same({ 0, 0 }, gpu.zeros(0):histogram(2):totable())
  end)

  it("needs to be given a range inside a capture", function()
    local a = gpu.ones(4)
    support.refuses(function()
      gpu.capture(function()
        return a:histogram(3)
      end)
    end, "histogram with no range", "gpu.capture")
  end)

  it("refuses bins and ranges that make no sense", function()
    local a = gpu.array({ 1, 0 / 0 }, "float32")
    for fragment, arguments in pairs {
      ["not 0"] = { 0, 0, 1 },
      ["16777216 bins"] = { 1 << 40, 0, 1 },
      upwards = { 2, 1, 0 },
      finite = { 2, 0, math.huge },
      ["too wide"] = { 2, -3e38, 3e38 },
      ["too narrow"] = { 100, 1e8, 1e8 + 64 },
      ["number expected"] = { 2, 0 },
      NaN = { 2 },
    } do
      support.refuses(function()
        a:histogram(table.unpack(arguments))
      end, fragment)
    end
  end)
end)
