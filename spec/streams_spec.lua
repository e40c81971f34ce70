local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

-- Slow enough that work on another stream would overtake it, unless made to wait.
local slow_fill = gpu.kernel [=[
__global__ void slow_fill(gpu::span<float> out, float value) {
  for (volatile int turn = 0; turn < 2000000; turn = turn + 1) {}
  for (auto i : gpu::grid_stride(out.size())) out[i] = value;
}]=]

local function fill_slowly(array, value)
  slow_fill:launch({ grid = 1, block = 1 }, array, value)
end

describe("a stream", function()
  it("passes arguments and results through run", function()
    local results = table.pack(gpu.stream():run(function(...)
      return select("#", ...), ...
    end, 1, nil))
    assert.same({ 2, 1, n = 3 }, results)
  end)

  it("makes an array that changes streams wait for its last write #heavy", function()
    local a, first, second = gpu.zeros(64), gpu.stream(), gpu.stream()
    first:run(fill_slowly, a, 7)
    local doubled = second:run(function()
      return (a * 2):eval()
    end)
    assert.equal(14 * 64, doubled:sum())
  end)

  it("makes a write wait for reads on other streams #heavy", function()
    local a, delay = gpu.ones(64):eval(), gpu.zeros(1)
    local copy = gpu.stream():run(function()
      fill_slowly(delay, 0)
      return a:copy():eval()
    end)
    a:assign(5)
    assert.same({ 64, 320 }, { copy:sum(), a:sum() })
  end)

  it("never lets late writes reach the next user of their memory #heavy", function()
    local stream, sevens = gpu.stream(), gpu.empty(64)
    stream:run(fill_slowly, sevens, 7)
    sevens:free()
    local nines = gpu.full(64, 9):eval()
    stream:sync()
    assert.equal(9 * 64, nines:sum())
  end)

  it("finishes its work after it is collected #heavy", function()
    local a = gpu.zeros(64)
    gpu.stream():run(fill_slowly, a, 3)
    collectgarbage()
    assert.equal(3, gpu.stream():run(a.max, a))
  end)

  it("passes errors through unchanged, from nested runs too", function()
    local outer, inner, reason = gpu.stream(), gpu.stream(), {}
    local _, caught = pcall(outer.run, outer, inner.run, inner, error, reason)
    assert.equal(reason, caught)
    refuses(function()
      outer:run(5)
    end, "function expected")
  end)

  it("runs inside a coroutine and around one, but is never yielded across", function()
    local stream = gpu.stream()
    local run = coroutine.wrap(stream.run)
    assert.equal(1, run(stream, coroutine.wrap(coroutine.yield), 1))
    local ok, message = coroutine.resume(coroutine.create(stream.run), stream, coroutine.yield)
    assert.is_false(ok)
    assert.matches("yield", message)
  end)
end)

describe("an event", function()
  it("is done once waited for, and times the work between two #heavy", function()
    local a, start, finish = gpu.zeros(1), gpu.event(), gpu.event()
    assert.equal(start, start:record())
    fill_slowly(a, 1)
    finish:record()
    assert.equal(1, support.counts(function()
      finish:wait()
    end).syncs)
    assert.is_true(start:done() and finish:done())
    assert.is_true(finish:since(start) > 0)
  end)

  it("has nothing to wait for or measure until it is recorded", function()
    local event = gpu.event()
    event:wait()
    assert.is_true(event:done())
    refuses(function()
      gpu.event():record():since(event)
    end, "not been recorded")
  end)
end)

describe("gpu.time", function()
  it("warms up, then computes and waits for what each call returns", function()
    local a, calls = gpu.ones(4):eval(), 0
    local counts = support.counts(function()
      local seconds = gpu.time(function()
        calls = calls + 1
        return nil, "other", a + 1
      end, 4)
      assert.is_true(seconds > 0)
    end)
    assert.same({ 5, 5, 5 }, { calls, counts.launches, counts.syncs })
  end)

  it("refuses bad arguments", function()
    refuses(function()
      gpu.time(1)
    end, "function expected")
    refuses(function()
      gpu.time(print, 0)
    end, "bad argument #2 to 'time'")
  end)
end)
