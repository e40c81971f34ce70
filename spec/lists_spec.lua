local gpu = require "gpulua"
local seeded = require "spec.support.seeded"
local support = require "spec.support"

local counts, near, refuses = support.counts, support.near, support.refuses

local function map(values, fn)
  local results = {}
  for i, value in ipairs(values) do
    results[i] = fn(value, i)
  end
  return results
end

local SHAPES = { { 3 }, { 2, 5 }, { 0 }, { 9001 }, {}, { 4096 } }

local function random_list(shapes, dtype)
  return gpu.list(map(shapes or SHAPES, function(shape)
    return gpu.rand(shape, dtype)
  end))
end

local function of(...)
  return gpu.list(map({ ... }, function(values)
    return gpu.array(values, "float32")
  end))
end

local function tables(list)
  return map(list, function(array)
    return array:totable()
  end)
end

local function copies(list)
  return map(list, function(array)
    return array:copy()
  end)
end

local function same_bytes(arrays, list)
  assert.equal(#arrays, #list)
  for i, array in ipairs(arrays) do
    assert.same({ array.dtype, array.shape }, { list[i].dtype, list[i].shape })
    assert.is_true(array:tobytes() == list[i]:tobytes(), "entry " .. i .. " differs")
  end
end

local function adam(w, g, m, v)
  m:assign(0.9 * m + 0.1 * g)
  v:assign(0.999 * v + 0.001 * g ^ 2)
  w:assign(w - 1e-3 * m / (v:sqrt() + 1e-8))
end

describe("a list", function()
  it("gives its arrays' own results, bit for bit", function()
    local w, g, m, v = random_list(), random_list(), random_list(), random_list()
    local ws, gs, ms, vs = copies(w), copies(g), copies(m), copies(v)
    for _ = 1, 3 do
      adam(w, g, m, v)
      for i = 1, #ws do
        adam(ws[i], gs[i], ms[i], vs[i])
      end
    end
    same_bytes(ws, w)
  end)

  it("takes one launch a statement, and nothing else, whatever its length", function()
    for _, length in ipairs { 1, 300 } do
      local shapes = {}
      for i = 1, length do
        shapes[i] = { i * 7 % 50 + 1 }
      end
      local w, g = random_list(shapes), random_list(shapes)
      local m, v = gpu.zeroslike(w), gpu.zeroslike(w)
      local function step()
        adam(w, g, m, v)
        return g:norm(), g:sum()
      end
      step()
      local grown = counts(step)
      assert.same(
        { 5, 0, 0, 0 },
        { grown.launches, grown.copies, grown.compiles, grown.uploaded_bytes }
      )
    end
  end)

  it("promotes as arrays do, and takes arrays of one element", function()
    local l = of({ 1, 2 }, { 3 })
    local scaled = l * gpu.array { { 2.0 } }
    assert.same({ { { 2, 4 }, { 6 } }, "float64" }, { tables(scaled), scaled[1].dtype })
    assert.same({ { 0, 2 }, { 3 } }, tables(gpu.where(l:gt(1), l, 0)))
    assert.same({ { 1, 2 }, { 2 } }, tables(l:clip(nil, 2)))
    assert.equal("float16", l:astype("float16")[2].dtype)
    assert.same({ { 7, 7 }, { 7 } }, tables(l:assign(7)))
    assert.same({ { 5, 5 }, { 5 } }, tables(l:assign(gpu.full(1, 5))))
  end)

  it("walks entries that start at any address", function()
    local flat = gpu.range(1, 9000, "float32")
    local l = gpu.list { flat:slice(2, 4500), flat:slice(4503, 9000) }
    local expected = { l[1]:copy() * 2, l[2]:copy() * 2 }
    same_bytes(expected, l:assign(l * 2))
    assert.same({ 1, 4501, 4502 }, { flat[1], flat[4501], flat[4502] })
  end)

  it("reduces every element", function()
    local l = of({ 3, -4 }, {}, { { 12 }, { 0 } })
    assert.same({ 11, 2.75, 13, -4, 12 }, { l:sum(), l:mean(), l:norm(), l:min(), l:max() })
    assert.same({ true, false }, { l:any(), l:all() })
    assert.same({ 13 }, l:norm({ keepdims = true }):totable())
    assert.same({ 11, 0 }, { gpu.sum(l), gpu.list({}):sum() })
    local whole = gpu.list { gpu.full(70000, 100, "int8"), gpu.ones(3, "int8") }
    assert.same({ 7000003, "integer" }, { whole:sum(), math.type(whole:sum()) })
    local z = gpu.list { gpu.full(2, gpu.complex(3, 4), "complex128") }
    assert.equal(gpu.complex(6, 8), z:sum())
    near(50 ^ 0.5, z:norm(), 1e-15)
  end)

  it("has a norm that does not overflow or vanish on the way", function()
    near(1e20, of({ 1e20 }, { 1, 1 }):norm())
    for _, scale in ipairs { 1e300, 1e-300 } do
      near(5, gpu.list({ gpu.array { 3 * scale }, gpu.array { 4 * scale } }):norm() / scale, 1e-15)
    end
    near(0 / 0, gpu.list({ gpu.array { 1e300, 0 / 0 } }):norm())
  end)

  it("keeps the values that an expression was built on", function()
    local l, factor = of({ 1, 2 }, { 3 }), gpu.full(1, 2)
    local before_entry, before_all = l * factor, l * 2
    factor[1], l[1][1] = 0, 10
    local between, of_entry = l * 2, l[2] * 2
    local tripled = l * 3
    l:assign(tripled)
    l:assign(0)
    assert.same({ { 2, 4 }, { 6 } }, tables(before_entry))
    assert.same({ { 2, 4 }, { 6 } }, tables(before_all))
    assert.same({ { 20, 4 }, { 6 } }, tables(between))
    assert.same({ { 30, 6 }, { 9 } }, tables(tripled))
    assert.same({ 6 }, of_entry:totable())
  end)

  it("is assigned as if the right side were copied first", function()
    local l = of({ 1 }, { 2 })
    assert.same({ { 4 }, { 2 } }, tables(l:assign(gpu.list { l[2], l[1] } * 2)))
    local tied = gpu.list { l[1], l[1] }
    assert.same({ { 8 }, { 8 } }, tables(tied:assign(tied * 2)))
  end)

  it("takes arrays of several dtypes, and strided ones, one at a time", function()
    local matrix = gpu.array { { 1.0, 2 }, { 3, 4 } }
    local l = gpu.list { gpu.full(1, 2), matrix.T }
    l:assign(l * 2)
    assert.same({ { 2, 4 }, { 6, 8 } }, matrix:totable())
    assert.same({ "float32", "float64" }, { (l * 2)[1].dtype, (l * 2)[2].dtype })
    assert.equal(24, l:sum())
    near(4.8, l:mean())
  end)

  it("goes to a kernel while it is still an expression", function()
    local out = gpu.zeros(1)
    local kernel = gpu.kernel [[__global__ void last(gpu::span<gpu::span<float>> l, float *out) {
      *out = l[1][0];
    }]]
    kernel:launch({ grid = 1, block = 1 }, of({ 1, 2 }, { 3 }) * 2, out)
    assert.equal(6, out[1])
  end)

  it("is captured", function()
    local l = of({ 3 }, { 4 })
    local earlier, inside = l * 2, nil
    local graph = gpu.capture(function()
      inside = l * l:norm { keepdims = true }
      l:assign(inside)
    end)
    graph:run(2)
    assert.same({ { 375 }, { 500 } }, tables(l))
    assert.same({ { 6 }, { 8 } }, tables(earlier))
    refuses(function()
      return inside[1]
    end, "made inside gpu.capture")
  end)

  it("compiles a bounded number of kernels in a loop, and holds nothing after it", function()
    local before = support.live_bytes()
    do
      local m, g = random_list(), random_list()
      local grown = counts(function()
        for _ = 1, 100 do
          m = 0.9 * m + 0.1 * g
          m:sum()
        end
      end)
      assert.is_true(grown.compiles <= 2, grown.compiles)
    end
    assert.equal(before, support.live_bytes())
  end)

  it("is computed by gpu.eval, in one launch", function()
    local twice = of({ 1 }, { 2 }) * 2
    local grown = counts(function()
      assert.equal(twice, gpu.eval(twice))
    end)
    assert.equal(1, grown.launches)
  end)

  it("stores a long chain in parts", function()
    local l = of { 0 }
    for _ = 1, 192 do
      l = l + 1
    end
    assert.equal(192, l[1][1])
  end)

  it("refuses what does not match, and then has written nothing", function()
    local l = of({ 1, 2 }, { 3 })
    local mixed = gpu.list { gpu.zeros(2), gpu.zeros(1, "int32") }
    for fragment, case in pairs {
      ["2 and 1 arrays"] = { l, of { 1, 2 } },
      ["differ at [2]: {1} and {2}"] = { l, of({ 1, 2 }, { 3, 4 }) },
      ["must have one element, got shape {2}"] = { l, gpu.ones(2) },
      ["got table"] = { l, {} },
      ["cannot assign float32 values to an array of int32"] = { mixed, l },
    } do
      refuses(function()
        case[1]:assign(case[2])
      end, fragment)
    end
    assert.same({ { 0, 0 }, { 0 } }, tables(mixed))
    refuses(function()
      return l:sum(1)
    end, "a list has no axes")
    refuses(function()
      return l + "1"
    end, "got string")
  end)

  it("agrees with its arrays, stored at every step, on random programs #seeded", function()
    local shapes = { { 5 }, { 2, 3 }, { 1 } }
    for program = 1, seeded.count(4) do
      math.randomseed(seeded.seed, program)
      local lists, models, stored = {}, {}, 3
      for i = 1, stored do
        lists[i] = random_list(shapes)
        models[i] = copies(lists[i])
      end
      for _ = 1, 14 do
        local a, b, target = math.random(#lists), math.random(#lists), math.random(stored)
        local action, at = math.random(6), math.random(#shapes)
        if action <= 2 then
          lists[#lists + 1] = lists[a] + lists[b]
          models[#lists] = map(models[a], function(array, i)
            return (array + models[b][i]):eval()
          end)
        elseif action <= 4 then
          lists[target]:assign(lists[a])
          models[target] = copies(models[a])
        elseif action == 5 then
          lists[a][at]:assign(program)
          models[a][at]:assign(program)
        else
          collectgarbage()
        end
      end
      for i, list in ipairs(lists) do
        same_bytes(models[i], list)
      end
    end
  end)
end)
