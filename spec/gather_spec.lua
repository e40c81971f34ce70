local gpu = require "gpulua"
local support = require "spec.support"

local function matrix()
  return gpu.range(1, 12):reshape { 3, 4 }
end

local function refuses_by_next_wait(operation, ...)
  return support.refuses(function()
    operation()
    gpu.sync()
  end, ...)
end

describe("gather", function()
  it("takes positions from either end, as an array or a table", function()
    local a = gpu.array { 10, 20, 30 }
    assert.same({ 30, 10, 30, 10 }, a:gather(gpu.array { 3, 1, -1, -3 }):totable())
    assert.same({ 20, 20 }, a:gather({ 2, 2.0 }):totable())
    assert.same({ 0 }, a:gather({}).shape)
  end)

  it("fixes the first axes and takes the rest whole", function()
    local a = matrix()
    assert.same({ { 9, 10, 11, 12 }, { 1, 2, 3, 4 } }, a:gather({ 3, 1 }):totable())
    assert.same({ 7, 12 }, a:gather({ { 2, 3 }, { -1, -1 } }):totable())
    assert.same({ { 11, 12 } }, a:reshape({ 2, 3, 2 }):gather({ { 2, 3 } }):totable())
  end)

  it("reads strided arrays by strided positions", function()
    local a, positions = matrix(), gpu.array { { 1, 4 }, { 2, 3 } }
    assert.same({ 5, 12 }, a.T:gather(positions.T):totable())
    assert.same({ { 8, 7, 6, 5 } }, a:flip(2):gather({ 2 }):totable())
  end)

  it("moves rows of any length and alignment with one kernel", function()
    local bytes = gpu.randint(0, 255, { 5, 48 }, "uint8")
    local function check(from, to)
      local part = bytes[{ {}, { from, to } }]
      local rows = bytes:totable()
      local expected = {}
      for i, row in ipairs { 5, 1, 3 } do
        expected[i] = table.move(rows[row], from, to, 1, {})
      end
      assert.same(expected, part:gather({ 5, 1, 3 }):totable())
    end
    check(1, 48)
    local grown = support.counts(function()
      check(17, 32)
      check(2, 33)
      check(1, 47)
    end)
    assert.equal(0, grown.compiles + grown.cache_hits)
  end)

  it("undoes a scatter by the same permutation, over many blocks", function()
    local size = 5003
    local order, values = gpu.range(1, size) * 77 % size + 1, gpu.range(1, size)
    local shuffled = gpu.zeros(size, "int64"):scatter(order, values)
    assert.equal(1, shuffled[78])
    assert.same(values:totable(), shuffled:gather(order):totable())
  end)

  it("reports a bad position by the next wait, with its line, and goes on", function()
    local a, positions = gpu.array { 10, 20, 30 }, gpu.array { 1, 9 }
    local line
    local message = refuses_by_next_wait(function()
      line = debug.getinfo(1, "l").currentline + 1
      a:gather(positions)
    end, "index 9", "length 3")
    assert.matches("gather_spec.lua:" .. line, message, 1, true)
    assert.same({ 1, 9 }, positions:totable())
    assert.same({ 20 }, a:gather({ 2 }):totable())
  end)

  it("knows every kind of bad position", function()
    local a = matrix()
    for _, position in ipairs { 0, 5, -5, math.mininteger, math.maxinteger } do
      refuses_by_next_wait(function()
        a:gather { { 1, position } }
      end, "index " .. position, "length 4 on axis 2")
    end
    refuses_by_next_wait(function()
      a:gather(gpu.array({ -1 }, "uint64"))
    end, "out of range")
    refuses_by_next_wait(function()
      gpu.zeros(0, "int64"):gather { 1 }
    end, "length 0")
  end)

  it("refuses positions of the wrong kind", function()
    local a = matrix()
    for fragment, positions in pairs {
      astype = gpu.ones(2),
      findall = gpu.ones(3, "bool"),
      ["too many axes"] = { { 1, 1, 1 } },
      ["vector or matrix"] = { { { 1 } } },
      ["1.5"] = { 1.5 },
      ["got string"] = "1",
    } do
      support.refuses(function()
        a:gather(positions)
      end, fragment)
    end
  end)
end)

describe("an index array", function()
  it("stands for one axis, and may have any shape and integer dtype", function()
    local a = matrix()
    assert.same({ { 4, 1 }, { 2, 2 } }, a[1][gpu.array({ { -1, 1 }, { 2, 2 } }, "int8")]:totable())
    assert.same({ { 8, 5 }, { 12, 9 } }, a[{ { 2 }, gpu.array({ 4, 1 }, "uint16") }]:totable())
    assert.same({ 200 }, gpu.range(1, 300)[gpu.array({ 200 }, "uint16")]:totable())
    assert.equal(3, a[1][gpu.array(3)])
  end)

  it("can be written through", function()
    local a = matrix()
    a[{ {}, gpu.array { 1, -1 } }] = { 0, -1 }
    a[gpu.array { 2 }] = 5
    assert.same({ { 0, 2, 3, -1 }, { 5, 5, 5, 5 }, { 0, 10, 11, -1 } }, a:totable())
  end)

  it("refuses a result with too many axes", function()
    support.refuses(function()
      return gpu.ones({ 1, 1, 1, 1, 1 })[gpu.ones({ 1, 1, 1, 1, 1 }, "int64")]
    end, "more than 8 axes")
  end)
end)

describe("scatter", function()
  it("writes a number, a table or a broadcast array into any view", function()
    local a = matrix()
    assert.equal(a, a:scatter({ { 1, 1 }, { 2, 2 } }, 0))
    a:scatter({ 3 }, { 4, 3, 2, 1 })
    a.T:scatter({ 4 }, gpu.array({ { { -1 } } }, "int8"))
    assert.same({ { 0, 2, 3, -1 }, { 5, 0, 7, -1 }, { 4, 3, 2, -1 } }, a:totable())
  end)

  it("lets one of the writes to a repeated position win", function()
    local winner = gpu.zeros(3, "int64"):scatter({ 2, 2, 2 }, { 4, 5, 6 })[2]
    assert.is_true(winner == 4 or winner == 5 or winner == 6)
  end)

  it("adds every write to a repeated position", function()
    assert.same({ 0, 15, 0 }, gpu.zeros(3):scatter({ 2, 2, 2 }, { 4, 5, 6 }, "add"):totable())
  end)

  it("adds in every dtype, from many blocks, without disturbing the neighbours", function()
    local positions = (gpu.range(1, 4000) % 40 + 2):eval()
    for _, dtype in ipairs {
      "int8",
      "uint16",
      "int32",
      "int64",
      "float16",
      "bfloat16",
      "float32",
      "float64",
    } do
      local step = dtype == "uint16" and 300 or -1
      local sums = gpu.frombytes(("\0"):rep(8 * 42), dtype):slice(1, 42)
      sums = sums:scatter(positions, step, "add"):totable()
      for position, sum in ipairs(sums) do
        assert.equal((position == 1 or position == 42) and 0 or 100 * step, sum, dtype)
      end
    end
  end)

  it("adds as NumPy does: integers wrap, and truths combine by or", function()
    local bytes = gpu.array({ 1, 127, 1 }, "int8"):scatter({ 2 }, 1, "add")
    assert.same({ 1, -128, 1 }, bytes:totable())
    local flags = gpu.array { true, false, false }
    flags:scatter({ 1, 2, 2 }, { false, true, true }, "add")
    assert.equal("\1\1\0", flags:tobytes())
  end)

  it("reads sources and positions that overlap the target first", function()
    local size = 5000
    local a = gpu.range(1, size):eval()
    a:scatter(a:flip(1), a)
    assert.same(gpu.range(size, 1, -1):totable(), a:totable())
  end)

  it("leaves earlier expressions with the old values", function()
    local a = gpu.array { 1, 2, 3 }
    local doubled = a * 2
    a:scatter({ 1 }, 9)
    assert.same({ 2, 4, 6 }, doubled:totable())
  end)

  it("writes nothing at a bad position", function()
    local a = gpu.zeros(5, "int64")
    refuses_by_next_wait(function()
      a:slice(2, 4):scatter({ 0, 4, -4 }, 7)
    end, "out of range for length 3")
    assert.same({ 0, 0, 0, 0, 0 }, a:totable())
  end)

  it("can be captured, and reads its positions afresh", function()
    local counts, positions = gpu.zeros(3), gpu.array { 1, 1 }
    local graph = gpu.capture(function()
      counts:scatter(positions, 1, "add")
    end)
    graph:run()
    positions[2] = 3
    graph:run()
    assert.same({ 3, 0, 1 }, counts:totable())
  end)

  it("refuses what does not fit, and changes nothing", function()
    local a = gpu.range(1, 3)
    for fragment, call in pairs {
      broadcast = { a, { 1, 2 }, { 1, 2, 3 } },
      astype = { a, { 1 }, gpu.ones(1) },
      ["0.5"] = { a, { 1 }, 0.5 },
      ["unknown mode 'mean'"] = { a, { 1 }, 0, "mean" },
      ["#3"] = { a, { 1 } },
      ["read-only"] = { a:broadcast { 2, 3 }, { 1 }, 0 },
    } do
      support.refuses(function()
        a.scatter(table.unpack(call))
      end, fragment)
    end
    assert.same({ 1, 2, 3 }, a:totable())
  end)
end)
