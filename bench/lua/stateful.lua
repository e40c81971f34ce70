-- The workloads that need setting up. Each returns the step to time, and a function that gives
-- the result after one step.
local gpu = require "gpulua"

local SAXPY_PATH = arg[0]:gsub("[^/]*$", "../saxpy.cu", 1)

local ADD_TO_EACH = [=[
__global__ void add_to_each(gpu::span<gpu::span<float>> arrays, float amount) {
  auto array = arrays[blockIdx.x];
  for (int index = threadIdx.x; index < array.size(); index += blockDim.x) array[index] += amount;
}]=]

local stateful = {}

function stateful.launch(x, start)
  local saxpy = gpu.loadmodule(SAXPY_PATH):kernel("saxpy")
  local y, count = start:copy():eval(), #x
  local geometry = { grid = count // 256, block = 256 }
  local function step()
    saxpy:launch(geometry, y, x, 0.5, count)
  end
  return step, function()
    return y
  end
end

function stateful.graph(x, start, launches)
  local launch, outcome = stateful.launch(x, start)
  local graph = gpu.capture(function()
    for _ = 1, launches do
      launch()
    end
  end)
  return function()
    graph:run()
  end, outcome
end

local function add_to_each(a, lengths, pack)
  local kernel = gpu.kernel(ADD_TO_EACH)
  local arrays = {}
  for index, part in ipairs(a:split(lengths)) do
    arrays[index] = part:copy():eval()
  end
  local argument = pack and pack(arrays) or arrays
  local geometry = { grid = #arrays, block = 1024 }
  local function step()
    kernel:launch(geometry, argument, 1)
  end
  return step, function()
    return gpu.concat(arrays)
  end
end

function stateful.table(a, lengths)
  return add_to_each(a, lengths)
end

function stateful.list(a, lengths)
  return add_to_each(a, lengths, gpu.list)
end

function stateful.download(a)
  local host = require "host"
  local buffer = host.buffer(a.nbytes)
  local function step()
    host.read(a, buffer)
  end
  return step, function()
    return gpu.frombytes(host.contents(buffer), a.dtype)
  end
end

return stateful
