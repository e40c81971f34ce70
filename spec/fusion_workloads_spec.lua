local gpu = require "gpulua"
local support = require "spec.support"

local KEEP, LAST = { keepdims = true }, { axis = -1, keepdims = true }

local function rand(shape, dtype)
  return gpu.rand(shape, dtype):eval()
end

local function softmax(m)
  local e = (m - m:max(LAST)):exp()
  return e / e:sum(LAST)
end

local function layer_norm(m, epsilon)
  local d = m - m:mean(LAST)
  return d / ((d * d):mean(LAST) + epsilon):sqrt()
end

-- Asserts that the work takes so many launches, as gpu.explain says it will, and no memory but its
-- results' and a few partial sums'. Returns the results.
local function fuses(launches, work)
  local before = support.live_bytes()
  collectgarbage "stop"
  local results, explanation
  local counts = support.counts(function()
    results = { work() }
    explanation = gpu.explain(table.unpack(results))
    gpu.eval(table.unpack(results))
  end)
  local grown = gpu.stats().live_bytes - before
  collectgarbage "restart"
  for _, result in ipairs(results) do
    grown = grown - math.max(256, result.nbytes * 9 // 8)
  end
  assert.same({ launches, 0 }, { counts.launches, counts.copies }, explanation)
  assert.equal(launches, select(2, explanation:gsub("kernel %d+:", "")))
  assert.is_true(grown <= (launches - 1) * 4096, grown .. " bytes of temporaries")
  return table.unpack(results)
end

describe("one launch with no temporary computes", function()
  it("a softmax, even after a long run of minus infinity", function()
    local row = gpu.full({ 1, 4098 }, -math.huge)
    row[{ 1, { -2, -1 } }] = 0
    local weights = fuses(1, function()
      return softmax(row)
    end):totable()[1]
    assert.same({ 0, 0, 0.5, 0.5 }, { weights[1], weights[4096], weights[4097], weights[4098] })
  end)

  it("a layer norm, far from zero", function()
    local row = gpu.array({ 2000.5, 2001, 1999, 2002 }, "float32")
    local normal = fuses(1, function()
      return layer_norm(row, 0)
    end)
    support.near({ -0.11547, 0.34641, -1.50110, 1.27017 }, normal:totable(), 1e-5)
  end)

  it("a softmax of one long column, or of a few rows of odd length", function()
    for _, length in ipairs { 2047, 2049, 9001 } do
      local m = rand { length, 3 }
      for _, rows in ipairs { m[{ {}, 2 }], m.T:copy():eval() } do
        local expected = softmax(rows:astype("float64"):eval()):eval()
        local weights = fuses(1, function()
          return softmax(rows)
        end)
        support.near(1, (weights / expected):max(), 1e-5)
        support.near(1, (weights / expected):min(), 1e-5)
      end
    end
  end)

  it("two reductions, or two results that share work", function()
    local a, b = gpu.array { 3, 5, -8 }:astype "float32":eval(), gpu.array({ 4, 12, 15 }, "float32")
    local low, high = fuses(1, function()
      return a:min(KEEP), a:max(KEEP)
    end)
    assert.same({ -8, 5 }, { low[1], high[1] })
    local cosine, sine = fuses(1, function()
      local length = (a * a + b * b):sqrt()
      return a / length, b / length
    end)
    support.near({ 5 / 13, 12 / 13 }, { cosine[2], sine[2] }, 1e-6)
  end)

  it("forces between all pairs", function()
    local places, masses = rand { 96, 3 }, rand(96)
    local forces = fuses(1, function()
      local d = places:unsqueeze(1) - places:unsqueeze(2)
      return (d * (((d * d):sum(3) + 0.01) ^ -1.5 * masses):unsqueeze(3)):sum(2)
    end)
    local p, expected = places:totable(), 0
    for j, mass in ipairs(masses:totable()) do
      local x, y, z = p[j][1] - p[7][1], p[j][2] - p[7][2], p[j][3] - p[7][3]
      expected = expected + y * mass * (x * x + y * y + z * z + 0.01) ^ -1.5
    end
    support.near(expected, forces[{ 7, 2 }], 1e-3)
  end)

  it("each point's nearest centre", function()
    local centres = rand { 32, 16 }
    local points = (centres:flip(1) + 0.001):eval()
    local nearest = fuses(1, function()
      return ((points:unsqueeze(2) - centres) ^ 2):sum(3):argmin(2)
    end)
    assert.same(gpu.range(32, 1, -1):totable(), nearest:totable())
  end)

  it("a step of Life on a torus", function()
    local life = gpu.zeros({ 8, 32 }, "uint8")
    life[{ 1, 32 }], life[{ 1, 1 }], life[{ 1, 2 }] = 1, 1, 1
    life:sum()
    local after = fuses(1, function()
      local v = life + life:roll(1, 1) + life:roll(-1, 1)
      local n = v + v:roll(1, 2) + v:roll(-1, 2) - life
      return (n:eq(3) | (n:eq(2) & life:eq(1))):astype "uint8"
    end)
    assert.same({ 3, 1, 1, 1 }, { after:sum(), after[{ 8, 1 }], after[{ 1, 1 }], after[{ 2, 1 }] })
  end)

  it("a chain's product with a vector", function()
    local m, v = gpu.array({ { 1, 2 }, { 3, 4 } }, "float32"), gpu.array({ 1, 10 }, "float32")
    local product = fuses(1, function()
      return (m * m):matmul(v)
    end)
    assert.same({ 41, 169 }, product:totable())
  end)

  it("slices of a chain", function()
    local u = gpu.range(1, 6):eval()
    local differences = fuses(1, function()
      local f = u * u
      return f:slice(3) - f:slice(1, -3)
    end)
    assert.same({ 8, 12, 16, 20 }, differences:totable())
  end)

  it("a gather in a sum", function()
    local lookup, index = gpu.array { 10, 20, 30 }, gpu.array { 3, -3, 2 }
    local total = fuses(1, function()
      return (lookup[index] * index):sum(KEEP)
    end)
    assert.equal(100, total[1])
  end)

  it("a sum of random numbers, which are those that would have been stored", function()
    local function darts(store)
      gpu.seed(5)
      return (store(gpu.rand(1001)) ^ 2 + store(gpu.rand(1001)) ^ 2):lt(1):sum(KEEP)
    end
    local hits = fuses(1, function()
      return darts(function(x)
        return x
      end)
    end)
    assert.equal(darts(gpu.eval)[1], hits[1])
  end)

  it("a pad of three axes", function()
    local cube = gpu.range(1, 8):reshape({ 2, 2, 2 }):eval()
    local padded = fuses(1, function()
      return cube:pad(1, "wrap")
    end)
    assert.same({ 8, 7, 8, 7 }, padded[{ 1, 1 }]:totable())
  end)
end)

describe("a stack of many vectors", function()
  it("is one launch", function()
    local rows, vectors = gpu.range(1, 600):reshape({ 200, 3 }):eval(), {}
    for i = 1, 200 do
      vectors[i] = rows[i]
    end
    local stacked
    local counts = support.counts(function()
      stacked = gpu.stack(vectors, 2):eval()
    end)
    assert.equal(1, counts.launches)
    assert.same(rows.T:totable(), stacked:totable())
  end)
end)

describe("random numbers", function()
  it("are the same in every expression that uses them, whatever seed comes later", function()
    gpu.seed(3)
    local expected = rand(50):totable()
    gpu.seed(3)
    local r = gpu.rand(50)
    local first = (r + 0):totable()
    gpu.seed(4)
    assert.same({ expected, expected }, { first, (r + 0):totable() })
  end)

  it("of bfloat16 are never 1, and seldom 0", function()
    gpu.seed(1)
    local values = gpu.rand(1 << 14, "bfloat16"):eval()
    assert.is_true(values:min() > 0 and values:max() < 1)
  end)
end)

describe("a gather that fuses", function()
  it("reads zero at a bad position, and reports it once, with its line", function()
    local lookup, index = gpu.array { 10, 20, 30 }, gpu.array { 3, 4, 2 }
    local line = debug.getinfo(1, "l").currentline + 1
    local picked = lookup[index]
    local total = (picked * index):sum(KEEP):eval()
    support.refuses(function()
      gpu.sync()
    end, "index 4", "fusion_workloads_spec.lua:" .. line)
    assert.same({ 130, 0 }, { total[1], picked[2] })
  end)
end)

describe("gpu.explain", function()
  it("runs nothing, and gives the reason for each cut", function()
    local m = gpu.zeros({ 512, 128 }):eval()
    local text
    local counts = support.counts(function()
      text = gpu.explain(m - m:mean(1))
    end)
    assert.equal(0, counts.launches + counts.compiles)
    assert.matches("^kernel 1: reduce 128 rows of 512\n.*because its rows run across memory", text)
    assert.matches("kernel 2: map .*subtract.*because it was asked for\n$", text)
    assert.equal("nothing to compute\n", gpu.explain(m))
    support.refuses(function()
      gpu.explain "m"
    end, "bad argument #1")
  end)
end)

describe("a reduction whose result fits does not overflow or underflow on the way", function()
  for dtype, large in pairs { float32 = 2.0 ^ 127, float64 = 2.0 ^ 1023 } do
    it("in " .. dtype, function()
      local function eight(value, first)
        local values = gpu.full(8, value, dtype)
        values[1] = first or value
        return values
      end
      assert.equal(large, eight(1, large):norm())
      assert.equal(4 / large, eight(1 / large, 3 / large):norm())
      assert.equal(large, eight(large):mean())
      assert.equal(1, gpu.array({ large, large, 1 / large, 1 / large }, dtype):prod())
    end)
  end
end)

describe("bytes that are computed four to a word", function()
  for _, dtype in ipairs { "int8", "uint8" } do
    it("agree with wider integers for every pair of " .. dtype, function()
      local all = gpu.range(0, 255):astype(dtype):eval()
      local function mix(a, b)
        local truths = a:lt(b) ~ (a:ge(b) & b:ne(7)) ~ a:eq(b)
        return gpu.where(truths, a - b, a:minimum(b) + ~b):astype(dtype)
      end
      local wide = all:astype "int32":eval()
      assert.equal(mix(wide, wide:unsqueeze(2)):tobytes(), mix(all, all:unsqueeze(2)):tobytes())
    end)
  end
end)
