local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local function grid(...)
  local size = 1
  for _, length in ipairs { ... } do
    size = size * length
  end
  return gpu.range(1, size):reshape { ... }
end

describe("positions", function()
  it("give a value once every axis is fixed, else a view", function()
    local m = grid(2, 3)
    assert.same({ 6, 4, 2, 5 }, { m[{ 2, 3 }], m[{ -1, -3 }], m[1][2], m[2.0][2.0] })
    assert.same({ 4, 5, 6 }, m[2]:totable())
    assert.same({ 1, 2, 3 }, m[{ 1 }]:totable())
    assert.same({ 2, 5 }, m[{ {}, 2 }]:totable())
    assert.equal(7, gpu.array(7)[{}])
  end)

  it("end with nil, for ipairs and pairs", function()
    for _, walk in ipairs { ipairs, pairs } do
      local seen = {}
      for i, value in walk(gpu.array { true, false, true }) do
        seen[i] = value
      end
      assert.same({ true, false, true }, seen)
    end
    assert.is_nil(grid(2, 3)[3])
    assert.is_nil(gpu.zeros(0)[1])
  end)

  it("are refused when outside, fractional or of another type", function()
    local a = grid(3)
    for _, case in ipairs {
      { 0, "count from 1" },
      { 5, "index 5 is out of range for axis 1 of shape {3}" },
      { -4, "out of range" },
      { math.mininteger, "out of range" },
      { { 4 }, "out of range" },
      { 2.5, "2.5 is not an integer" },
      { true, "got boolean" },
      { { "1" }, "got string" },
      { { 1, 1 }, "too many indices" },
      { { row = 1 }, "one entry for each axis" },
    } do
      refuses(function()
        return a[case[1]]
      end, case[2])
      refuses(function()
        a[case[1]] = 0
      end, case[2])
    end
    refuses(function()
      a[4] = 0
    end, "out of range")
    assert.same({ 1, 2, 3 }, a:totable())
  end)
end)

describe("ranges", function()
  it("run as a numeric for does, and may touch nothing outside", function()
    local a = grid(4)
    for from = -6, 6 do
      for to = -6, 6 do
        for _, step in ipairs { 1, 2, 5, -1, -3, math.maxinteger, math.mininteger } do
          local expected, inside = {}, true
          for i = from < 0 and from + 5 or from, to < 0 and to + 5 or to, step do
            expected[#expected + 1], inside = i, inside and i >= 1 and i <= 4
          end
          local ok, view = pcall(a.slice, a, from, to, step)
          assert.equal(inside, ok)
          if ok then assert.same(expected, view:totable()) end
        end
      end
    end
  end)

  it("run to the end unless told, on any axis", function()
    local m = grid(3, 4)
    assert.same({ 3, 4 }, m[1]:slice(3):totable())
    assert.same({ { 6, 8 }, { 10, 12 } }, m[{ { 2 }, { 2, -1, 2 } }]:totable())
    assert.same({ 3, 0 }, m[{ {}, { 5 } }].shape)
    assert.same({ 0 }, gpu.zeros(0)[{ {} }].shape)
  end)

  it("are read afresh, however their tables were built or changed", function()
    local a, range = grid(6), {}
    local function picked(entries)
      return a[{ entries }]:totable()
    end
    for _, same in ipairs { { 2, 4 }, { 2.0, 4 }, { [2] = 4, [1] = 2 }, { 2, 4, nil } } do
      assert.same({ 2, 3, 4 }, picked(same))
    end
    assert.same({ 1, 2 }, picked { nil, 2 })
    for part, expected in ipairs { { 2, 3, 4, 5, 6 }, { 2, 3, 4 }, { 2 } } do
      range[part] = 2 * part
      assert.same(expected, picked(range))
    end
    range[3], range[2] = nil, nil
    assert.same({ 2, 3, 4, 5, 6 }, picked(range))
    for _, key in ipairs { 4, 0, "step" } do
      local spoilt = { 2, 4 }
      assert.same({ 2, 3, 4 }, picked(spoilt))
      spoilt[key] = 2
      refuses(function()
        return picked(spoilt)
      end, "{from, to, step}")
    end
  end)

  it("refuse a zero step, far ends and stray entries", function()
    local a = grid(4)
    for _, case in ipairs {
      { { 1, 2, 0 }, "step is 0" },
      { { 1, 2.5 }, "not an integer" },
      { { math.mininteger, math.maxinteger }, "out of range" },
      { { 1, math.maxinteger }, "out of range" },
      { { 1, 2, 1, 4 }, "{from, to, step}" },
      { { 1, 4, step = 2 }, "{from, to, step}" },
    } do
      refuses(function()
        return a[{ case[1] }]
      end, case[2])
    end
  end)
end)

describe("assignment", function()
  it("takes a number, a table or a broadcast array", function()
    local m = gpu.zeros({ 3, 2 }, "int64")
    m[1] = 5
    m[2] = { 6, 7 }
    m[{ 3, 1 }] = gpu.array(8)
    m[{ 3, 2 }] = 9.0
    assert.same({ { 5, 5 }, { 6, 7 }, { 8, 9 } }, m:totable())
    m[{ { 2, 3 } }] = gpu.array { 1, 2 }
    assert.same({ { 5, 5 }, { 1, 2 }, { 1, 2 } }, m:totable())
    assert.equal(m, m:assign(0))
    assert.same({ 0, 0 }, m[3]:totable())
  end)

  it("takes numbers into a bool array by their truth", function()
    local flags = gpu.zeros(3, "bool"):assign(gpu.array { 256, 0, -1 })
    assert.equal("\1\0\1", flags:tobytes())
  end)

  it("changes nothing when it is refused", function()
    local a = gpu.array { 1, 2, 3 }
    for _, case in ipairs {
      { gpu.array { 1.0, 2.0, 3.0 }, "astype" },
      { { 1, 2 }, "{2}" },
      { { 7, 8, 9.5 }, "not a whole number" },
      { "1", "cannot assign string" },
    } do
      refuses(function()
        a:assign(case[1])
      end, case[2])
    end
    refuses(function()
      a[1] = 2.5
    end, "not a whole number")
    refuses(function()
      a[1] = nil
    end, "cannot assign nil")
    assert.same({ 1, 2, 3 }, a:totable())
  end)

  it("reads its source before it writes", function()
    local a = gpu.ones(50000)
    a:slice(2):assign(a:slice(2) + a:slice(1, -2))
    assert.equal(string.pack("f", 1) .. string.pack("f", 2):rep(49999), a:tobytes())
    local b = grid(5)
    b:assign(b:flip(1))
    assert.same({ 5, 4, 3, 2, 1 }, b:totable())
  end)

  it("leaves earlier results as they were", function()
    local x = gpu.array { 1, 2 }
    local y = x * 2
    x[1] = 9
    assert.same({ 2, 4 }, y:totable())
    assert.same({ 9, 2 }, x:totable())
  end)
end)

describe("an array in an index table", function()
  it("applies to the view that the other indices make", function()
    local m, picks = grid(3, 4), gpu.array { 4, 1 }
    assert.same({ 8, 5 }, m[{ 2, picks }]:totable())
    assert.same({ { 8, 5 }, { 12, 9 } }, m[{ { 2, 3 }, picks }]:totable())
    assert.same({ 2, 10 }, m[{ gpu.array { true, false, true }, 2 }]:totable())
    assert.equal(7, m[{ 2, gpu.array(3) }])
    m[{ 1, picks }] = { 40, 10 }
    assert.same({ 10, 2, 3, 40 }, m[1]:totable())
  end)

  it("comes first when a range parts it from an integer, as in NumPy", function()
    local cube, picks = grid(2, 3, 4), gpu.array { 4, 1 }
    assert.same({ { 16, 20, 24 }, { 13, 17, 21 } }, cube[{ 2, {}, picks }]:totable())
    assert.same({ { 8, 5 }, { 20, 17 } }, cube[{ {}, 2, picks }]:totable())
    cube[{ 1, {}, picks }] = { { -1, -2, -3 }, { -4, -5, -6 } }
    assert.same({ -5, 6, 7, -2 }, cube[{ 1, 2 }]:totable())
  end)
end)

describe("element access", function()
  it("moves data in blocks", function()
    local count = 100000
    local a, total = gpu.range(1, count), 0
    local counts = support.counts(function()
      for i = 1, count do
        total = total + a[i]
      end
      for i = 1, count do
        a[i] = -i
      end
      assert.equal(-total, a:sum())
    end)
    assert.equal(count * (count + 1) // 2, total)
    assert.is_true(counts.syncs <= 50, counts.syncs .. " waits")
    assert.is_true(counts.copies <= 100, counts.copies .. " copies")
  end)

  it("moves nothing while neither side changes", function()
    local a = grid(100)
    assert.equal(1, a[1])
    local counts = support.counts(function()
      for i, value in ipairs(a) do
        assert.equal(i, value)
      end
    end)
    assert.same({ 0, 0 }, { counts.copies, counts.syncs })
  end)

  it("stays in step with the device, through every view", function()
    local a = grid(4)
    local reversed = a:flip(1)
    a[1] = 10
    a:assign(a * 2)
    assert.equal(20, reversed[4])
    reversed[1] = 7
    assert.same({ 20, 4, 6, 7 }, a:totable())
  end)

  it("can be turned off", function()
    local m = grid(2, 2)
    assert.is_true(gpu.allowscalar(false))
    finally(function()
      gpu.allowscalar(true)
    end)
    refuses(function()
      return m[1][1]
    end, "allowscalar")
    refuses(function()
      m[{ 1, 1 }] = 0
    end, "allowscalar")
    m[2] = 0
    assert.same({ { 1, 2 }, { 0, 0 } }, m:totable())
    assert.equal(2, m[1]:slice(2):item())
    assert.equal("int64 {2} [1, 2]", tostring(m[1]))
  end)
end)
