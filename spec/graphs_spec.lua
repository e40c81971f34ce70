local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local function counter()
  local count = gpu.zeros(1)
  return count, gpu.capture(function()
    count:assign(count + 1)
  end)
end

describe("a graph", function()
  it("runs nothing until it is replayed", function()
    local count, graph = counter()
    assert.equal(0, count[1])
    graph:run()
    assert.equal(1, count[1])
    graph:run(10)
    graph:run(0)
    assert.equal(11, count[1])
    refuses(function()
      graph:run(-1)
    end, "bad argument #1")
  end)

  it("fixes Lua values, and reads arrays afresh", function()
    local x, y, scale = gpu.ones(2), gpu.zeros(2), 2
    local graph = gpu.capture(function()
      y:assign(x * scale + gpu.array({ 10, 20 }, "float32"))
    end)
    scale = 100
    x[1] = 5
    graph:run()
    assert.same({ 20, 22 }, y:totable())
    x:assign(0)
    graph:run()
    assert.same({ 10, 20 }, y:totable())
  end)

  it("counts as a write, so earlier results keep their values", function()
    local count, graph = counter()
    local before = count + 1
    graph:run(5)
    assert.same({ 1, 5 }, { before[1], count[1] })
  end)

  it("does not record the work of expressions from outside", function()
    local x, y = gpu.ones(1), gpu.zeros(1)
    local outside = x + 1
    local graph = gpu.capture(function()
      y:assign(outside)
    end)
    assert.equal(2, outside[1])
    x:assign(50)
    graph:run()
    assert.equal(2, y[1])
  end)

  it("holds reductions, element writes and user kernels on tables of arrays", function()
    local bump = gpu.kernel [=[
      __global__ void bump(gpu::span<gpu::span<float>> arrays) {
        for (auto a : arrays)
          for (auto i : gpu::grid_stride(a.size())) a[i] += 1;
      }]=]
    local a, b, total = gpu.zeros(3), gpu.zeros(2), gpu.zeros(1)
    local graph = gpu.capture(function()
      b[1] = 10
      bump:forall(3, { a, b })
      total:assign(gpu.concat({ a, b }):sum { keepdims = true })
    end)
    graph:run(2)
    assert.equal(2 * 3 + 11 + 2, total[1])
  end)

  it("draws random numbers afresh", function()
    local noise = gpu.zeros(8)
    local graph = gpu.capture(function()
      noise:assign(gpu.rand(8))
    end)
    graph:run()
    local first = noise:totable()
    graph:run()
    assert.are_not.same(first, noise:totable())
  end)

  it("runs on any stream, and inside another capture", function()
    local count, graph = counter()
    local stream = gpu.stream()
    local twice = gpu.capture(function()
      stream:run(graph.run, graph, 2)
    end)
    stream:run(twice.run, twice, 3)
    assert.equal(6, count[1])
  end)

  it("keeps its arrays' memory until it is collected", function()
    local before, total = support.live_bytes(), gpu.zeros(4)
    do
      local sevens = gpu.full(4, 7)
      local graph = gpu.capture(function()
        total:assign(total + sevens)
      end)
      sevens:free()
      local nines = gpu.full(4, 9):eval()
      graph:run(2)
      assert.same({ 14, 9 }, { total[4], nines[4] })
    end
    total:free()
    assert.equal(before, support.live_bytes())
  end)

  it("may be empty", function()
    local graph = gpu.capture(function() end)
    assert.equal(0, support.counts(function()
      graph:run()
    end).launches)
  end)
end)

describe("a capture", function()
  it("refuses whatever needs a result", function()
    local a, stream, event = gpu.ones(2), gpu.stream(), gpu.event():record()
    assert.equal(1, a[1])
    for _, call in ipairs {
      { ipairs(a), a, 0 },
      { a.totable, a },
      { a.sum, a },
      { tostring, a },
      { gpu.sync },
      { stream.sync, stream },
      { event.record, event },
      { event.wait, event },
      { event.done, event },
      { event.since, event, event },
      { gpu.capture, print },
    } do
      refuses(function()
        gpu.capture(function()
          call[1](table.unpack(call, 2))
        end)
      end, "capture")
    end
    assert.equal(2, a:sum())
  end)

  it("refuses later use of an array made inside it", function()
    local inside
    gpu.capture(function()
      inside = gpu.ones(2)
    end)
    refuses(function()
      inside:totable()
    end, "capture")
    assert.matches("no longer usable", tostring(inside))
  end)

  it("passes an error through unchanged, and leaves nothing behind", function()
    local a, reason = gpu.ones(2):eval(), {}
    local before = support.live_bytes()
    local _, caught = pcall(gpu.capture, function()
      a:assign((a + 1):eval())
      error(reason)
    end)
    assert.equal(reason, caught)
    assert.same({ 1, 1 }, a:totable())
    assert.equal(before, support.live_bytes())
  end)

  it("ends when its coroutine dies or tries to yield", function()
    for _, fn in ipairs { error, coroutine.yield } do
      assert.is_false(coroutine.resume(coroutine.create(gpu.capture), fn))
      assert.equal(1, gpu.ones(1)[1])
    end
  end)
end)
