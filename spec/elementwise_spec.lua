-- What the comparison with NumPy cannot show: the Lua side, errors, and where NumPy has no answer.
local gpu = require "gpulua"
local support = require "spec.support"

local array, refuses = gpu.array, support.refuses

describe("operators", function()
  it("floor integer quotients, and give 0 for a zero divisor", function()
    local a, b = array { -9, 9, 5, math.mininteger }, array { 4, -4, 0, -1 }
    assert.same({ -3, -3, 0, math.mininteger }, (a // b):totable())
    assert.same({ 3, -3, 0, 0 }, (a % b):totable())
  end)

  it("floor float quotients as NumPy does", function()
    support.near({ 9, -1, 0 / 0 }, array { 1, 2, math.huge } // array { 0.1, -math.huge, 2 }, 0)
  end)

  it("give exact squares, square roots and reciprocals", function()
    local values = { 0.1, 3, 1e-5, 12345.678 }
    local x = array(values)
    local square, root, reciprocal = x ^ 2, x ^ 0.5, x ^ -1
    for i, value in ipairs(values) do
      assert.equal(value * value, square[i])
      assert.equal(math.sqrt(value), root[i])
      assert.equal(1 / value, reciprocal[i])
    end
  end)

  it("give exact logarithms of powers on the CPU device", function()
    if support.on_gpu() then return pending "CUDA's functions may be a unit out" end
    local exponents, tens, twos = {}, {}, {}
    for k = -300, 300 do
      table.insert(exponents, k)
      table.insert(tens, tonumber("1e" .. k))
      table.insert(twos, 2.0 ^ (k - 774))
    end
    assert.same(exponents, array(tens):log10():totable())
    assert.same(exponents, (array(twos):log2() + 774):totable())
  end)

  it("see their operands as they were", function()
    local x = array { 1, 2 }
    local y = x * 2
    x[1] = 9
    assert.same({ 2, 4 }, y:totable())
  end)

  it("take a Lua integer as the bits of a uint64, except in a comparison", function()
    local x = array({ 1, -1 }, "uint64")
    assert.same({ 0x9e3779b97f4a7c15, -0x9e3779b97f4a7c15 }, (x * 0x9e3779b97f4a7c15):totable())
    assert.same({ true, true }, x:gt(-1):totable())
  end)

  it("compare with an integer that the dtype cannot hold", function()
    local x = array({ 0, 255 }, "uint8")
    assert.same({ true, true }, x:lt(256):totable())
    assert.same({ false, false }, x:eq(-1):totable())
  end)

  it("keep == for identity", function()
    local x = array { 1 }
    assert.is_true(rawequal(x, x:eval()))
    assert.is_false(x == array { 1 })
  end)

  it("report a negative exponent in an array by the next wait, and carry on", function()
    local base, line = array { 2, 3 }, nil
    local ok, message = pcall(function()
      line = debug.getinfo(1, "l").currentline + 1
      local _ = base ^ array { 2, -5 }
      gpu.sync()
    end)
    assert.is_false(ok)
    assert.matches("negative integer -5", message, 1, true)
    assert.matches("elementwise_spec.lua:" .. line, message, 1, true)
    assert.same({ 8, 1 }, (base ^ array { 3, 0 }):totable())
  end)
end)

describe("functions", function()
  it("are methods too", function()
    assert.same({ 1, 2 }, array({ 1.0, 4.0 }):sqrt():totable())
    assert.same({ 2, 4 }, array({ 1, 4 }):maximum(2):totable())
  end)

  it("compute plain numbers without the device", function()
    local counts = support.counts(function()
      assert.equal(math.exp(0.5), gpu.exp(0.5))
      assert.is_true(gpu.lt(1, 1.5))
    end)
    assert.equal(0, counts.launches + counts.syncs)
  end)

  it("clip on one side when the other is nil or beyond the dtype", function()
    local x = array({ 0, 100, 255 }, "uint8")
    assert.same({ 50, 100, 255 }, x:clip(50):totable())
    assert.same({ 0, 100, 200 }, x:clip(nil, 200):totable())
    assert.same({ 0, 100, 200 }, x:clip(-1, 200):totable())
    assert.same({ 0, 100, 255 }, x:clip(-1, 300):totable())
  end)
end)

describe("bfloat16", function()
  local function empty(dtype)
    return gpu.zeros(0, dtype)
  end

  it("promotes as float16 does, and with it to float32", function()
    for other, expected in pairs {
      bool = "bfloat16",
      int8 = "bfloat16",
      uint8 = "bfloat16",
      int16 = "float32",
      uint32 = "float64",
      int64 = "float64",
      float16 = "float32",
      float32 = "float32",
      float64 = "float64",
    } do
      assert.equal(expected, (empty "bfloat16" + empty(other)).dtype)
      assert.equal(expected, gpu.hypot(empty(other), empty "bfloat16").dtype)
    end
    assert.equal("bfloat16", (empty "bfloat16" * 0.5):exp().dtype)
  end)

  it("rounds after each operation, ties to even", function()
    assert.same({ 256, 260, 4 }, (array({ 256, 258, 2 }, "bfloat16") + 1 + 1):totable())
  end)

  it("is reached in one rounding", function()
    local tie = 1 + 2 ^ -8
    local reals = array { tie, tie + 2 ^ -40, -tie - 2 ^ -40, 1e39, 1e-50, 0 / 0 }
    support.near({ 1, 1 + 2 ^ -7, -1 - 2 ^ -7, math.huge, 0, 0 / 0 }, reals:astype "bfloat16", 0)
    local integers = array { (1 << 62) + (1 << 54), (1 << 62) + (1 << 54) + 1 }
    assert.same({ 2 ^ 62, 2 ^ 62 + 2 ^ 55 }, integers:astype("bfloat16"):totable())
  end)
end)

describe("elementwise work refuses", function()
  local function environment()
    local freed = array { 1 }
    freed:free()
    return {
      gpu = gpu,
      freed = freed,
      floats = array { 1.5, 2.5 },
      bytes = array({ 1, 2 }, "int8"),
      huge = array({ 1, 2 }, "uint64"),
      flags = array { true, false },
    }
  end

  for _, case in ipairs {
    { "floats < floats", "a:lt(b)" },
    { "1 >= floats", "a:ge(b)" },
    { "floats + '1'", "bad operand to '+'", "got string" },
    { "{1, 2} * floats", "bad operand to '*'", "gpu.array" },
    { "floats - nil", "got nil" },
    { "floats + gpu.zeros(3)", "{2}", "{3}" },
    { "floats + freed", "freed" },
    { "bytes + 200", "200 does not fit int8" },
    { "bytes:clip(200, 300)", "200 does not fit int8" },
    { "bytes ^ -1", "negative power" },
    { "floats & 1", "'&' takes integers and bools, not float64", "astype" },
    { "bytes << 1.0", "not a Lua float" },
    { "bytes | huge", "uint64 and a signed type" },
    { "flags - flags", "exclusive or" },
    { "-flags", "logical not" },
    { "flags:sign()", "'sign' takes numbers" },
    { "gpu.sin('1')", "bad argument #1 to 'sin'", "got string" },
    { "gpu.where(flags, 1)", "bad argument #3 to 'where'" },
    { "floats:round(2)", "bad argument #1 to 'round'", "no value expected" },
  } do
    it(case[1], function()
      local source = "local _ = " .. case[1]
      refuses(load(source, "@elementwise_spec.lua", "t", environment()), table.unpack(case, 2))
    end)
  end
end)
