local gpu = require "gpulua"
local support = require "spec.support"

local TILE = 8192 -- the elements of a mask that one block takes

local function matrix()
  return gpu.range(1, 12):reshape { 3, 4 }
end

describe("reading through a mask", function()
  it("computes a pending array once, though its mask of rows is made from it", function()
    local function kernels_for(a)
      local before = gpu.stats()
      assert.same({ 1, 4 }, a[a:sum(2):gt(40)]:eval().shape)
      local after = gpu.stats()
      return after.compiles + after.cache_hits - before.compiles - before.cache_hits
    end
    local a = matrix():eval()
    kernels_for((a + 1):eval())
    assert.equal(0, kernels_for(a + 1))
  end)

  it("keeps elements in row-major order, from any view", function()
    local a = matrix()
    assert.same({ 9, 10, 11, 12 }, a[a:gt(8)]:totable())
    assert.same({ 9, 10, 7, 11, 8, 12 }, a.T[a.T:gt(6)]:totable())
    assert.same({ 4, 3, 2, 1 }, a:flip(2)[a:lt(5)]:totable())
  end)

  it("keeps the axes that the mask does not cover", function()
    local a = matrix()
    assert.same({ { 5, 6, 7, 8 } }, a[gpu.array { false, true, false }]:totable())
    local columns = gpu.array { true, false, false, true }
    assert.same({ { 1, 4 }, { 5, 8 }, { 9, 12 } }, a[{ {}, columns }]:totable())
    local corners = gpu.array { { true, false, false }, { false, false, true } }
    assert.same({ { 1, 2 }, { 11, 12 } }, a:reshape({ 2, 3, 2 })[corners]:totable())
  end)

  it("takes empty arrays, empty selections and masks with no axes", function()
    local a, empty = matrix(), gpu.zeros { 0, 3 }
    assert.same({ 0 }, a[a:gt(99)].shape)
    assert.same({ 0, 4 }, a[gpu.zeros(3, "bool")].shape)
    assert.same({ 0 }, empty[empty:gt(0)].shape)
    assert.same({ a:totable() }, a[gpu.array(true)]:totable())
    assert.same({ 0, 3, 4 }, a[gpu.array(false)].shape)
    assert.same({ 7 }, gpu.array(7)[gpu.array(true)]:totable())
  end)

  it("moves elements of every width", function()
    for _, dtype in ipairs { "int8", "bfloat16", "float32" } do
      local kept = gpu.array({ 1, -2, 3 }, dtype)[gpu.array { false, true, true }]
      assert.equal(dtype, kept.dtype)
      assert.same({ -2, 3 }, kept:totable())
    end
  end)

  it("agrees with a Lua loop around the edges of tiles, and compiles once", function()
    gpu.seed(1)
    local function check(size, threshold)
      local a = gpu.randint(1, 100, size)
      local values, positions = {}, {}
      for position, value in ipairs(a:totable()) do
        if value > threshold then
          table.insert(values, value)
          table.insert(positions, position)
        end
      end
      assert.same(values, a[a:gt(threshold)]:totable())
      assert.same(positions, gpu.findall(a:gt(threshold)):totable())
    end
    check(33, 50)
    local grown = support.counts(function()
      for _, size in ipairs { 1023, TILE - 1, TILE, TILE + 1, 9 * TILE + 5 } do
        check(size, 50)
      end
      check(2 * TILE, 0)
      check(3 * TILE, 99)
    end)
    assert.equal(0, grown.compiles + grown.cache_hits)
  end)

  it("computes the mask without storing it, and waits once", function()
    local a = gpu.range(1, 3 * TILE):eval()
    local grown = support.counts(function()
      assert.equal(TILE, #a[a:gt(2 * TILE)])
    end)
    assert.equal(3, grown.launches)
    assert.equal(1, grown.syncs)
    assert.equal(0, grown.downloaded_bytes)
  end)

  it("gives a read-only copy", function()
    local a = matrix()
    local kept = a[a:gt(10)]
    a:assign(0)
    assert.same({ 11, 12 }, kept:totable())
    support.refuses(function()
      kept[1] = 5
    end, "read-only", "copy")
  end)

  it("refuses a mask of the wrong length", function()
    local a = gpu.ones(3)
    support.refuses(function()
      return a[gpu.array { true, false }]
    end, "mask of shape {2}", "{3}")
    support.refuses(function()
      a[gpu.ones(4, "bool")] = 0
    end, "mask of shape {4}", "{3}")
    assert.same({ 1, 1, 1 }, a:totable())
  end)
end)

describe("writing through a mask", function()
  it("writes a number without waiting", function()
    local a = matrix():eval()
    local grown = support.counts(function()
      a[a:gt(3)] = 0
    end)
    assert.equal(0, grown.syncs)
    assert.same({ { 1, 2, 3, 0 }, { 0, 0, 0, 0 }, { 0, 0, 0, 0 } }, a:totable())
  end)

  it("writes one value for each kept element", function()
    local a = matrix()
    a[a:gt(9)] = { -1, -2, -3 }
    a[a:lt(0)] = a[a:lt(0)] * 10
    assert.same({ 9, -10, -20, -30 }, a[3]:totable())
  end)

  it("broadcasts over the axes that the mask does not cover", function()
    local a = matrix()
    a[gpu.array { true, false, true }] = gpu.array({ 4, 3, 2, 1 }, "int8")
    a[{ {}, gpu.array { false, true, false, false } }] = { { -1 }, { -2 }, { -3 } }
    assert.same({ { 4, -1, 2, 1 }, { 5, -2, 7, 8 }, { 4, -3, 2, 1 } }, a:totable())
  end)

  it("leaves the other elements exact, whatever the source's dtype", function()
    local a = gpu.array { math.maxinteger, 0 }
    a[gpu.array { false, true }] = 2.0
    a[gpu.array { false, true }] = gpu.array(3, "uint64")
    assert.same({ math.maxinteger, 3 }, a:totable())
  end)

  it("reads a mask or a source that overlaps the target first", function()
    local flags = gpu.array { true, true, false, false }
    flags:flip(1)[flags] = true
    assert.same({ true, true, true, true }, flags:totable())
    local a = gpu.range(1, 4)
    a[a:gt(1)] = a:slice(1, 3)
    assert.same({ 1, 1, 2, 3 }, a:totable())
  end)

  it("refuses what does not fit, and changes nothing", function()
    local a = gpu.range(1, 4)
    support.refuses(function()
      a[a:gt(1)] = { 1, 2 }
    end, "{2}", "{3}")
    support.refuses(function()
      a[a:gt(1)] = 2.5
    end, "2.5")
    support.refuses(function()
      a[a:gt(1)] = gpu.ones(3)
    end, "astype")
    assert.same({ 1, 2, 3, 4 }, a:totable())
  end)

  it("can be captured, unless it needs a count", function()
    local a = gpu.array { -1, 2, -3 }
    local graph = gpu.capture(function()
      a[a:lt(0)] = 0
    end)
    a[2] = -5
    a[3] = 6
    graph:run()
    assert.same({ 0, 0, 6 }, a:totable())
    support.refuses(function()
      gpu.capture(function()
        return a[a:lt(0)]
      end)
    end, "mask", "capture")
  end)

  it("needs no count to write one value that is on the device", function()
    local a = gpu.array { { -1, 2 }, { 5, -3 } }
    local graph = gpu.capture(function()
      a[a:lt(0)] = a:max { keepdims = true }
      a[gpu.array { false, true }] = a[{ { 1, 1 } }] + 1
    end)
    graph:run()
    assert.same({ { 5, 2 }, { 6, 3 } }, a:totable())
    a[1][a[1]:lt(3)] = a:min { keepdims = true }
    assert.same({ 5, 2 }, a[1]:totable())
    a[2][a[2]:gt(3)] = gpu.array { { { 9 } } }
    assert.same({ 9, 3 }, a[2]:totable())
  end)
end)

describe("findall", function()
  it("gives a vector for a vector, else a row for each element", function()
    local found = gpu.findall(gpu.array { false, true, true })
    assert.equal("int64", found.dtype)
    assert.same({ 2, 3 }, found:totable())
    local mask = (matrix() % 5):eq(0):eval()
    assert.same({ { 2, 1 }, { 3, 2 } }, gpu.findall(mask):totable())
    assert.same({ { 1, 2 }, { 2, 3 } }, gpu.findall(mask.T):totable())
    assert.same({ { 1, 3, 1 }, { 2, 2, 2 } }, gpu.findall(mask:reshape { 2, 3, 2 }):totable())
    assert.same({ 0, 2 }, gpu.findall(gpu.zeros({ 2, 2 }, "bool")).shape)
    assert.same({ 1, 0 }, gpu.findall(gpu.array(true)).shape)
  end)

  it("finds the numbers that are not zero", function()
    assert.same({ 2, 4 }, gpu.findall(gpu.array { 0.0, 0.5, -0.0, 0 / 0 }):totable())
  end)

  it("is right past 2^31 elements #heavy", function()
    if not support.on_gpu() then return pending "too large for the CPU device" end
    local size = (1 << 31) + 10
    local a <close> = gpu.zeros(size, "uint8")
    a:scatter({ 3, size - 1, size }, { 7, 8, 9 })
    local found = gpu.findall(a)
    assert.same({ 3, size - 1, size }, found:totable())
    assert.same({ 7, 8, 9 }, a:gather(found):totable())
    assert.same({ 7, 8, 9 }, a[a:gt(0)]:totable())
    local kept <close> = a[a:ne(8)]
    assert.same({ size - 1, 9 }, { #kept, kept[-1] })
    assert.same({ size - 3, 3 }, a:histogram(2, 0, 10):totable())
  end)
end)
