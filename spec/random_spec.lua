local gpu = require "gpulua"
local support = require "spec.support"

-- Philox4x32-10 in plain Lua, so that both devices are held to the same bits.
local function philox(seed, counter, stream)
  local low = 0xffffffff
  local a, b, c, d = counter & low, counter >> 32, stream & low, stream >> 32
  local first_key, second_key = seed & low, seed >> 32
  for _ = 1, 10 do
    local p, q = 0xD2511F53 * a, 0xCD9E8D57 * c
    a, b, c, d = (q >> 32) ~ b ~ first_key, q & low, (p >> 32) ~ d ~ second_key, p & low
    first_key, second_key = (first_key + 0x9E3779B9) & low, (second_key + 0xBB67AE85) & low
  end
  return { a, b, c, d }
end

-- The first `count` words behind the arrays drawn after gpu.seed(seed).
local function words(seed, count)
  local all = {}
  for counter = 0, (count - 1) // 4 do
    table.move(philox(seed, counter, -1), 1, 4, #all + 1, all)
  end
  return all
end

local function share(values, test)
  local count = 0
  for _, value in ipairs(values) do
    if test(value) then count = count + 1 end
  end
  return count / #values
end

describe("the generator", function()
  it("is checked against a model that gives Random123's known answers", function()
    assert.same({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, philox(0, 0, 0))
    assert.same({ 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd }, philox(-1, -1, -1))
    assert.same(
      { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 },
      philox(0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e)
    )
  end)

  it("gives the model's words, over many blocks and from one call to the next", function()
    local seed = 0x0123456789abcdef
    gpu.seed(seed)
    local drawn = gpu.randint(0, 0xffffffff, 9000, "uint32"):totable()
    table.move(gpu.randint(0, 0xffffffff, 8, "uint32"):totable(), 1, 8, #drawn + 1, drawn)
    assert.same(words(seed, #drawn), drawn)
  end)

  it("draws afresh at each run of a graph, as the calls themselves would", function()
    local out = gpu.zeros(6)
    local graph = gpu.capture(function()
      out:assign(gpu.rand(6))
    end)
    gpu.seed(4)
    local expected = { gpu.rand(6):totable(), gpu.rand(6):totable() }
    assert.are_not.same(expected[1], expected[2])
    gpu.seed(4)
    for run = 1, 2 do
      graph:run()
      assert.same(expected[run], out:totable())
    end
    support.refuses(function()
      gpu.capture(function()
        gpu.seed(1)
      end)
    end, "cannot hold a seed")
  end)
end)

describe("rand", function()
  it("takes as many of the model's bits as its dtype holds, so never reaches 1", function()
    local bits = words(2, 202)
    for dtype, digits in pairs { bfloat16 = 8, float16 = 11, float32 = 24 } do
      gpu.seed(2)
      for i, value in ipairs(gpu.rand(101, dtype):totable()) do
        local leading, dropped = bits[i] >> 8, 0
        while leading >> dropped >= 1 << digits do
          dropped = dropped + 1
        end
        assert.equal((leading >> dropped << dropped) / 2 ^ 24, value)
      end
    end
    gpu.seed(2)
    for i, value in ipairs(gpu.rand(101, "float64"):totable()) do
      assert.equal(((bits[2 * i] << 32 | bits[2 * i - 1]) >> 11) / 2 ^ 53, value)
    end
  end)

  it("makes float32 arrays of any shape", function()
    for _, shape in ipairs { {}, { 0, 2 }, { 2, 3 } } do
      local a = gpu.rand(shape)
      assert.same({ "float32", shape }, { a.dtype, a.shape })
    end
  end)

  it("refuses an integer dtype, and a shape spread over arguments", function()
    support.refuses(function()
      gpu.rand(3, "int32")
    end, "randint")
    support.refuses(function()
      gpu.rand(2, 3)
    end, "one table")
  end)

  it("is right past 2^31 elements #heavy", function()
    if not support.on_gpu() then return pending "too large for the CPU device" end
    gpu.seed(3)
    local a <close> = gpu.rand((1 << 31) + 5, "float16")
    assert.equal((philox(3, (1 << 29) + 1, -1)[1] >> 21) / 2 ^ 11, a[-1])
  end)
end)

describe("randn", function()
  it("follows the normal distribution, with neighbours independent", function()
    for _, dtype in ipairs { "float16", "float32", "float64" } do
      gpu.seed(5)
      local values = gpu.randn(40000, dtype):totable()
      for bound, below in pairs { [-2] = 0.0228, [-1] = 0.1587, [0] = 0.5, [1.5] = 0.9332 } do
        local measured = share(values, function(value)
          return value < bound
        end)
        assert.near(below, measured, 4 * math.sqrt(below * (1 - below) / #values))
      end
      local products = 0
      for i = 2, #values do
        products = products + values[i - 1] * values[i]
      end
      assert.near(0, products / #values, 0.02)
    end
  end)
end)

describe("randint", function()
  it("includes both ends, and nothing else", function()
    gpu.seed(6)
    for _, dtype in ipairs { "int8", "int16", "int32", "int64" } do
      local seen = {}
      for _, value in ipairs(gpu.randint(-2, 1, 201, dtype):totable()) do
        seen[value] = true
      end
      assert.same({ [-2] = true, [-1] = true, [0] = true, [1] = true }, seen)
    end
    assert.same({ 5, 5, 5 }, gpu.randint(5, 5, 3):totable())
    assert.equal("int64", gpu.randint(1, 6, 1).dtype)
  end)

  -- Over three quarters of all words, a remainder favours the lowest third of the values, and
  -- scaling favours every third one.
  it("is unbiased over a range that nearly fills its dtype", function()
    gpu.seed(7)
    for dtype, third in pairs { int32 = 1 << 30, int64 = 1 << 62 } do
      local low = -2 * third
      local values = gpu.randint(low, third - 1, 10000, dtype):totable()
      local lowest = share(values, function(value)
        return value < -third
      end)
      local aligned = share(values, function(value)
        return value % 3 == low % 3
      end)
      assert.near(1 / 3, lowest, 0.02)
      assert.near(1 / 3, aligned, 0.02)
    end
  end)

  it("spans all of a 64-bit dtype", function()
    local bits = words(8, 2)
    gpu.seed(8)
    assert.equal(bits[2] << 32 | bits[1], gpu.randint(0, -1, 1, "uint64")[1])
    gpu.seed(8)
    local signed = gpu.randint(math.mininteger, math.maxinteger, 1)[1]
    assert.equal(math.mininteger + (bits[2] << 32 | bits[1]), signed)
  end)

  it("refuses a range that is empty or does not fit, and draws nothing", function()
    gpu.seed(9)
    for fragment, arguments in pairs {
      ["lower end first"] = { 2, 1, 3 },
      ["256"] = { 0, 256, 3, "uint8" },
      ["integer dtype"] = { 0, 1, 3, "float32" },
      ["#1"] = { 0.5, 1, 3 },
    } do
      support.refuses(function()
        gpu.randint(table.unpack(arguments))
      end, fragment)
    end
    assert.same(words(9, 4), gpu.randint(0, 0xffffffff, 4, "uint32"):totable())
  end)
end)
