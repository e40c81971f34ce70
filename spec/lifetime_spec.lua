-- Coroutines, finalizers and shutdown: the times when Lua runs code that no caller asked for.
local gpu = require "gpulua"
local support = require "spec.support"

local function output_of(source, code)
  local result = support.script(source)
  assert.equal(code or 0, result.code, result.err)
  assert.equal("", (result.err:gsub("^gpulua: [^\n]*CPU[^\n]*\n", "")))
  return result.out
end

-- Leaves work in flight on two streams, and an object of every class alive.
local BUSY = [==[
  warn "@on"
  SOURCE = [[
    __device__ int calls;
    __global__ void bump(gpu::span<gpu::span<float>> arrays) {
      for (auto a : arrays)
        for (auto i : gpu::grid_stride(a.size())) a[i] += 1;
    }
  ]]
  module = gpu.module(SOURCE)
  bump, calls = module:kernel "bump", module:global "calls"
  a, stream, event = gpu.zeros(1 << 18), gpu.stream(), gpu.event()
  list = gpu.list { a }
  graph = gpu.capture(function() bump:forall(256, list) end)
  stream:run(graph.run, graph, 20)
  event:record()
  pending = a * 2
]==]

describe("a coroutine", function()
  it("keeps its arrays while suspended, and frees them when abandoned or closed", function()
    local before = support.live_bytes()
    local function start()
      local routine = coroutine.create(function()
        local closing <close>, plain = gpu.full(4, 7), gpu.full(4, 9)
        coroutine.yield()
        return closing[1] + plain[1]
      end)
      assert(coroutine.resume(routine))
      return routine
    end
    local resumed, closed = start(), start()
    start()
    support.live_bytes()
    assert.is_true(coroutine.close(closed))
    assert.same({ true, 16 }, { coroutine.resume(resumed) })
    assert.equal(before, support.live_bytes())
  end)

  it("may be abandoned or closed inside a stream's run or a capture", function()
    local total, before = gpu.zeros(1), support.live_bytes()
    local function leave_two()
      for _, finish in ipairs { coroutine.close, coroutine.status } do
        local routine = coroutine.create(function()
          local two <close> = gpu.full(1, 2)
          total:assign(total + two)
          coroutine.yield()
        end)
        assert(coroutine.resume(routine))
        finish(routine)
      end
      collectgarbage()
    end
    gpu.stream():run(leave_two)
    gpu.capture(leave_two):run(2)
    assert.equal(12, total[1])
    assert.equal(before, support.live_bytes())
  end)

  it("that dies in the middle of a call leaves nothing behind once collected", function()
    local before = support.live_bytes()
    local routine = coroutine.create(function()
      gpu.zeros({ 2, 2 }):assign { { 1, 2 }, { 3, "four" } }
    end)
    assert.matches("_spec.lua:%d+: the table holds a string", select(2, coroutine.resume(routine)))
    routine = nil -- luacheck: no unused
    assert.equal(before, support.live_bytes())
  end)
end)

describe("the command, whose allocator releases dead arrays,", function()
  for _, mode in ipairs { "generational", "incremental" } do
    it("frees them in one " .. mode .. " collection, every time", function()
      assert.equal("", output_of(("collectgarbage %q"):format(mode) .. [[
        local kept = gpu.ones(1000)
        local before = gpu.stats().live_bytes
        local function litter()
          for turn = 1, 300 do (kept * turn):eval():slice(2) end
        end
        for _ = 1, 20 do
          litter()
          collectgarbage()
          assert(gpu.stats().live_bytes == before)
        end
        assert(kept:sum() == 1000)]]))
    end)
  end

  it("frees them in a loop that only young collections meet", function()
    assert.equal("true\n", output_of [[
      local x, records = gpu.ones(100), {}
      for turn = 1, 1000 do records[turn] = {} end
      for _ = 1, 5e4 do local _ = (x + 1):eval() end
      -- The frame is wide, so that it has dead registers.
      print(select(9, 1, 2, 3, 4, 5, 6, 7, 8, gpu.stats().peak_bytes < 1 << 20))]])
  end)

  it("goes on after collections that had no C stack left for finalizers", function()
    assert.equal("true\n", output_of [[
      local a = gpu.ones(4)
      local before = gpu.stats().live_bytes
      local endless = setmetatable({}, { __index = function(t, k) local _ = a + 1 return t[k] end })
      for _ = 1, 200 do pcall(function() return endless.x end) end
      for _ = 1, 50 do gpu.ones(1 << 18) end
      gpu.trim()
      print(gpu.stats().live_bytes == before)]])
  end)

  it("keeps one for the finalizer of an object that holds it, and then trims it", function()
    assert.equal("7000.0\t0\n", output_of [[
      local seen
      local function drop()
        local holder = setmetatable({}, { __gc = function(self) seen = self.array:sum() end })
        holder.array = gpu.full(1000, 7)
      end
      drop()
      gpu.trim()
      print(seen, gpu.stats().live_bytes)]])
  end)
end)

describe("a finalizer", function()
  local function finalize(fn)
    local ok, result
    setmetatable({}, {
      __gc = function()
        ok, result = pcall(fn)
      end,
    })
    collectgarbage()
    return ok, result
  end

  it("may compute, capture and use streams", function()
    local total = gpu.zeros(1)
    assert(finalize(function()
      local graph = gpu.capture(function()
        total:assign(total + gpu.full(1, 2))
      end)
      gpu.stream():run(graph.run, graph, 3)
    end))
    assert.equal(6, total[1])
  end)

  it("that interrupts a capture may look at arrays and free them, but adds no work", function()
    local target, dropped, outcomes = gpu.zeros(1), gpu.zeros(2), {}
    local graph = gpu.capture(function()
      outcomes[1] = select(2, finalize(function()
        local bytes = dropped.nbytes
        dropped:free()
        return bytes
      end))
      outcomes[2] = select(2, finalize(function()
        target:assign(7)
      end))
    end)
    graph:run()
    assert.equal(8, outcomes[1])
    assert.matches("_spec.lua:%d+: a finalizer cannot .* gpu.capture", outcomes[2])
    assert.equal(0, target[1])
  end)

  it("gets an error from an object that was collected with it", function()
    local ok, message
    do
      local holder = setmetatable({}, {
        __gc = function(self)
          ok, message = pcall(self.stream.sync, self.stream)
        end,
      })
      holder.stream = gpu.stream()
    end
    collectgarbage()
    assert.is_false(ok)
    assert.matches("was collected", message)
  end)
end)

describe("dropped handles #heavy", function()
  it("do not pile up under an incremental collector", function()
    local out = output_of [[
      collectgarbage "incremental"
      local a, peak = gpu.zeros { 2, 2 }, 0
      for _ = 1, 300000 do
        local _ = a[1]
        peak = math.max(peak, collectgarbage "count")
      end
      print(peak)
    ]]
    assert.is_true(tonumber(out) < 2048, out)
  end)

  it("stay in proportion to a large heap under an incremental collector", function()
    local out = output_of [[
      collectgarbage "incremental"
      local a, ballast, peak = gpu.zeros { 2, 2 }, {}, 0
      for i = 1, 50000 do ballast[i] = { i } end
      collectgarbage()
      local live = collectgarbage "count"
      for _ = 1, 1000000 do
        local _ = a[1]
        peak = math.max(peak, collectgarbage "count")
      end
      print(peak / live)
    ]]
    assert.is_true(tonumber(out) < 5, out)
  end)

  it("are left alone while the script has stopped the collector", function()
    local out = output_of [[
      collectgarbage "stop"
      local a, alive = gpu.zeros { 2, 2 }, setmetatable({}, { __mode = "v" })
      for turn = 1, 5000 do alive[turn] = a[1] end
      print(alive[1] ~= nil)
    ]]
    assert.equal("true\n", out)
  end)

  it("are released by a loop, however long a chain of graphs they end", function()
    local out = output_of [[
      local graph = gpu.capture(function() end)
      for _ = 1, 100000 do graph = gpu.capture(function() graph:run(2) end) end
      graph = nil
      collectgarbage()
      print "released"
    ]]
    assert.equal("released\n", out)
  end)

  it("are collected sooner when they hold more than Lua can see", function()
    local out = output_of [[
      local alive, most = setmetatable({}, { __mode = "v" }), 0
      for turn = 1, 200 do
        alive[turn], alive.count = gpu.stream(), 0
        for _ in pairs(alive) do alive.count = alive.count + 1 end
        most = math.max(most, alive.count)
      end
      print(most)
    ]]
    assert.is_true(tonumber(out) < 20, out)
  end)
end)

describe("shutting down #heavy", function()
  it("waits for work in flight", function()
    assert.equal("", output_of(BUSY))
  end)

  local places = {
    ["with work in flight"] = "leave()",
    ["inside a stream's run"] = "stream:run(leave)",
    ["inside a capture"] = "gpu.capture(function() bump:forall(1, list) leave() end)",
    ["in a coroutine"] = "gpu.capture(coroutine.wrap(function() stream:run(leave) end))",
    ["while arguments are packed"] = [[
      bump:forall(1, setmetatable({ a }, { __len = function() return 2 end, __index = leave }))
    ]],
    ["inside a finalizer"] = "setmetatable({}, { __gc = leave }) collectgarbage()",
  }
  for place, source in pairs(places) do
    it("by os.exit is clean " .. place, function()
      for _, closes in ipairs { "true", "false" } do
        output_of(("%s function leave() os.exit(3, %s) end %s"):format(BUSY, closes, source), 3)
      end
    end)
  end

  it("lets finalizers make objects of every class, which Lua then never finalizes", function()
    local out = output_of(BUSY .. [[
      last = setmetatable({}, { __gc = function()
        local b, again = gpu.ones(4), gpu.module(SOURCE)
        local made = gpu.capture(function() again:kernel("bump"):forall(4, gpu.list { b }) end)
        gpu.stream():run(made.run, made)
        kept = { again:global "calls", gpu.event():record(), b * 2 }
        print(b[1])
      end })
    ]])
    assert.equal("2.0\n", out)
  end)

  it("refuses calls from a finalizer that runs after it", function()
    local source = [[
      late = setmetatable({}, { __gc = function()
        print(pcall(gpu.zeros, 1))
        print(pcall(a.free, a))
      end })
      gpu = require "gpulua"
      a = gpu.zeros(1)
    ]]
    local result = support.run { support.build .. "/spec/faulty_lua", "/dev/stdin", input = source }
    assert.equal(0, result.code, result.err)
    assert.matches("^false\t[^\n]*:2: gpulua has shut down[^\n]*\ntrue\n$", result.out)
  end)
end)
