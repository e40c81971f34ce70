local gpu = require "gpulua"
local support = require "spec.support"

local NAN, NEGATIVE_NAN = string.unpack("<dd", "\0\0\0\0\0\0\xf8\x7f\0\0\0\0\0\0\xf8\xff")

local function integers(count, low, high)
  math.randomseed(count)
  local values = {}
  for i = 1, count do
    values[i] = math.random(low, high)
  end
  return values
end

-- Calls visit(first, step) for each line of a row-major shape along an axis.
local function each_line(shape, axis, visit)
  local outer, inner = 1, 1
  for other, length in ipairs(shape) do
    if other < axis then outer = outer * length end
    if other > axis then inner = inner * length end
  end
  for block = 0, outer - 1 do
    for column = 1, inner do
      visit(block * shape[axis] * inner + column, inner)
    end
  end
end

local function has_large_gpu()
  return support.on_gpu() and gpu.device().memory >= 2 ^ 34
end

local function size_of(shape)
  local size = 1
  for _, length in ipairs(shape) do
    size = size * length
  end
  return size
end

-- Names the first difference, where luassert would print both tables.
local function assert_elements(expected, array)
  local actual = array:flatten():totable()
  assert.equal(#expected, #actual)
  for i, value in ipairs(expected) do
    if value ~= actual[i] then
      local shape = table.concat(array.shape, " x ")
      assert.equal(value, actual[i], ("element %d of %s %s"):format(i, shape, array.dtype))
    end
  end
end

describe("cumsum and cumprod", function()
  local function check_sums(dtype, shape, axis)
    local values, sums = integers(size_of(shape), -3, 3), {}
    each_line(shape, axis, function(first, step)
      local total = 0
      for i = first, first + (shape[axis] - 1) * step, step do
        total = total + values[i]
        sums[i] = total
      end
    end)
    assert_elements(sums, gpu.array(values, dtype):reshape(shape):cumsum(axis))
  end

  it("run along the last axis unless told", function()
    local a = gpu.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "float32")
    assert.same({ { 1, 3, 6 }, { 4, 9, 15 } }, a:cumsum():totable())
    assert.same({ { 1, 2, 3 }, { 5, 7, 9 } }, a:cumsum(1):totable())
    assert.same({ { 1, 2, 6 }, { 4, 20, 120 } }, a:cumprod(-1):totable())
    assert.same({ { 1, 2, 3 }, { 4, 10, 18 } }, a:cumprod(-2):totable())
  end)

  it("restart at each row, however rows and tiles fall", function()
    for _, dtype in ipairs { "float32", "int8" } do
      for _, shape in ipairs {
        { 9000, 1 },
        { 6000, 3 },
        { 600, 32 },
        { 500, 33 },
        { 17, 1023 },
        { 3, 8192 },
        { 3, 8193 },
        { 2, 16384 },
        { 3, 20001 },
      } do
        check_sums(dtype, shape, 2)
      end
    end
  end)

  it("carry totals across many tiles", function()
    check_sums("float32", { 300001 }, 1)
    check_sums("int8", { 3, 140001 }, 2)
  end)

  it("run down columns", function()
    for _, shape in ipairs { { 1, 64, 5 }, { 2, 65, 300 }, { 2, 4200, 3 } } do
      check_sums("float32", shape, 2)
    end
    check_sums("int8", { 130, 7 }, 1)
  end)

  it("widen integers as NumPy does, and wrap at 64 bits", function()
    local counts = gpu.array({ true, false, true }):cumsum()
    assert.same({ "int64", { 1, 1, 2 } }, { counts.dtype, counts:totable() })
    local sums = gpu.array({ 200, 200 }, "uint8"):cumsum()
    assert.same({ "uint64", { 200, 400 } }, { sums.dtype, sums:totable() })
    assert.same({ -3, -3 << 62, 1 << 63 }, gpu.array({ -3, 1 << 62, 2 }):cumprod():totable())
  end)

  it("accumulate halves in float", function()
    local sums = gpu.ones(10000, "float16"):cumsum()
    assert.same({ "float16", 10000 }, { sums.dtype, sums[-1] })
  end)

  it("keep NaN, infinity and -0 within their row", function()
    local rows = { { 1, NAN, 1 }, { math.huge, 1, 1 }, { -0.0, 1, 1 } }
    local sums = gpu.array(rows, "float32"):cumsum()
    support.near({ { 1, NAN, NAN }, { math.huge, math.huge, math.huge }, { 0, 1, 2 } }, sums)
    assert.equal(-math.huge, 1 / sums[{ 3, 1 }])
  end)

  it("keep a product at zero past groups that overflow, up to an infinite element", function()
    for _, dtype in ipairs { "float32", "float64" } do
      local factors = gpu.range(0, 29999, dtype)
      factors[9000] = 0
      assert.is_false(factors:cumprod():any())
      factors[20000] = -math.huge
      local products = factors:cumprod()
      assert.is_false(products:slice(1, 19999):any())
      assert.is_true(products:slice(20000):isnan():all())
      factors:assign(1)[100] = -math.huge
      products = factors:cumprod()
      assert.same({ 1, -math.huge, -math.huge }, { products[99], products[100], products[-1] })
    end
  end)

  it("stay accurate over millions of floats, with the same bits each time #heavy", function()
    local count = 9000000 -- three levels of the look-back tree
    local tenths = gpu.full(count, 0.1)
    local sums = tenths:cumsum()
    for _, position in ipairs { 1000, 262145, 8388608, 8388609, count } do
      support.near(position * tenths[1], sums[position], 2e-6)
    end
    assert.is_true(sums:tobytes() == tenths:cumsum():tobytes())
  end)

  it("take views and fuse expressions", function()
    local a = gpu.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "float32")
    assert.same({ { 4, 5 }, { 5, 7 }, { 6, 9 } }, a.T:flip(2):cumsum():totable())
    local sums
    local counts = support.counts(function()
      sums = (a * 2 + 1):cumsum()
    end)
    assert.equal(1, counts.launches)
    assert.same({ { 3, 8, 15 }, { 9, 20, 33 } }, sums:totable())
  end)

  it("reach past 2^31 elements #heavy", function()
    if not has_large_gpu() then pending "needs a GPU with 16 GiB" end
    local marks <close> = gpu.zeros(2 ^ 31 + 10, "float16")
    marks[1], marks[-2] = 1, 2
    local sums <close> = marks:cumsum()
    assert.same({ 1, 3, 3 }, sums:slice(-3):totable())
  end)
end)

describe("sort and argsort", function()
  local function precedes(values, i, j)
    local a, b = values[i], values[j]
    if a == b or (a ~= a and b ~= b) then return i < j end
    return a < b or b ~= b
  end

  -- Compares bytes, so that the order of zeros and of NaNs counts too.
  local function check_order(array, axis)
    local shape, values, bytes = array.shape, array:flatten():totable(), array:tobytes()
    local width, positions, sorted = #bytes // #values, {}, {}
    each_line(shape, axis, function(first, step)
      local line = {}
      for k = 1, shape[axis] do
        line[k] = first + (k - 1) * step
      end
      table.sort(line, function(i, j)
        return precedes(values, i, j)
      end)
      for k, i in ipairs(line) do
        positions[first + (k - 1) * step] = (i - first) // step + 1
        sorted[first + (k - 1) * step] = bytes:sub((i - 1) * width + 1, i * width)
      end
    end)
    assert_elements(positions, array:argsort(axis))
    local name = table.concat(shape, " x ") .. " " .. array.dtype
    assert.is_true(table.concat(sorted) == array:sort(axis):tobytes(), name)
  end

  local SPECIALS = { NAN, NEGATIVE_NAN, 0.0, -0.0, math.huge, -math.huge }

  local function floats(dtype, shape)
    local values = integers(size_of(shape), -40, 40)
    for i, value in ipairs(values) do
      values[i] = SPECIALS[value] or value / 4
    end
    return gpu.array(values, dtype):reshape(shape)
  end

  local function random_bits(dtype, count)
    local words = integers(count, math.mininteger, math.maxinteger)
    for i, word in ipairs(words) do
      words[i] = string.pack("j", word)
    end
    return gpu.frombytes(table.concat(words), dtype):slice(1, count)
  end

  it("put NaN last", function()
    local a = gpu.array({ 2, NAN, -1, 9 }, "float32")
    support.near({ -1, 2, 9, NAN }, a:sort())
    assert.same({ "int64", { 3, 1, 4, 2 } }, { a:argsort().dtype, a:argsort():totable() })
  end)

  it("are stable in rows of any length, among zeros and NaNs too", function()
    for _, shape in ipairs {
      { 300, 1 },
      { 300, 3 },
      { 130, 16 },
      { 70, 33 },
      { 3, 1024 },
      { 2, 2048 },
      { 2, 2049 },
      { 2, 4096 },
      { 3, 11000 },
    } do
      check_order(floats("float32", shape), 2)
    end
  end)

  -- The CPU device sorts short rows sixteen at a time, with a network that depends on the length.
  it("order many short rows", function()
    for length = 2, 35 do
      check_order(random_bits("int32", 19 * length):reshape { 19, length }, 2)
    end
    for _, dtype in ipairs { "float16", "float32", "float64" } do
      check_order(floats(dtype, { 21, 37 }), 2)
    end
    for _, dtype in ipairs { "int8", "int64", "float32", "float64" } do
      check_order(random_bits(dtype, 9 * 129):reshape { 9, 129 }, 2)
    end
  end)

  it("work along any axis and on views, and give contiguous results", function()
    local a = floats("float32", { 5, 11, 4 })
    for axis = 1, 3 do
      check_order(a, axis)
      assert.is_true(a:sort(axis).contiguous)
    end
    check_order(a.T:flip(1), 3)
    assert.same({ -3, -2, -1 }, (-gpu.array({ 1, 3, 2 }, "float32")):sort():totable())
  end)

  -- From 2^15 elements a row goes to CUB, on a GPU and in a build that has it.
  local LONG = support.on_gpu() and 33000 or 4200

  it("order long rows of floats", function()
    check_order(floats("float32", { 2, 2 * LONG + 1 }), 2)
    check_order(gpu.array(integers(LONG, -9999, 9999), "float32"), 1)
    check_order(floats("float64", { LONG }), 1)
    check_order(floats("float16", { LONG }), 1)
  end)

  for _, dtype in ipairs { "int8", "uint16", "int32", "uint32", "int64", "bfloat16", "float32" } do
    it("order every bit pattern of " .. dtype, function()
      check_order(random_bits(dtype, LONG), 1)
      check_order(random_bits(dtype, 2500), 1)
    end)
  end

  it("order booleans, and uint64 past the sign bit", function()
    assert.same({ false, true, true }, gpu.array({ true, false, true }):sort():totable())
    assert.same({ 0, 5, 1 << 63, -1 }, gpu.array({ -1, 5, 1 << 63, 0 }, "uint64"):sort():totable())
  end)

  it("reach past 2^31 elements #heavy", function()
    if not has_large_gpu() then pending "needs a GPU with 16 GiB" end
    local marks <close> = gpu.zeros(2 ^ 31 + 10, "int8")
    marks[1], marks[-1] = 1, -1
    local sorted <close> = marks:sort()
    assert.same({ -1, 0, 0, 1 }, { sorted[1], sorted[2], sorted[-2], sorted[-1] })
  end)
end)

describe("every ordered operation", function()
  local METHODS = { "cumsum", "cumprod", "sort", "argsort" }

  it("keeps the shape of an empty array", function()
    for _, method in ipairs(METHODS) do
      local a = gpu.zeros { 2, 0 }
      assert.same({ { 2, 0 }, { 2, 0 } }, { a[method](a).shape, a[method](a, 1).shape })
    end
  end)

  it("takes an array with no axes as NumPy does", function()
    local a = gpu.array(5, "float32")
    assert.same({ { 5 }, { 1 } }, { a:cumsum():totable(), a:argsort():totable() })
    support.refuses(function()
      a:sort()
    end, "no axes", "flatten")
  end)

  it("refuses a bad axis", function()
    local a = gpu.zeros { 2, 3 }
    for _, method in ipairs(METHODS) do
      for _, axis in ipairs { 0, 3, -3, 1.5, "1", {} } do
        support.refuses(function()
          a[method](a, axis)
        end, "bad argument")
      end
      support.refuses(function()
        a[method](a, 1, 2)
      end, "only the axis")
    end
  end)

  it("compiles nothing for a new size", function()
    local function run(count)
      local a = gpu.ones(count):eval()
      for _, method in ipairs(METHODS) do
        a[method](a)
      end
    end
    run(5000)
    local counts = support.counts(function()
      for _, count in ipairs { 8, 1000, 2052, 30000 } do
        run(count)
      end
    end)
    assert.equal(0, counts.compiles + counts.cache_hits)
  end)

  it("reads its input afresh at each run of a graph", function()
    local count = 40000
    local input, sums, sorted = gpu.zeros(count), gpu.zeros(count), gpu.zeros(count)
    local graph = gpu.capture(function()
      sums:assign(input:cumsum())
      sorted:assign(input:sort())
    end)
    for fill = 1, 2 do
      input:assign(fill)
      input[fill] = 7
      graph:run()
      assert.same({ (count - 1) * fill + 7, fill, 7 }, { sums[-1], sorted[1], sorted[-1] })
    end
  end)
end)
