-- topk, medians and searches, held to a full sort on the inputs that strain their kernels.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

-- A GPU shares a long row among many blocks.
local LONG = support.on_gpu() and 3000017 or 40001

local ROWS = {
  random = function(n) return gpu.randn(n) end,
  ascending = function(n) return gpu.range(1, n, "float32") end,
  ["all equal"] = function(n) return gpu.ones(n) end,
  ["two values"] = function(n) return gpu.randn(n):sign() end,
  ["zeros, infinities and NaN"] = function(n)
    local special = gpu.array({ 0.0, -0.0, 1 / 0, -1 / 0, 0 / 0, 1e-40 }, "float32")
    return special:take(gpu.randint(1, 6, n))
  end,
}

local function same_bits(expected, actual)
  assert.same(expected.shape, actual.shape)
  assert.is_true(expected:tobytes() == actual:tobytes())
end

describe("topk", function()
  it("gives ties to the earlier position", function()
    local values, positions = gpu.array { 3, 2, 3, 2, 1, 1 }:topk(2)
    assert.same({ { 3, 3 }, { 1, 3 } }, { values:totable(), positions:totable() })
  end)

  for name, make in pairs(ROWS) do
    it("agrees with a sort: " .. name, function()
      for _, shape in ipairs { { 1, LONG }, { 5, 1030 } } do
        local rows = make(shape[1] * shape[2]):reshape(shape):eval()
        for _, largest in ipairs { true, false } do
          local order = rows:argsort { descending = largest }[{ {}, { 1, 100 } }]
          local values, positions = rows:topk(100, { largest = largest })
          same_bits(order, positions)
          same_bits(rows:takealongaxis(order), values)
        end
      end
    end)
  end

  it("can be captured", function()
    local a, best = gpu.zeros(LONG), gpu.zeros(1, "int64")
    local graph = gpu.capture(function() best:assign(select(2, a:topk(1))) end)
    for _, position in ipairs { 777, 5 } do
      a[position] = 1000 - position
      graph:run()
      assert.equal(position, best[1])
    end
  end)

  it("refuses what it cannot choose", function()
    local a = gpu.ones(3)
    refuses(function() a:topk(4) end, "#1 to 'topk'", "only 3 elements")
    refuses(function() gpu.topk(a, -1) end, "#2 to 'topk'")
    refuses(function() a:topk(1, { sorted = true }) end, "unknown option 'sorted'", "largest")
    refuses(function() a:topk(1, 1, false) end, "#3 to 'topk'")
    refuses(function() gpu.ones(3, "complex64"):topk(1) end, "no order")
  end)
end)

describe("median", function()
  for name, make in pairs(ROWS) do
    it("agrees with a sort: " .. name, function()
      local row = make(LONG + 1):eval()
      local sorted, count = row:sort(), #row - row:isnan():sum()
      local middle = (sorted[(count + 1) // 2] + sorted[count // 2 + 1]) / 2
      support.near(middle, row:nanmedian())
      support.near(count < #row and 0 / 0 or middle, row:median())
    end)
  end

  it("is NaN with a NaN or with no elements, and neither overflows nor waits", function()
    support.near(0 / 0, gpu.array({ 1, 0 / 0, 3 }, "float32"):median())
    support.near(0 / 0, gpu.zeros(0):median())
    support.near(0, gpu.array({ -3e38, 3e38 }, "float32"):median())
    local a = gpu.ones(5)
    assert.equal(0, support.counts(function() a:median { keepdims = true }:eval() end).syncs)
  end)

  it("as a quantile, refuses a fraction outside 0 to 1", function()
    refuses(function() gpu.ones(3):quantile(50) end, "from 0 to 1", "got 50")
    refuses(function() gpu.ones(3):quantile { 0.5, 0 / 0 } end, "from 0 to 1")
  end)
end)

describe("searchsorted", function()
  it("places values among any number of edges, on either side", function()
    local values = gpu.randint(-3, 20010, 9001)
    for _, length in ipairs { 0, 1, 2, 4095, 4096, 20000 } do
      local edges = gpu.range(1, length)
      same_bits(values:clip(1, length + 1), edges:searchsorted(values))
      same_bits((values + 1):clip(1, length + 1), edges:searchsorted(values, { side = "right" }))
    end
  end)

  it("takes the largest value, and gives a number for a number", function()
    local edges = gpu.array { 1, math.maxinteger }
    assert.equal(2, edges:searchsorted(math.maxinteger))
    assert.equal(3, edges:searchsorted(math.maxinteger, { side = "right" }))
    assert.equal(3, gpu.array { 9, 1, 5 }:searchsorted(6, { sorter = { 2, 3, 1 } }))
  end)
end)

describe("unique", function()
  local everything = { indices = true, inverse = true, counts = true }

  it("of an empty array is empty", function()
    for _, part in ipairs { gpu.zeros(0):unique(everything) } do
      assert.same({ 0 }, part.shape)
    end
  end)

  it("gives the same for integers near each other and far apart, up to the dtype's ends", function()
    local least = math.mininteger
    for _, ends in ipairs { { 5, 6 }, { least, least + 1 }, { least, math.maxinteger } } do
      local low, high = table.unpack(ends)
      local parts = { gpu.array { high, low, high }:unique(everything) }
      for index, expected in ipairs { ends, { 2, 1 }, { 2, 1, 2 }, { 1, 2 } } do
        assert.same(expected, parts[index]:totable())
      end
    end
  end)

  it("counts NaN once, unless asked", function()
    local a = gpu.array({ 0 / 0, 1, 0 / 0 }, "float32")
    support.near({ 1, 0 / 0 }, a:unique())
    support.near({ 1, 0 / 0, 0 / 0 }, a:unique { equalnan = false })
  end)
end)

describe("bincount", function()
  it("counts from 1, and says so", function()
    assert.same({ 1, 0, 2 }, gpu.array { 3, 1, 3 }:bincount():totable())
    refuses(function() gpu.array { 0, 1 }:bincount() end, "count from 1", "add 1")
    refuses(function() gpu.ones(2):bincount() end, "integers expected")
  end)

  it("takes an empty table's array", function()
    assert.same({ 0, 0 }, gpu.array {}:bincount { minlength = 2 }:totable())
  end)
end)

describe("interp", function()
  it("takes Lua values alone, and complex ends", function()
    local i = gpu.complex(0, 1)
    local found = gpu.interp({ 0, 1.5 }, { 1, 2 }, { 2 * i, 2 }, { left = -i }):totable()
    assert.is_true(found[1] == -i and found[2] == 1 + i)
  end)
end)
