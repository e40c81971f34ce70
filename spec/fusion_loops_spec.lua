local gpu = require "gpulua"
local support = require "spec.support"

local function new_kernels(counts)
  return counts.compiles + counts.cache_hits
end

describe("a loop with no eval #heavy", function()
  it("takes Runge-Kutta steps on three arrays in few launches and kernels", function()
    local function slope(x, y, z)
      return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z
    end
    local function advance(x, y, z)
      local h = 0.001
      for _ = 1, 40 do
        local ax, ay, az = slope(x, y, z)
        local bx, by, bz = slope(x + h / 2 * ax, y + h / 2 * ay, z + h / 2 * az)
        local cx, cy, cz = slope(x + h / 2 * bx, y + h / 2 * by, z + h / 2 * bz)
        local dx, dy, dz = slope(x + h * cx, y + h * cy, z + h * cz)
        x = x + h / 6 * (ax + 2 * bx + 2 * cx + dx)
        y = y + h / 6 * (ay + 2 * by + 2 * cy + dy)
        z = z + h / 6 * (az + 2 * bz + 2 * cz + dz)
      end
      return gpu.eval(x, y, z)
    end
    local x, y, z = gpu.full(8, 1), gpu.full(8, 2), gpu.full(8, 3)
    local counts = support.counts(function()
      x, y, z = advance(x, y, z)
    end)
    assert.is_true(counts.launches <= 40, counts.launches .. " launches")
    assert.is_true(new_kernels(counts) <= 4, new_kernels(counts) .. " kernels")
    support.near({ advance(1, 2, 3) }, { x[1], y[1], z[1] }, 1e-4)
  end)

  it("takes time steps of two coupled stencils in a launch each", function()
    local u, v = gpu.zeros(64, "int32"), gpu.zeros(64, "int32")
    u[1] = 1
    local counts = support.counts(function()
      for _ = 1, 20 do
        u, v = u:roll(1) + v:roll(-1), v:roll(1) + u:roll(-1)
      end
      gpu.eval(u, v)
    end)
    assert.is_true(counts.launches <= 21, counts.launches .. " launches")
    assert.is_true(new_kernels(counts) <= 4, new_kernels(counts) .. " kernels")
    assert.equal(1 << 20, u:sum() + v:sum())
  end)

  it("settles on a few kernels when it keeps running totals of its state", function()
    local function run(v, u, count, last, rate, current)
      for turn = 1, 300 do
        v = v + 0.1 * (v * v + current - u)
        u = u + 0.1 * rate * (rate * v - u)
        local fired = gpu.gt(v, 3)
        v, u = gpu.where(fired, 0, v), u + gpu.where(fired, 1, 0)
        count, last = count + gpu.where(fired, 1, 0), gpu.where(fired, turn, last)
      end
      return count, last
    end
    local arrays, count, last = {}, nil, nil
    for i, value in ipairs { 0, 0, 0, 0, 0.25, 2 } do
      arrays[i] = gpu.full(8, value, "float64")
    end
    local counts = support.counts(function()
      count, last = run(table.unpack(arrays))
    end)
    assert.is_true(counts.launches <= 200, counts.launches .. " launches")
    assert.is_true(new_kernels(counts) <= 6, new_kernels(counts) .. " kernels")
    assert.same({ run(0, 0, 0, 0, 0.25, 2) }, { count[1], last[1] })
  end)

  it("stops compiling for a chain of lists that never repeats", function()
    math.randomseed(1)
    local data, total, expected = {}, gpu.list { gpu.zeros(8, "int64") }, 0
    for i = 1, 20 do
      data[i] = gpu.list { gpu.full(8, i, "int64") }
    end
    local kernels = new_kernels(support.counts(function()
      for _ = 1, 1000 do
        local i = math.random(20)
        total, expected = total * 3 + data[i], expected * 3 + i
      end
    end))
    assert.is_true(kernels <= 24, kernels .. " kernels")
    assert.equal(expected, total[1][1])
  end)

  it("keeps few operations that are slow to compile in one kernel", function()
    local x, expected = gpu.ones(8, "float64"), 1
    for _ = 1, 36 do
      x, expected = x:sin(), math.sin(expected)
    end
    assert.matches("slow to compile", gpu.explain(x))
    assert.equal(3, support.counts(function()
      x:eval()
    end).launches)
    support.near(expected, x[1], 1e-12)
  end)

  it("stops compiling even if its chain never repeats", function()
    math.randomseed(1)
    local data, average, expected = {}, gpu.zeros(8), 0
    for i = 1, 20 do
      data[i] = gpu.full(8, i)
    end
    local function turns(count)
      return new_kernels(support.counts(function()
        for _ = 1, count do
          local i = math.random(20)
          average, expected = average * 0.9 + data[i] * 0.1, expected * 0.9 + i * 0.1
        end
      end))
    end
    local early, late = turns(1000), turns(3000)
    assert.is_true(early <= 12 and late <= 1, ("%d kernels, then %d"):format(early, late))
    support.near(expected, average[1], 1e-4)
  end)

  it("stops compiling when it mixes the arrays of a table at random", function()
    math.randomseed(1)
    local arrays, expected = {}, {}
    for i = 1, 30 do
      arrays[i], expected[i] = gpu.full(8, i, "int64"), i
    end
    local kernels = new_kernels(support.counts(function()
      for _ = 1, 1000 do
        local i, j = math.random(30), math.random(30)
        arrays[i], expected[i] = (arrays[i] + arrays[j]) * 3, (expected[i] + expected[j]) * 3
      end
    end))
    assert.is_true(kernels <= 50, kernels .. " kernels")
    assert.equal(expected[1], arrays[1][1])
  end)
end)

describe("a loop over columns", function()
  it("updates each in one launch, with no copy of the matrix", function()
    local m = gpu.ones { 300, 200 }
    local before = support.live_bytes()
    collectgarbage "stop"
    local counts = support.counts(function()
      for j = 1, 100 do
        m[{ {}, j }] = m[{ {}, j }] * j
      end
    end)
    local grown = gpu.stats().live_bytes - before
    collectgarbage "restart"
    assert.same({ 100, 0 }, { counts.launches, counts.copies })
    assert.is_true(grown <= m.nbytes, grown .. " bytes")
    assert.same({ 100, 1 }, { m[{ 300, 100 }], m[{ 1, 101 }] })
  end)

  it("holds about the matrix again for results that it keeps", function()
    local x, doubled = gpu.ones { 64, 600 }, {}
    local before = support.live_bytes()
    for i = 1, 600 do
      doubled[i] = x[{ {}, i }] * 2
      x[{ {}, i }] = 0
    end
    assert.is_true(support.live_bytes() - before <= 1.25 * x.nbytes)
    assert.same({ 2, 2, 0 }, { doubled[1][1], doubled[600][64], x:sum() })
  end)
end)

describe("program order holds", function()
  it("for a reduction, which a write runs rather than copy its operand", function()
    local m = gpu.ones { 40, 50 }
    local sums = m:sum { axis = 2 }
    local counts = support.counts(function()
      m[1] = 0
    end)
    assert.same({ 1, 0 }, { counts.launches, counts.copies })
    assert.same({ 50, 0 }, { sums[1], m[{ 1, 1 }] })
  end)

  it("for rolls assigned to their own array", function()
    local u = gpu.array { 1, 2, 4, 8 }
    assert.same({ 10, 5, 10, 5 }, u:assign(u:roll(1, 1) + u:roll(-1, 1)):totable())
  end)
end)

describe("memory", function()
  it("is not held for every turn by a moving average of a list", function()
    local weights = gpu.list { gpu.zeros(1e5) }
    local average, before, most = gpu.zeroslike(weights), support.live_bytes(), 0
    for _ = 1, 12 do
      weights:assign(weights + 1)
      average = average + weights
      most = math.max(most, support.live_bytes() - before)
    end
    assert.is_true(most <= 4.5 * weights[1].nbytes, most .. " bytes")
    assert.equal(78, average[1][1])
  end)

  local function total_in_bounded_memory(m, change)
    local total = gpu.zeroslike(m)
    local before, most = support.live_bytes(), 0
    for turn = 1, 20 do
      total = total + m
      change(m, turn)
      most = math.max(most, support.live_bytes() - before)
    end
    assert.is_true(most <= 3 * m.nbytes, most .. " bytes")
    return total
  end

  it("is not held for every turn by a total of an array that is then written", function()
    local total = total_in_bounded_memory(gpu.ones { 512, 512 }, function(m, turn)
      m[turn] = 2
    end)
    assert.same({ 39, 20 }, { total[{ 1, 1 }], total[{ 20, 1 }] })
  end)

  it("is not held for every turn by a total of an array that is then filled", function()
    local total = total_in_bounded_memory(gpu.zeros { 512, 512 }, function(m, turn)
      m:assign(turn)
    end)
    assert.equal(190, total[{ 1, 1 }])
  end)

  it("is not held by small results of large dropped arrays", function()
    local before, kept = support.live_bytes(), {}
    for i = 1, 20 do
      kept[i] = gpu.full(1e6, i):slice(1, 50) * 2
    end
    gpu.trim()
    assert.is_true(gpu.stats().live_bytes - before <= 20 * 256)
    assert.equal(40, kept[20][50])
  end)

  it("is not needed beyond the operands' to update or to reduce them #fault", function()
    local source = [[
      local x, y = gpu.ones(7 << 20), gpu.full(7 << 20, 3)
      x:assign(x + y + 1)
      print(x[1], ((x - y) ^ 2):sum())]]
    local run = support.script(source, { GPULUA_MEMORY_LIMIT = "64M" })
    assert.equal("5.0\t29360128.0\n", run.out, run.err)
  end)
end)

describe("--profile", function()
  it("shows copies and fills", function()
    local source = "local x = gpu.ones(100)\nlocal y = x * 2\nx:slice(1, 5):assign(0)\ny:free()"
    local report = support.run({ support.command, "--profile", "-", input = source }).err
    assert.matches(" fill +stdin:1\n", report)
    assert.matches(" copy +stdin:3\n", report)
  end)
end)
