local gpu = require("gpulua")
local support = require("spec.support")

local INNER = { { 2, -2 }, { 2, -2 } }

local function numbered(rows, columns)
  return gpu.range(1, rows * columns, 1, "float32"):reshape({ rows, columns })
end

describe("a write to an array that an expression has yet to read", function()
  it("launches nothing for the expression, and copies once", function()
    local x = gpu.ones(1000)
    local doubled, tripled = x * 2, x * 3
    local grown = support.counts(function()
      x:slice(1, 10):assign(7)
      x:slice(11, 20):assign(8)
    end)
    assert.same({ 0, 1 }, { grown.launches, grown.copies })
    assert.same({ 2000, 3000, 1130 }, { doubled:sum(), tripled:sum(), x:sum() })
  end)

  it("copies only what is read, below the offset of a flipped view too", function()
    local x = gpu.range(1, 1e5, 1, "float32")
    local before = support.live_bytes()
    local reversed = x:slice(50003, 50001, -1) + 0
    x:slice(50000, 50010):assign(0)
    assert.is_true(gpu.stats().live_bytes - before <= 512)
    assert.same({ 50003, 50002, 50001 }, reversed:totable())
  end)

  it("copies nothing when it covers the whole array", function()
    local x = gpu.ones(1000)
    local before = x + 0
    local grown = support.counts(function()
      x:assign(x * 0.5 + 1)
    end)
    assert.same({ 1, 0 }, { grown.launches, grown.copies })
    assert.same({ 1000, 1500 }, { before:sum(), x:sum() })
  end)

  for name, index in pairs({
    ["the interior"] = INNER,
    ["a flipped interior"] = { { -3, 2, -1 }, { -2, 5, -1 } },
    ["whole rows"] = { { 4, -1 }, {} },
  }) do
    it("copies only the rim when it covers " .. name, function()
      local grid, expected = numbered(150, 130), numbered(150, 130)
      local old = grid + 0
      expected[index] = (expected[index] * -1):eval()
      local grown = support.counts(function()
        grid[index] = grid[index] * -1
      end)
      assert.same({ support.is_wide() and 1 or 2, 0 }, { grown.launches, grown.copies })
      assert.equal(expected:tobytes(), grid:tobytes())
      assert.equal(numbered(150, 130):tobytes(), old:tobytes())
    end)
  end

  it("takes one launch of one kernel on a GPU, with or without a reader", function()
    local result = support.script([[
      local inner, grid = { { 2, -2 }, { 2, -2 } }, gpu.ones { 150, 130 }
      local other = gpu.full({ 150, 130 }, 3)
      grid[inner] = other[inner] + 1
      local reader, old = grid * 2, gpu.stats()
      grid[inner] = other[inner] + 2
      local new = gpu.stats()
      assert(new.launches == old.launches + 1 and new.copies == old.copies)
      assert(new.compiles + new.cache_hits == old.compiles + old.cache_hits)
      assert(grid:sum() == 150 * 130 + 148 * 128 * 4)
      assert(reader:sum() == 2 * (150 * 130 + 148 * 128 * 3))]], { GPULUA_CPU_SHAPE = "gpu" })
    assert.equal(0, result.code, result.err)
  end)

  it("takes one launch on a GPU for a stencil that reads what it replaces", function()
    local result = support.script([[
      for _, case in ipairs { { { 150, 130 }, "float32" }, { { 41, 40, 43 }, "int16" } } do
        local grid, inner, before = gpu.randint(0, 99, case[1]):astype(case[2]):eval(), {}, {}
        for axis = 1, grid.ndim do
          inner[axis], before[axis] = { 2, -2 }, { 1, -3 }
        end
        local expected = grid:copy()
        expected[inner] = (grid[before] + grid[inner]):eval()
        local old = gpu.stats()
        grid[inner] = grid[before] + grid[inner]
        local new = gpu.stats()
        assert(new.launches == old.launches + 1 and new.copies == old.copies)
        assert(grid:tobytes() == expected:tobytes())
      end]], { GPULUA_CPU_SHAPE = "gpu" })
    assert.equal(0, result.code, result.err)
  end)

  it("needs no copy between two columns", function()
    local grid = numbered(4, 3)
    local grown = support.counts(function()
      grid[{ {}, 1 }] = grid[{ {}, 3 }]
    end)
    assert.same({ 1, 0 }, { grown.launches, grown.copies })
    assert.same({ 3, 6, 9, 12 }, grid[{ {}, 1 }]:totable())
  end)

  it("costs a graph no copy for temporaries that nothing reads", function()
    local x = gpu.zeros(8)
    local graph = gpu.capture(function()
      x:assign(x * 0.5 + 1)
    end)
    local grown = support.counts(function()
      graph:run(2)
    end)
    assert.same({ 2, 0 }, { grown.launches, grown.copies })
    assert.equal(1.5, x[8])
  end)

  it("keeps the copy in a graph that reads it", function()
    local x, previous = gpu.ones(8), gpu.zeros(8)
    local graph = gpu.capture(function()
      local old = x * 10
      x:assign(x + 1)
      previous:assign(old)
    end)
    graph:run(3)
    assert.same({ 4, 30 }, { x[1], previous[1] })
  end)
end)

describe("an expression", function()
  it("is never stored for a softmax", function()
    local x = numbered(64, 256) * 1e-3
    x:eval()
    local rows = { axis = 2, keepdims = true }
    local before = support.live_bytes()
    local exponentials, result
    local grown = support.counts(function()
      exponentials = (x - x:max(rows)):exp()
      result = (exponentials / exponentials:sum(rows)):eval()
    end)
    assert.equal(1, grown.launches)
    assert.is_true(gpu.stats().live_bytes - before < 1.1 * x.nbytes)
    support.near(64, result:sum(), 1e-5)
  end)

  it("takes any number of inputs and operations", function()
    local total = gpu.zeros(3, "int32")
    for i = 1, 60 do
      total = total + gpu.full(3, i, "int32") * 2 - i
    end
    assert.same({ 1830, 1830, 1830 }, total:totable())
  end)

  it("holds few of the steps that a loop adds to it", function()
    local before, most = support.live_bytes(), 0
    local step = gpu.ones(4096)
    local total = gpu.zeros(4096)
    for _ = 1, 30 do
      step = (step + 1):eval()
      total = total + step
      most = math.max(most, support.live_bytes() - before)
    end
    assert.is_true(most <= 6 * step.nbytes)
    assert.equal(495, total[1])
  end)
end)

describe("two arrays over one module's variable", function()
  it("overlap in an assignment as views of one array do", function()
    local module = gpu.module("__device__ long long values[6] = {1, 2, 3, 4, 5, 6};")
    local one, other = module:global("values"), module:global("values")
    one:assign(other:flip(1))
    assert.same({ 6, 5, 4, 3, 2, 1 }, one:totable())
    one:slice(2):assign(other:slice(1, -2))
    assert.same({ 6, 6, 5, 4, 3, 2 }, other:totable())
  end)
end)

describe("assigning to part of a large array", function()
  it("copies nothing for the chains that read other parts", function()
    local m = gpu.ones { 512, 1024 }
    local first_row = m[1] * 3
    local counts = support.counts(function()
      for i = 2, 20 do
        m[i] = m[i - 1] + m[-1]
      end
    end)
    assert.equal(0, counts.copies)
    m[1] = 7
    assert.same({ 20, 3 }, { m[{ 20, 5 }], first_row[5] })
  end)
end)
