local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

describe("gpu.array", function()
  it("keeps Lua's type", function()
    assert.equal("bool", gpu.array({ true, false }).dtype)
    assert.equal("int64", gpu.array({ 1, 2 }).dtype)
    assert.equal("int64", gpu.array({ true, 2 }).dtype)
    assert.equal("float64", gpu.array({ { 1, 2 }, { 3, 4.0 } }).dtype)
    assert.equal("float64", gpu.array({}).dtype)
    assert.same({ math.maxinteger }, gpu.array({ math.maxinteger }):totable())
  end)

  it("takes its shape from the nesting", function()
    assert.same({}, gpu.array(7).shape)
    assert.equal(7, gpu.array(7):totable())
    assert.same({ 2, 0 }, gpu.array({ {}, {} }).shape)
    assert.same({ {}, {} }, gpu.array({ {}, {} }):totable())
    local nested = { { { 1, 2 }, { 3, 4 }, { 5, 6 } } }
    assert.same({ 1, 3, 2 }, gpu.array(nested).shape)
    assert.same(nested, gpu.array(nested):totable())
  end)

  it("carries the extremes of every dtype there and back", function()
    for dtype, values in pairs {
      bool = { true, false },
      int8 = { -128, 127 },
      int16 = { -32768, 32767 },
      int32 = { -(1 << 31), (1 << 31) - 1 },
      int64 = { math.mininteger, math.maxinteger },
      uint8 = { 0, 255 },
      uint16 = { 0, 65535 },
      uint32 = { 0, (1 << 32) - 1 },
      uint64 = { 0, -1 },
      float16 = { -65504, 2 ^ -24 },
      bfloat16 = { -2 ^ 127, 1.5 },
      float32 = { -math.huge, 2 ^ -149 },
      float64 = { 0.1, 2 ^ -1074 },
    } do
      local a = gpu.array(values, dtype)
      assert.equal(dtype, a.dtype)
      assert.same(values, a:totable())
      assert.same(values, gpu.frombytes(a:tobytes(), dtype):totable())
    end
  end)

  it("copies an array", function()
    local a = gpu.array { 1, 2 }
    local b = gpu.array(a)
    a[1] = 9
    assert.same({ 1, 2 }, b:totable())
  end)

  it("names the place of a bad entry", function()
    for fragment, nested in pairs {
      ["the row at [2] has length 1"] = { { 1, 2 }, { 3 } },
      ["a number at [2]"] = { { 1 }, 2 },
      ["a table at [2]"] = { 1, { 2 } },
      ["a string at [1][2]"] = { { 1, "2" } },
      ["nil at [2]"] = { 1, nil, 3 },
      ["gpu.stack"] = { gpu.array { 1 } },
      ["not a sequence"] = { x = 1 },
    } do
      refuses(function()
        gpu.array(nested)
      end, fragment)
    end
    refuses(function()
      gpu.array({ 1, 300 }, "uint8")
    end, "at [2]", "does not fit uint8")
    refuses(function()
      gpu.array({ 0 / 0 }, "int32")
    end, "not a whole number")
  end)

  it("refuses a dtype spelt as a field of the module", function()
    refuses(function()
      gpu.array({ 1 }, gpu.int32)
    end, 'write "int32"')
    assert.is_nil(gpu.no_such_field)
  end)

  it("drops fractions when asked for an integer dtype, as gpu.full does", function()
    assert.same({ 1, -2 }, gpu.array({ 1.5, -2.9 }, "int32"):totable())
    assert.same({ 2 }, gpu.full(1, 2.5, "uint8"):totable())
  end)

  it("quickly refuses a table that contains itself, or shares rows to look vast", function()
    local cycle, late, vast = {}, { { 1 } }, 0
    cycle[1], late[2] = cycle, late
    for _ = 1, 8 do
      local rows = {}
      for i = 1, 1000 do
        rows[i] = vast
      end
      vast = rows
    end
    for _, nested in ipairs { cycle, late, vast } do
      refuses(function()
        gpu.array(nested)
      end)
    end
  end)
end)

describe("filled arrays", function()
  it("are float32 unless told", function()
    assert.same({ { 0, 0 } }, gpu.zeros({ 1, 2 }):totable())
    assert.same({ 1, 1 }, gpu.ones(2):totable())
    assert.same({ 7, 7 }, gpu.full(2, 7):totable())
    for _, a in ipairs { gpu.zeros(1), gpu.ones(1), gpu.empty(1), gpu.full(1, 7), gpu.eye(1) } do
      assert.equal("float32", a.dtype)
    end
    assert.same({ true }, gpu.full(1, true):totable())
    assert.same({ true }, gpu.ones(1, "bool"):totable())
    assert.same({ -3, -3 }, gpu.full(2, -3, "int64"):totable())
  end)

  it("take whole floats as lengths, no axes, and empty axes", function()
    assert.same({ 1024 }, gpu.zeros(2 ^ 10).shape)
    assert.equal(1, gpu.ones({}):item())
    assert.same({ 0, 3 }, gpu.ones({ 0, 3 }).shape)
  end)

  it("refuse impossible shapes", function()
    for _, shape in ipairs { -1, 2.5, "3", { 2 ^ 32, 2 ^ 32 }, { 1, 1, 1, 1, 1, 1, 1, 1, 1 } } do
      refuses(function()
        gpu.zeros(shape)
      end, "bad argument #1")
    end
    refuses(function()
      gpu.zeros(2, 3)
    end, "in a table")
    refuses(function()
      gpu.full(2, 256, "uint8")
    end, "does not fit")
  end)

  it("include the identity", function()
    assert.same({ { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }, gpu.eye(3):totable())
    assert.same({ 0, 0 }, gpu.eye(0).shape)
    refuses(function()
      gpu.eye(-1)
    end)
  end)
end)

describe("gpu.range", function()
  it("runs as a numeric for does", function()
    for _, ends in ipairs {
      { 1, 5, 1 },
      { 1, 6, 2 },
      { 5, 1, -2 },
      { 3, 2, 1 },
      { 2, 3, -1 },
      { 1, 3.9, 1 },
      { -1, -3.9, -1 },
      { math.maxinteger - 2, math.maxinteger, 1 },
      { math.mininteger, math.maxinteger, math.maxinteger },
      { math.maxinteger, math.mininteger, math.mininteger },
    } do
      local expected = {}
      for value = ends[1], ends[2], ends[3] do
        expected[#expected + 1] = value
      end
      local a = gpu.range(table.unpack(ends))
      assert.equal("int64", a.dtype)
      assert.same(expected, a:totable())
    end
  end)

  it("gives first + k*step in floats, never passing last", function()
    for _, ends in ipairs { { 0, 1, 0.1 }, { 0, 0.35, 0.1 }, { 1, 0, -0.25 }, { 0.1, 4.4, 0.1 } } do
      local first, last, step = table.unpack(ends)
      local expected = {}
      while (first + #expected * step - last) * step <= 0 do
        expected[#expected + 1] = first + #expected * step
      end
      assert.same(expected, gpu.range(first, last, step):totable())
    end
    assert.equal("float64", gpu.range(1.0, 3).dtype)
  end)

  it("takes a dtype with or without a step", function()
    assert.equal("float32", gpu.range(1, 3, "float32").dtype)
    assert.same({ 1, 3 }, gpu.range(1, 3, 2, "float32"):totable())
  end)

  it("fills many blocks", function()
    local a = gpu.range(1, 200001)
    for _, i in ipairs { 1, 2048, 2049, 65536, 65537, 200001 } do
      assert.equal(i, a[i])
    end
  end)

  it("refuses what cannot end or fit", function()
    for fragment, arguments in pairs {
      ["step is 0"] = { 1, 2, 0 },
      finite = { 1, math.huge },
      ["more than 2^56"] = { 0, 1, 1e-30 },
      ["does not fit int8"] = { 1, 200, "int8" },
    } do
      refuses(function()
        gpu.range(table.unpack(arguments))
      end, fragment)
    end
  end)
end)

describe("gpu.linspace", function()
  it("includes both ends exactly", function()
    assert.same({ 0, 0.25, 0.5, 0.75, 1 }, gpu.linspace(0, 1, 5):totable())
    assert.equal(0.9, gpu.linspace(0, 0.9, 4, "float64")[4])
    assert.same({ 3 }, gpu.linspace(3, 9, 1):totable())
    assert.same({}, gpu.linspace(3, 9, 0):totable())
  end)

  it("rounds down to an integer dtype", function()
    assert.same({ -1, -1, 0, 0, 1 }, gpu.linspace(-1, 1, 5, "int64"):totable())
  end)
end)

describe("gpu.frombytes", function()
  it("reads row-major elements", function()
    local a = gpu.frombytes(string.pack("<i2i2i2i2", 1, -2, 3, 4), "int16", { 2, 2 })
    assert.same({ { 1, -2 }, { 3, 4 } }, a:totable())
    assert.equal(string.pack("<i2i2i2i2", 1, 3, -2, 4), a.T:tobytes())
    assert.equal("", gpu.frombytes("", "int16"):tobytes())
  end)

  it("makes every bool 0 or 1", function()
    assert.equal("\0\1\1", gpu.frombytes("\0\2\255", "bool"):tobytes())
  end)

  it("refuses the wrong number of bytes", function()
    refuses(function()
      gpu.frombytes("abc", "int16")
    end, "not a whole number")
    refuses(function()
      gpu.frombytes("abcd", "int16", { 3 })
    end, "6 bytes expected")
  end)
end)
