-- Positions that stay on the device, several index arrays, and the edges of ranges and tables.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

describe("a position on the device", function()
  it("moves a captured loop along an array, with no wait", function()
    local source, cache = gpu.range(1, 8):reshape { 2, 4 }, gpu.zeros({ 2, 4 }, "int64")
    local position, total = gpu.array { 1 }, gpu.zeros({}, "int64")
    local graph = gpu.capture(function()
      cache:assignat(position, 10 * source:sliceat(position, 2, 2), { axis = 2 })
      total:assign(total + source[2]:take(position:squeeze()))
      position:assign(position + 2)
    end)
    assert.equal(0, support.counts(function() graph:run(2) end).syncs)
    assert.same({ { 10, 20, 30, 40 }, { 50, 60, 70, 80 } }, cache:totable())
    assert.equal(5 + 7, total:item())
  end)

  it("is an error by the next wait when it runs off the end", function()
    refuses(function() gpu.range(1, 3):sliceat(gpu.array { 3 }, 2):totable() end, "4")
    refuses(function() gpu.range(1, 3):sliceat(gpu.array { 1, 2 }, 2) end, "one position")
    refuses(function() gpu.ones { 2, 2 }:take { 1 } end, "name the axis")
  end)
end)

describe("several index arrays", function()
  local function grid()
    return gpu.range(1, 6):reshape { 2, 3 }
  end

  it("broadcast together, to read and to write", function()
    local a, rows, columns = grid(), gpu.array { { 2 }, { 1 } }, gpu.array { -1, 1 }
    assert.same({ { 6, 4 }, { 3, 1 } }, a[{ rows, columns }]:totable())
    a[{ rows, columns }] = { 0, 9 }
    assert.same({ { 9, 2, 0 }, { 9, 5, 0 } }, a:totable())
  end)

  it("are checked each against its own axis", function()
    local a, one = grid(), gpu.array { 1 }
    refuses(function() a[{ one, gpu.array { 4 } }]:totable() end, "4", "axis 2")
    refuses(function() return a[{ gpu.array { 1, 2 }, gpu.array { 1, 2, 3 } }] end, "broadcast")
    refuses(function() return a[{ gpu.array { true }, one }] end, "mask")
    refuses(function() return a[{ one, gpu.ones(1) }] end, "integers")
    refuses(function() return a[{ one, one, one }] end, "too many")
  end)
end)

describe("no positions", function()
  it("select nothing, whatever their dtype", function()
    local a, none = gpu.range(1, 6):reshape { 2, 3 }, gpu.array {}
    assert.same({ 0, 3 }, a[none].shape)
    assert.same({ 2, 0 }, a[{ {}, none }].shape)
    assert.same({ 0 }, a[{ none, none }].shape)
    assert.same({ 0, 3 }, a:gather(none).shape)
    a[none] = 0
    a[1]:scatter(none, none, "add")
    assert.equal(21, a:sum())
  end)
end)

describe("scatter", function()
  it("writes the good positions beside a bad one, in every mode, as the manual says", function()
    for _, mode in ipairs { false, "add", "max" } do
      local a = gpu.zeros(3, "int64")
      refuses(function()
        a:scatter({ 1, 4, 3 }, 7, mode or nil)
        gpu.sync()
      end, "4")
      assert.same({ 7, 0, 7 }, a:totable())
    end
  end)
end)

describe("a negative step with neither end", function()
  it("runs from the last position", function()
    local v = gpu.range(1, 5)
    assert.same({ 5, 4, 3, 2, 1 }, v[{ { nil, nil, -1 } }]:totable())
    assert.same({ 5, 3, 1 }, v:slice(nil, nil, -2):totable())
    assert.same({ 1, 3, 5 }, v[{ { nil, nil, 2 } }]:totable())
    assert.same({ 0 }, gpu.zeros(0)[{ { nil, nil, -1 } }].shape)
    v[{ { nil, nil, -1 } }] = v
    assert.same({ 5, 4, 3, 2, 1 }, v:totable())
  end)
end)

describe("gpu.range", function()
  it("includes an end that whole steps reach up to rounding, and never passes it", function()
    for _, step in ipairs { 0.1, -0.1, 0.07, 1e-9 / 3 } do
      for _, first in ipairs { 0, -1.3, 100.1 } do
        for count = 0, 40 do
          local last = tonumber(("%.16g"):format(first + count * step))
          local values = gpu.range(first, last, step)
          assert.equal(count + 1, #values)
          assert.is_true((values[-1] - last) * step <= 0)
        end
      end
    end
    assert.equal(0.6, gpu.range(0, 0.6, 0.1)[7])
    assert.equal(6, #gpu.range(1, 0.6 / 0.1))
  end)

  it("leaves out an end that they miss", function()
    assert.equal(6, #gpu.range(0, 0.6 - 1e-12, 0.1))
    assert.equal(5, #gpu.range(1, 5.999999999))
  end)
end)

describe("a table with __len and __index", function()
  local function proxy(items)
    return setmetatable({ own = true }, { __len = function() return #items end, __index = items })
  end

  it("gives its values, at any depth and wherever a table is taken", function()
    assert.same({ { 1, 2 }, { 3, 4 } }, gpu.array(proxy { proxy { 1, 2 }, { 3, 4 } }):totable())
    assert.same({ 0 }, gpu.array(proxy {}).shape)
    assert.same({ 5, 6 }, gpu.zeros(2):assign(proxy { 5, 6 }):totable())
    assert.same({ 3 }, gpu.range(1, 3):gather(proxy { 3 }):totable())
  end)

  it("is refused where it would pass for an empty list", function()
    local m = gpu.ones { 2, 2 }
    for _, call in ipairs {
      function() gpu.zeros(proxy { 2 }) end,
      function() return m[proxy { 1 }] end,
      function() m:sum { axis = proxy { 1 } } end,
      function() m:tile(proxy { 2 }) end,
    } do
      refuses(call, "plain")
    end
  end)

  it("gives its own items when __len is a magnitude", function()
    local vector = setmetatable({ 3, 4 }, { __len = function() return 5.0 end })
    assert.same({ 3, 4 }, gpu.array(vector):totable())
  end)

  it("is refused when its length is none, too large, or changes", function()
    local function claiming(length)
      return setmetatable({}, { __len = length, __index = function() return 1 end })
    end
    local asked = 0
    refuses(function() gpu.array(claiming(function() return -1 end)) end, "__len")
    refuses(function() gpu.array(claiming(function() return 1 << 60 end)) end, "2^56")
    refuses(function()
      gpu.array(claiming(function()
        asked = asked + 1
        return asked
      end))
    end, "ragged")
  end)
end)
