-- What a Lua kernel refuses while it is compiled, and what stops it while it runs.
local gpu = require "gpulua"
local support = require "spec.support"

local PRELUDE =
"local gpu, count, config, sparse = ... local function down(n) return n > 0 and down(n - 1) end"

-- The body is line 3 of a chunk named "script".
local function kernel_of(body, options)
  local source = PRELUDE .. "\nreturn function(x, n)\n" .. body .. "\nend"
  local fn = assert(load(source, "=script"))(gpu, 0, { file = io.stdout }, { [0] = 1, 2 })
  return gpu.kernel(fn, options)
end

describe("a Lua kernel is refused, at its line, for", function()
  for _, case in ipairs {
    { "count = count + 1", "'count'", "write to an array" },
    { "total = 1", "global 'total'", "declare it local" },
    { "config.rate = 1", "'config'", "read-only" },
    { "x[1] = config.rate * 2", "arithmetic on a nil value ('config.rate')" },
    { "x[1] = typo(1)", "call a nil value ('typo')" },
    { "x[1] = os.time()", "'os.time' is a C function", "call it outside" },
    { "coroutine.wrap(print)", "'coroutine.wrap'" },
    { "pcall(print)", "'pcall'" },
    { "print('n = ' .. n)", "build strings", "give print several values" },
    { "print(('%d'):format(n))", "methods of a string;", "give print several values" },
    { "local t = {} for i = 1, n do t[i] = i end", "'t'", "gpu.zeros" },
    { "local t = {} for i = 1, n do t[#t + 1] = i end", "'t'", "gpu.zeros" },
    { "local t = {} table.insert(t, n)", "cannot grow" },
    { "local t for _ = 1, n do t = { t } end x[1] = #t", "grows" },
    { "local t = {} for i = 1, 65 do t[i] = i end", "'t'", "short loop with <const> bounds" },
    { "for i = 1, x.shape[0] do end", "got nil ('x.shape[0]')", "axes count from 1" },
    { "x[1] = math.isnan(n)", "use gpu.isnan" },
    { "x[1] = gpu.rand(1)", "'gpu.rand'", "gpu.rng" },
    { "gpu.atomic.add(x, 1)", "#3 to 'gpu.atomic.add'", "no value" },
    { "gpu.atomic.add(gpu.shared { 2, 2 }, 1, 2, 3)", "#2 to 'gpu.atomic.add'", "{i, j}" },
    { "for _ in pairs(config) do end", "ipairs" },
    { "local p, r = { x = 1 }, { x = 2 } local q = n > 1 and p or r p.x = 9 x[1] = q.x", "'p'" },
    {
      "local old for _ = 1, n do local a = gpu.zeros(2) x[1] = old and old[1] or 0 old = a end",
      "earlier turn",
    },
    { "local size = gpu.index() gpu.zeros(size)", "'size'", "known at the launch" },
    { "x[n] = gpu.zeros(1e6)[n]", "limited to 64 KiB" },
    { "gpu.atomic.add(gpu.zeros(2), 1, 1)", "thread's own" },
    { "x[1] = x + 1", "whole array ('x')", "index it" },
    { "x[1] = x:sum()", "'x:sum'" },
    { "x[1][1][1] = 0", "index a number value ('x[1]')" },
    { "x[1] = sparse[n]", "'sparse'", "from 1" },
    { "config.file:write()", "'config.file'" },
    { "local s = 0 if n > 1 then s = 0.5 end print(math.type(s))", "math.type", "'s'" },
    { "local _ <close> = config", "<close>" },
  } do
    it(case[1], function()
      local ok, message = pcall(kernel_of(case[1]).source, kernel_of(case[1]), gpu.zeros(3), 2)
      assert.is_false(ok)
      assert.matches("^script:3: ", message)
      for i = 2, #case do
        assert.matches(case[i], message, 1, true)
      end
    end)
  end

  it("recursion, with the calls that led there", function()
    local _, message = pcall(function()
      kernel_of "down(n)":forall(1, gpu.zeros(3), 2)
    end)
    assert.matches("^script:1: recursion %('down'%).* loop.*\n\tcalled from script:3$", message)
  end)

  it("code that is too large once inlined", function()
    local source = "local function f0(x) x[1] = 1 end\n"
    for i = 1, 30 do
      source = source .. ("local function f%d(x) f%d(x) f%d(x) end\n"):format(i, i - 1, i - 1)
    end
    local kernel = gpu.kernel(load(source .. "return f30")())
    assert.matches("steps to compile", select(2, pcall(kernel.source, kernel, gpu.zeros(1))))
  end)
end)

describe("a name from Numba or CUDA is answered with ours:", function()
  local function problem_of(body, options)
    local kernel = kernel_of(body, options)
    return select(2, pcall(kernel.forall, kernel, 1, gpu.zeros(3), 2))
  end

  for _, case in ipairs {
    { "x[gpu.threadIdx.x] = 1", "gpu.thread(d), which counts from 1" },
    { "x[blockIdx.x] = 1", "gpu.block(d)" },
    { "x[gpu.thread.x] = 1", "gpu.thread(d)" },
    { "x[gpu.grid(1)] = 1", "gpu.index(d)" },
    { "local cuda = gpu cuda.syncthreads()", "gpu.barrier()" },
    { "cuda.syncthreads()", "gpu.index(d), gpu.barrier()" },
    { "gpu.shared.array(8, 'float32')", "gpu.shared(shape, dtype)" },
    { "gpu.shfl_down_sync(~0, n, 1)", "gpu.shuffle(x, lane)" },
    { "atomicAdd(x, 1, n)", "gpu.atomic.add(a, i, v)" },
    { "gpu.atomic.exch(x, 1, n)", "gpu.atomic.swap(a, i, v)" },
    { "x[1] = len(x)", "#a" },
    { "x[1] = fabsf(n)", "math.abs" },
  } do
    it(case[1], function()
      for _, interpret in ipairs { false, true } do
        local message = problem_of(case[1], { interpret = interpret })
        assert.matches("^script:3: attempt to ", message)
        assert.matches("; use " .. case[2], message, 1, true)
      end
    end)
  end

  it("but not a field of the script's own", function()
    assert.matches("%('config.grid'%)$", problem_of "config.grid(1)")
    assert.matches("'grid'%)$", problem_of("x[1] = config.grid[1]", { interpret = true }))
    assert.matches("'len'%)$", problem_of "local len x[1] = len + 1")
  end)
end)

describe("a launch of a Lua kernel is refused for", function()
  local fill = gpu.kernel(function(model)
    for _, layer in ipairs(model.layers) do
      layer.w[1] = 1
    end
  end)

  it("an array that it may not write, by its path", function()
    local good, bad = gpu.zeros(1), gpu.zeros(1):broadcast { 1 }
    support.refuses(function()
      fill:forall(1, { layers = { { w = good }, { w = bad } } })
    end, "'model.layers[2].w'", "read-only")
    assert.equal(0, good[1])
  end)

  it("too many arguments, bad options and C functions", function()
    support.refuses(function()
      fill:forall(1, {}, 2)
    end, "takes 1 argument, got 2")
    support.refuses(function()
      gpu.kernel(print)
    end, "C function")
    support.refuses(function()
      gpu.kernel(function() end, { interpet = true })
    end, "'interpet'")
    support.refuses(function()
      gpu.kernel(function() end, { defines = {} })
    end, "upvalues")
  end)

  it("a rank that differs in a list", function()
    local kernel = gpu.kernel(function(arrays, i)
      arrays[i][1] = 0
    end)
    support.refuses(function()
      kernel:forall(1, { gpu.zeros(2), gpu.zeros { 2, 2 } }, 1)
    end, ":flatten()")
  end)
end)

describe("a running Lua kernel", function()
  local CASES = {
    { "x[n + 2] = 1", "index 4 is out of bounds for 'x', whose length is 3" },
    { "x[1] = x[1 - n]", "index -1 is out of bounds" },
    { "for i = n - 2, #x do x[i] = 0 end", "index 0 is out of bounds" },
    { "local i = -n if i <= #x then x[i] = 1 end", "index -2 is out of bounds" },
    { "x[n / 4] = 1", "not a whole number" },
    { "gpu.zeros { 2, 2 }[{ 1, n + 1 }] = 1", "index 3 is out of bounds for axis 2" },
    { "x[1] = 1 // (n - 2)", "attempt to perform 'n//0'" },
    { "x[1] = 1 % (n - 2)", "attempt to perform 'n%%0'" },
    { "x[1] = n * 100", "200 does not fit 'x', which is int8" },
    { "x[1] = n / 4", "needs a whole number" },
    { "x[1] = math.floor(n / 0)", "too large for an integer" },
    { "x[1] = (n / 4) | 1", "no integer representation" },
    { "for _ = 1, 2, n - 2 do end", "'for' step is zero" },
    { "local v if n > 5 then v = 1 end x[1] = v + 1", "arithmetic on a nil value ('v')" },
    { "local t = { 1 } x[1] = t[n] + 1", "index 2 is out of bounds for length 1" },
    { "local t = { 1 } t[n] = 1", "cannot grow" },
    { "assert(n > 5, 'too \"few\" %s\\n')", 'too "few" %s\n' },
    { "error 'stop'", "stop" },
  }

  it("raises each error at its line, and leaves the device usable", function()
    local lines = {}
    for i, case in ipairs(CASES) do
      lines[i] = ("if x[3] == %d then %s end"):format(i, case[1])
    end
    local kernel = kernel_of(table.concat(lines, "\n") .. " x[2] = 7")
    local x = gpu.zeros(3, "int8")
    for i, case in ipairs(CASES) do
      x[3] = i
      local message = support.refuses(function()
        kernel:forall(1, x, 2)
        gpu.sync()
      end, case[2])
      assert.matches(("script:%d: "):format(i + 2), message)
    end
    assert.equal(0, x[2])
    x[3] = 0
    kernel:forall(1, x, 2)
    assert.equal(7, x[2])
  end)

  it("checks no index with checks = false", function()
    local x = gpu.zeros(3)
    assert.truthy(kernel_of "x[n] = 1":source(x, 1):find "stop")
    assert.is_nil(kernel_of("x[n] = 1", { checks = false }):source(x, 1):find "stop")
  end)

  it("leaves out a path that a flag keeps from running", function()
    local x = gpu.zeros(3)
    kernel_of "if n then x[1] = config.bias[1] end x[2] = 1":forall(1, x, false)
    assert.equal(1, x[2])
  end)
end)
