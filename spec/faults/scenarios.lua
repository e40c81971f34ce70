-- One call of each feature, for sweep.lua to disturb. A scenario makes its operands, and returns
-- them with the call. The call may change them in its last step only, so that a refusal can be
-- required to have changed nothing.
local faults = require "faults"
local gpu = require "gpulua"

local scenarios = {}

local function vector()
  return gpu.array({ 3, 1, 4, 1, 5, 9 }, "float32")
end

local function matrix()
  return vector():reshape { 2, 3 }
end

--- A scenario whose operands are a vector and a matrix.
local function plain(name, call)
  scenarios[name] = function(folder)
    local v, m = vector(), matrix()
    return { v, m }, function()
      return call(v, m, folder)
    end
  end
end

plain("create", function()
  return { gpu.zeros(3), gpu.full({ 2, 2 }, 7), gpu.eye(2), gpu.array { { 1, 2 }, { 3, 4 } } }
end)

plain("ramps", function()
  return { gpu.range(1, 4, "float32"), gpu.linspace(0, 1, 3) }
end)

plain("transfer", function(v, m)
  return { m:totable(), m.T:tobytes(), gpu.frombytes(v:tobytes(), "bool"), v:to "cpu" }
end)

plain("describe", function(_, m)
  return { tostring(m), m.shape, m.strides, m.dtype, gpu.device().id, #gpu.devices() }
end)

plain("views", function(v, m)
  local parts = v:split { 2, 4 }
  return { parts, m[2], m[{ {}, 2 }], m:flip(1):flatten(), v:unsqueeze(1), v:reinterpret "int32" }
end)

plain("world", function(v, m)
  local world = gpu.world()
  return { world:allgather { v = v, both = gpu.list { v, m } }, world:scatter(m, { axis = 2 }) }
end)

plain("fuse", function(v)
  return (v * 2 + v):eval()
end)

plain("store an operand", function(v)
  return ((v * 2 + v):slice(1, 3):copy()):eval()
end)

plain("assign", function(v)
  v:assign(v * 2 + v)
end)

plain("assign an overlap", function(v)
  v[{ { 2, -1 } }] = v:slice(1, -2)
end)

plain("assign a table", function(_, m)
  m[1] = { 7, 8, 9 }
end)

plain("read elements", function(v, m)
  return { v[2], m[{ 2, 3 }], v:slice(1, 1):item() }
end)

plain("reduce", function(v, m)
  return { v:sum(), m:sum(1), v:dot(v) }
end)

plain("complex numbers", function(v)
  local z = v * gpu.complex(1, 2)
  return { z:totable(), z:sum() }
end)

plain("compute with lists", function(v, m)
  local list = gpu.list { v, m }
  local twice = list + list
  return { twice:sum(), (twice + twice)[2], twice[1] }
end)

plain("assign a list", function(v, m)
  local list = gpu.list { v, m }
  local kept = list + list
  list:assign(kept + list)
end)

plain("spread", function(v)
  return v:var()
end)

plain("scan", function(v)
  return v:cumsum()
end)

plain("sort", function(v)
  return v:argsort()
end)

plain("mask", function(v)
  return { v[v:gt(2)], gpu.findall(v:gt(2)) }
end)

plain("write through a mask", function(v)
  v[v:gt(2)] = 0
end)

plain("gather", function(v)
  return v:gather { 6, 1 }
end)

plain("scatter", function(v)
  v:scatter({ 2, 2 }, { 10, 20 }, "add")
end)

plain("histogram", function(v)
  return v:histogram(3, 0, 9)
end)

plain("matmul", function(_, m)
  return m:matmul(m.T)
end)

plain("fft", function(v)
  return gpu.fft.irfft(gpu.fft.rfft(v, { n = 37 }))
end)

plain("linalg", function(_, m)
  return gpu.linalg.eigvalsh(m:matmul(m.T))
end)

plain("rearrange", function(v)
  return { gpu.concat { v, v }, gpu.stack { v, v }, v:roll(2), v:pad(1) }
end)

plain("streams and events", function(v)
  local stream, event = gpu.stream(), gpu.event()
  local copy = stream:run(v.copy, v)
  event:record():wait()
  stream:sync()
  return copy
end)

plain("time", function(v)
  return gpu.time(function()
    return v:copy()
  end, 1) >= 0
end)

function scenarios.random()
  gpu.seed(1)
  return {}, function()
    return gpu.rand(4)
  end
end

scenarios["write under a reader"] = function()
  local v = vector()
  v[1] = 8
  return { v, v * 2 + v }, function()
    v[3] = 7
  end
end

scenarios["assign by swapping a block"] = function()
  local long = gpu.ones(1 << 15)
  local inner = long:slice(2, -2)
  return { long, inner }, function()
    inner:assign(inner * 2 + inner)
  end
end

local SOURCE = [[
  struct Step { float by; gpu::span<gpu::span<float>> arrays; };
  __device__ float total[2];
  __global__ void bump(Step step, int *calls) {
    if (gpu::index() > 0) return;
    for (auto a : step.arrays)
      for (auto &x : a) x += step.by;
    if (calls) ++*calls;
  }
]]
local OPTIONS = { defines = { UNUSED = 1 }, name = "bump" }

local compiled
local function bump()
  compiled = compiled or gpu.kernel(SOURCE, OPTIONS)
  return compiled
end

function scenarios.module()
  return {}, function()
    local module = gpu.module(SOURCE, OPTIONS)
    return { module:kernel("bump").params, module:global "total", module:layout("Step").size }
  end
end

function scenarios.launch()
  local kernel, v, m, calls = bump(), vector(), matrix(), { 0 }
  return { v, m, calls, v * 2 + v }, function()
    kernel:forall(1, { by = 1, arrays = { v, m } }, calls)
  end
end

scenarios["launch a list"] = function()
  local kernel, v, m = bump(), vector(), matrix()
  return { v, m }, function()
    kernel:launch({ grid = 1, block = 1 }, { by = 1, arrays = gpu.list { v, m } }, gpu.null)
  end
end

local function record(v, m)
  return gpu.capture(function()
    v:assign(v * 2 + v)
    m:assign(gpu.rand { 2, 3 })
    m[1] = { 7, 8, 9 }
    bump():forall(1, { by = 1, arrays = { v, m } }, gpu.null)
  end)
end

function scenarios.capture()
  local v, m = vector(), matrix()
  gpu.seed(1)
  bump()
  return { v, m }, function()
    record(v, m):run()
  end
end

function scenarios.replay()
  local v, m = vector(), matrix()
  local graph = record(v, m)
  gpu.seed(1)
  v[1] = 8
  return { v, m, v * 2 + v }, function()
    graph:run()
  end
end

plain("npy", function(_, m, folder)
  gpu.save(folder .. "/m.npy", m.T)
  return gpu.load(folder .. "/m.npy")
end)

plain("npz", function(v, m, folder)
  gpu.save(folder .. "/both.npz", { v = v, m = m })
  return gpu.load(folder .. "/both.npz")
end)

plain("png", function(_, m, folder)
  gpu.imsave(folder .. "/m.png", m)
  return gpu.imload(folder .. "/m.png")
end)

plain("embedding", function(v)
  local copy, lent = faults.embed(v)
  return { copy, lent }
end)

return scenarios
