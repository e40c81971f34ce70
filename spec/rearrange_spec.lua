local gpu = require("gpulua")
local support = require("spec.support")

local refuses = support.refuses

local square = gpu.array({ { 1, 2 }, { 3, 4 } })

describe("concat and stack", function()
  it("join along an axis that is there, or a new one", function()
    local column, row = gpu.array({ { 5 }, { 6 } }), gpu.array({ 7, 8 })
    assert.same({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, gpu.concat({ square, column.T }):totable())
    assert.same({ { 1, 2, 5 }, { 3, 4, 6 } }, gpu.concat({ square, column }, -1):totable())
    assert.same({ { 7, 8 }, { 1, 2 } }, gpu.stack({ row, square[1] }):totable())
    assert.same({ { 7, 1 }, { 8, 2 } }, gpu.stack({ row, square[1] }, -1):totable())
    assert.same({ 1, 2 }, gpu.stack({ gpu.array(1), gpu.array(2) }):totable())
  end)

  it("compute pending arrays straight into place", function()
    for _, join in ipairs { gpu.concat, gpu.stack } do
      local joined
      local counts = support.counts(function()
        joined = join({ square * 2, square * 3 }):eval()
      end)
      assert.same({ 1, 0 }, { counts.launches, counts.copies })
      assert.same({ 2, 4, 6, 8, 3, 6, 9, 12 }, joined:flatten():totable())
    end
  end)

  it("promote, counting empty arrays too", function()
    local joined = gpu.concat({ gpu.array({ 1 }), gpu.zeros(0), gpu.array({ true }) })
    assert.equal("float64", joined.dtype)
    assert.same({ 1, 1 }, joined:totable())
  end)

  it("give a new array, even of one part", function()
    gpu.concat({ square }):assign(0)
    assert.equal(1, square[{ 1, 1 }])
  end)

  it("refuse parts that do not agree", function()
    for _, case in ipairs({
      { {}, "empty" },
      { square, "table of arrays expected, got array" },
      { { square, "x" }, "array at [2] expected, got string" },
      { { square, square[1] }, "array 2 has shape {2} and the first has {2, 2}" },
      { { square, gpu.zeros({ 2, 1 }) }, "array 2 has shape {2, 1}" },
    }) do
      refuses(function()
        gpu.concat(case[1])
      end, "bad argument #1 to 'concat'", case[2])
      refuses(function()
        gpu.stack(case[1])
      end, "bad argument #1 to 'stack'", case[2])
    end
    refuses(function()
      gpu.concat({ square }, 3)
    end, "bad argument #2", "axis 3")
  end)
end)

describe("roll", function()
  it("wraps round, by any shift", function()
    local a = gpu.range(1, 4)
    assert.same({ 4, 1, 2, 3 }, a:roll(1):totable())
    assert.same({ 2, 3, 4, 1 }, a:roll(-9):totable())
    assert.same({ 1, 2, 3, 4 }, a:roll(math.mininteger):totable())
    assert.same({}, gpu.zeros(0):roll(1):totable())
    assert.same({ { 3, 4 }, { 1, 2 } }, square:roll(1):totable())
    assert.same({ { 2, 1 }, { 4, 3 } }, square:roll(1, 2):totable())
    refuses(function()
      a:roll(0.5)
    end, "integer expected, got 0.5")
  end)
end)

describe("pad", function()
  it("takes a width, a pair, or a pair for each axis", function()
    assert.same({ 4, 4 }, square:pad(1).shape)
    assert.same({ { 0, 0, 0 }, { 0, 1, 2 }, { 0, 3, 4 } }, square:pad({ 1, 0 }):totable())
    local padded = square:pad({ { 0, 1 }, { 1, 0 } }, "constant", 9)
    assert.same({ { 9, 1, 2 }, { 9, 3, 4 }, { 9, 9, 9 } }, padded:totable())
    assert.same({ false, true, false }, gpu.array({ true }):pad(1):totable())
    assert.same({ 0, 0 }, gpu.zeros(0):pad(1):totable())
  end)

  it("continues the array as NumPy's modes do, past its own length too", function()
    for mode, expected in pairs({
      edge = "1111111 123 33333333",
      wrap = "3123123 123 12312312",
      reflect = "2321232 123 21232123",
      symmetric = "1123321 123 32112332",
    }) do
      local padded = gpu.range(1, 3):pad({ 7, 8 }, mode):totable()
      assert.equal(expected:gsub(" ", ""), table.concat(padded))
      assert.same({ 5, 5, 5 }, gpu.array({ 5 }):pad(1, mode):totable())
    end
  end)

  it("fills corners", function()
    assert.same({ { 4, 3, 4 }, { 2, 1, 2 }, { 4, 3, 4 } }, square:pad({ 1, 0 }, "wrap"):totable())
  end)

  it("refuses bad widths and modes", function()
    for _, widths in ipairs({ -1, 0.5, { 1 }, { { 1, 1 } }, math.maxinteger }) do
      refuses(function()
        square:pad(widths)
      end, "bad argument #1 to 'pad'")
    end
    refuses(function()
      square:pad(1, "mirror")
    end, "unknown mode")
    refuses(function()
      gpu.zeros(0):pad(1, "edge")
    end, "axis 1 is empty")
  end)
end)

describe("a function written in Lua", function()
  it("gives the script's line from a tail call too", function()
    for _, call in ipairs({ "gpu.concat{}", "gpu.ones(2):roll(1, 2)", "gpu.time()" }) do
      local _, message = pcall(load("\nreturn " .. call, "=tail", "t", { gpu = gpu }))
      assert.matches("^tail:2: bad argument", message)
    end
  end)
end)
