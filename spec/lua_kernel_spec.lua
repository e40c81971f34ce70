-- Kernels written in Lua: their values, their arguments, and when they are compiled.
local gpu = require "gpulua"
local support = require "spec.support"

local ONE = { grid = 1, block = 1 }

-- What one thread writes to its first argument, which must be the same when it is interpreted.
local function results(dtype, count, fn, ...)
  local compiled, interpreted = gpu.zeros(count, dtype), gpu.zeros(count, dtype)
  gpu.kernel(fn):launch(ONE, compiled, ...)
  gpu.kernel(fn, { interpret = true }):launch(ONE, interpreted, ...)
  support.near(interpreted:totable(), compiled)
  return compiled:totable()
end

local function builds(fn)
  local counts = support.counts(fn)
  return counts.compiles + counts.cache_hits
end

describe("a Lua kernel", function()
  it("has Lua's integers and loops", function()
    local found = results("int64", 9, function(out, a, b, c, huge)
      out[1], out[2], out[3], out[4] = a // 2, -a // b, c % 3, huge + 1
      for i = 1, 2 do
        for j = 3, 1, -1 do
          out[5] = out[5] * 10 + i * j
        end
      end
      for i = huge - 1, huge do
        out[6] = out[6] + huge - i + 1
      end
      out[7], out[8], out[9] = a >> 60, 1 << b, 2 ^ -a // 1
    end, -7, -2, -5, math.maxinteger)
    assert.same({ -4, -4, 1, math.mininteger, 321642, 3, 15, 0, 128 }, found)
  end)

  it("writes out the short loops that fill its tables, and no others", function()
    local function map(list, fn)
      local mapped = {}
      for i, value in ipairs(list) do
        mapped[i] = fn(value)
      end
      return mapped
    end
    local function fill(out, n)
      local series, grid, rows = { [0] = 1, n }, { { 0, 0 }, { 0, 0 } }, {}
      for k = 2, 64 do
        series[k] = series[k - 1] + series[k - 2]
      end
      for r = 2, 1, -1 do
        rows[#rows + 1] = gpu.full(2, r, "int64")
        for c = 1, 2 do
          for _ = 1, n do
            grid[r][c] = grid[r][c] + r * c
          end
          if n > r + c then break end
        end
      end
      for _ = 1, 3 do
        grid[1] = map(grid[1], function(value) return 2 * value + n end)
      end
      out[1], out[2], out[3], out[4] = series[5], grid[1][1], grid[1][2], grid[2][2]
      out[5] = 10 * rows[1][1] + rows[2][1]
    end
    assert.same({ 18, 45, 21, 12, 21 }, results("int64", 5, fill, 3))
    local source = gpu.kernel(function(out)
      for i = 1, 50 do
        out[i] = math.sqrt(map({ i, i }, math.abs)[2])
      end
    end):source(gpu.zeros(50))
    assert.equal(1, select(2, source:gsub("op_sqrt", "")))
  end)

  it("keeps float32 arithmetic in float32, and any other float a double", function()
    local scale = gpu.kernel(function(x, by)
      local sum = 0
      for i = 1, #x do
        sum = sum + x[i] * 0.1 * by
      end
      x[1] = math.sqrt(sum)
    end)
    assert.is_nil(scale:source(gpu.ones(3), 0.5):find "double")
    assert.is_nil(scale:source(gpu.ones(3, "float16"), 0.5):find "double")
    assert.truthy(scale:source(gpu.ones(3, "float64"), 0.5):find "double")
    local out = gpu.zeros(2, "float64")
    gpu
      .kernel(function(x, n)
        out[1], out[2] = 1 / n, x[1] / n
      end)
      :launch(ONE, gpu.ones(1), 3)
    assert.same({ 1 / 3, gpu.cast(1 / 3, "float32") }, out:totable())
  end)

  it("reads views, by any form of index", function()
    local cube = gpu.range(1, 24):reshape { 2, 3, 4 }
    local found = results("int64", 8, function(out, a, view)
      out[1], out[2], out[3] = a[2][3][4], a[{ 1, 2 }][6 / 2], view[{ 2, 1 }]
      out[4], out[5] = a:flatten()[7], view:flatten()[3]
      out[6], out[7] = #view * 100 + view.shape[2] * 10 + view.ndim, a.size + view.T[2][1]
      for i, row in ipairs(view) do
        out[8] = out[8] + i * row[1]
      end
    end, cube, cube[{ {}, 2, { -1, 1, -1 } }].T)
    assert.same({ 24, 7, 7, 7, 7, 422, 44, 60 }, found)
  end)

  it("takes lists of any length, dtypes and ranks, with one build", function()
    local bump = gpu.kernel(function(arrays, by)
      for _, array in ipairs(arrays) do
        local a = array:flatten()
        for i in gpu.each(array.size) do
          a[i] = a[i] + by
        end
      end
    end)
    local arrays = { gpu.zeros(70), gpu.ones { 2, 5 }, gpu.zeros(3, "int32") }
    bump:forall(32, arrays, 1)
    local list, more = gpu.list(arrays), { arrays[2], arrays[1], arrays[2]:copy():eval() }
    assert.equal(
      0,
      builds(function()
        bump:forall(32, list, 2)
        bump:forall(32, more, 4)
        bump:forall(32, {}, 8)
      end)
    )
    assert.same({ 490, 80, 9 }, { arrays[1]:sum(), arrays[2]:sum(), arrays[3]:sum() })
  end)

  it("takes objects of several classes, with missing fields", function()
    local Scale, Shift = { by = 2 }, {}
    Scale.__index = Scale
    function Scale:apply(x)
      return x * self.by + (self.bias and self.bias[1] or 0)
    end
    function Shift:apply(x)
      return x + self.steps[#self.steps]
    end
    local model = {
      name = "model",
      layers = {
        setmetatable({}, Scale),
        setmetatable({ steps = { 5, 7 } }, { __index = Shift }),
        setmetatable({ by = 10, bias = gpu.array { 3 } }, Scale),
      },
    }
    local function forward(out, net, x)
      for _, layer in ipairs(net.layers) do
        x = layer:apply(x)
        if layer == net.layers[2] and net.name == "model" then out[2] = x end
      end
      out[1] = x
    end
    assert.same({ 93, 9 }, results("int64", 2, forward, model, 1))
    Scale.by, model.layers[4] = 3, model.layers[2]
    assert.same({ 110, 110 }, results("int64", 2, forward, model, 1))
  end)

  it("follows nil, several results, closures and metamethods as Lua does", function()
    local squares = setmetatable({}, {
      __index = function(_, i)
        return i * i
      end,
    })
    local function find(x, wanted)
      for i, value in ipairs(x) do
        if value == wanted then return i, value end
      end
    end
    local found = results("int64", 7, function(out, x, absent)
      local previous
      for i = 1, #x do
        if i > 1 then out[1] = out[1] + x[i] - previous end
        previous = x[i]
      end
      out[2], out[3] = select("#", find(x, 9)), select("#", find(x, 8))
      local counter = setmetatable({ n = 0 }, {
        __call = function(self, by)
          self.n = self.n + by
        end,
        __len = function(self)
          return self.n
        end,
      })
      for _, offset in ipairs { { 1, 2 }, { 3, 4 } } do
        counter(offset[2] * squares[offset[1]])
      end
      local p, r = { x = 1 }, { x = 2 }
      for _ = 1, #x do
        p, r = r, p
      end
      p.x = p.x * 10
      out[4], out[5], out[6] = #counter, p.x + r.x, absent or select(x[1], 10, 20, 30, 40)
      out[7] = math.max(table.unpack { 1, x[2], 3 })
    end, gpu.array { 4, 9, 16 })
    assert.same({ 12, 2, 0, 38, 21, 40, 9 }, found)
  end)

  it("has math and the elementwise functions, through aliases too", function()
    local sin, erf = math.sin, gpu.erf
    results("float64", 14, function(out, x)
      out[1], out[2], out[3], out[4] = sin(x), erf(x), math.log(x, 3), math.atan(x, -2)
      out[5], out[6], out[7] = math.exp(x) ^ x, x ^ 0.5 + x ^ 3, math.deg(math.acos(x / 4))
      out[8], out[9], out[10] = gpu.clip(x, nil, 1), gpu.hypot(x, 2), gpu.where(x > 1, x, -1)
      out[11], out[12] = gpu.cast(x * 200, "uint8"), gpu.cast(x / 3, "float16")
      out[13], out[14] = math.modf(-x)
    end, 2.25)
  end)

  it("sees each change to an upvalue or a global, and builds only for a new type", function()
    local out = gpu.zeros(1, "float64"):eval()
    local environment = { rate = 2.0, out = out }
    local kernel, set = load(
      [[
      local step = 1
      return function() out[1] = step * rate end, function(value) step = value end
    ]],
      "=globals",
      "t",
      environment
    )()
    kernel = gpu.kernel(kernel)
    kernel:forall(1)
    assert.equal(
      0,
      builds(function()
        set(3)
        environment.rate = 0.5
        kernel:forall(1)
      end)
    )
    assert.equal(1.5, out[1])
    set(0.25)
    kernel:forall(1)
    assert.equal(0.125, out[1])
  end)

  it("compiles in a number only where it sizes an array", function()
    local size = 2
    local kernel = gpu.kernel(function(out, like, count)
      if gpu.index() > count then return end
      local a = gpu.ones({ size > 2 and 4 or size + 1, #like }, "int32")
      out[1] = a.size + a[1][1]
    end)
    local out = gpu.zeros(1, "int32")
    kernel:forall(1, out, gpu.zeros(4), 1)
    assert.equal(13, out[1])
    size = 3
    kernel:forall(1, out, gpu.zeros(5), 1)
    assert.equal(21, out[1])
    assert.equal(kernel:source(out, gpu.zeros(5), 1), kernel:source(out, gpu.zeros(5), 2))
  end)

  it("is built once for all the closures of a factory, in flat memory", function()
    local out = gpu.zeros(1, "int64"):eval()
    local function launch(n)
      local function twice()
        return 2 * n
      end
      gpu
        .kernel(function(to)
          to[1] = to[1] + twice()
        end)
        :launch(ONE, out)
    end
    local function memory_after(first, last)
      for n = first, last do
        launch(n)
      end
      support.live_bytes()
      return collectgarbage "count"
    end
    launch(1)
    assert.equal(
      0,
      builds(function()
        local before = memory_after(2, 500)
        assert.is_true(memory_after(501, 2000) < before + 100)
      end)
    )
    assert.equal(2000 * 2001, out[1])
  end)

  it("has the same source wherever its function stands, stripped or not", function()
    local text, x = "return function(x, i) x[i] = x[i + 1] end", gpu.zeros(3)
    local first, moved = load(text)(), load("\n\n" .. text, "=elsewhere")()
    assert.equal(gpu.kernel(first):source(x, 1), gpu.kernel(moved):source(x, 1))
    x[2] = 5
    gpu.kernel(load(string.dump(first, true))):forall(1, x, 1)
    assert.equal(5, x[1])
  end)

  it("draws fresh numbers from math.random in each thread and launch", function()
    local draw = gpu.kernel(function(out, sides)
      local row = out[gpu.index()]
      row[1], row[2], row[3] = math.random(), math.random(sides), math.random(-1, 1)
    end)
    local function drawn(seed)
      local out = gpu.empty({ 2048, 3 }, "float64")
      if seed then math.randomseed(seed) end
      draw:launch({ grid = 8, block = 256 }, out, 6)
      return out
    end
    local first = drawn()
    support.near({ 0.5, 3.5, 0 }, first:mean(1), 0.1)
    assert.same(
      { 1, 6, -1, 1 },
      { first:min(1)[2], first:max(1)[2], first:min(1)[3], first:max(1)[3] }
    )
    assert.is_true(drawn():ne(first):any())
    assert.is_true(drawn(7):eq(drawn(7)):all())
  end)

  it("works in the REPL, without the debug library, and under --lineinfo", function()
    local input = [[
      debug, string.dump = nil
      x, by = gpu.zeros(2), 20
      k = gpu.kernel(function() x[gpu.index()] = by + 1 end)
      k:launch { grid = 1, block = 2 }
      print("sum", x:sum(), k:source():match "#line 1 [^\n]*")
    ]]
    local result = support.run { support.command, "--lineinfo", "-i", input = input }
    assert.matches('sum\t42.0\t#line 1 "stdin"', result.out, nil, true, result.err)
  end)

  it("reads ahead in a strided loop only where that changes nothing", function()
    local found = results("int64", 3, function(out, x, weights)
      local sum = 0
      for i in gpu.each(#x) do
        if i % 7 ~= 0 then sum = sum + weights[x[i] % 3 + 1] * x[i] end
      end
      out[1] = sum
      for i in gpu.each(2) do
        out[i + 1] = out[i] + 1
      end
    end, gpu.range(1, 30), gpu.array { 1, 10, 100 })
    assert.same({ 15344, 15345, 15346 }, found)
  end)

  it("keeps every way through a strided loop that it unrolls", function()
    local function walk(out, x, weights, last)
      local t, sum, previous = gpu.index(), 0, 0
      for i in gpu.each(#x) do
        local v = x[i]
        if v == last then break end
        if v % 5 == 0 then goto continue end
        sum, previous = sum * 3 + weights[v % 3 + 1] * previous + (v % 2 == 0 and x[i] or 1), v
        ::continue::
      end
      for i in gpu.each(#x) do
        sum = sum - weights[x[i] % 3 + 1]
      end
      out[t] = sum
    end
    local compiled, weights = gpu.kernel(walk), gpu.array { 1, 10, 100 }
    local interpreted = gpu.kernel(walk, { interpret = true })
    for length = 1, 30 do
      local x, found, expected = gpu.range(1, length), gpu.zeros(3, "int64"), gpu.zeros(3, "int64")
      compiled:launch({ grid = 1, block = 3 }, found, x, weights, 19)
      interpreted:launch({ grid = 1, block = 3 }, expected, x, weights, 19)
      assert.same(expected:totable(), found:totable())
      assert.truthy(compiled:source(found, x, weights, 19):find "restart")
    end
  end)

  it("checks only the indices that can be out of bounds", function()
    local function checks(fn)
      return select(2, gpu.kernel(fn):source(gpu.zeros(9)):gsub("stop", ""))
    end
    assert.equal(
      0,
      checks(function(x)
        for i = 2, #x - 1 do
          x[i] = x[i - 1] + x[i + 1]
        end
      end)
    )
    assert.equal(
      2,
      checks(function(x)
        for i = 2, #x - 1 do
          x[i] = x[i - 2] + x[i + 2]
        end
      end)
    )
  end)

  it("moves to 64 bits when an integer or an array outgrows 32", function()
    local kernel = gpu.kernel(function(out, a, i)
      for j in gpu.each(2) do
        out[j] = a[i][j] + a:flatten()[2 * i] * a.size + i * i
      end
    end)
    local out, row = gpu.zeros(2, "int64"), gpu.array { 3, 5 }
    for _, n in ipairs { 7, 1 << 30, (1 << 33) + 1, 7 } do
      kernel:forall(2, out, row:broadcast { n, 2 }, n)
      assert.same({ 3 + 10 * n + n * n, 5 + 10 * n + n * n }, out:totable())
    end
  end)

  it("tells a list of integers from one that also has floats", function()
    local halve = gpu.kernel(function(out, list)
      for i, value in ipairs(list) do
        out[i] = value // 2
      end
    end)
    local out = gpu.zeros(2, "int64")
    halve:forall(1, out, { 5, 8.0 })
    halve:forall(1, out, { math.maxinteger, 6 })
    assert.same({ math.maxinteger // 2, 3 }, out:totable())
  end)

  it("is a Kernel", function()
    local kernel = gpu.kernel(function(x, by)
      x[1] = by
    end, { name = "set" })
    assert.same(
      { "set", "by", "gpulua.kernel: set" },
      { kernel.name, kernel.params[2].name, tostring(kernel) }
    )
    support.refuses(function()
      kernel:attributes()
    end, "launch it first")
    local x = gpu.zeros(1):eval()
    local graph = gpu.capture(function()
      kernel:forall(1, x, 3)
    end)
    assert.is_true(kernel:attributes().threads >= 32)
    graph:run()
    assert.equal(3, x[1])
  end)

  it("prints as Lua does", function()
    local result = support.script [[
      local function show(x, n)
        print("n =", n, n / 2, x[1], n / 3, n > 1, nil, '"%s\\', 1e15 * n)
      end
      gpu.kernel(show):launch({ grid = 1, block = 1 }, gpu.ones(1), 4)
      gpu.sync()
      show(gpu.ones(1), 4)
    ]]
    local line = 'n =\t4\t2.0\t1.0\t1.3333333333333\ttrue\tnil\t"%s\\\t4e+15\n'
    assert.equal(line .. line, result.out, result.err)
  end)
end)
