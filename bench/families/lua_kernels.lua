-- Kernels written in Lua, each beside the same algorithm as a CUDA string with the same checks.
local gpu = require "gpulua"

local TILE <const> = 16
local BLOCK <const> = 256
local BINS <const> = 256
local GRID = { grid = 132 * 16, block = BLOCK }

local family = {}

-- `prepare(kernel, ...)` returns the step to time, and the array that holds its result.
local function compare(name, fn, source, prepare)
  for suffix, code in pairs { [""] = fn, _cuda = source } do
    family["prepare_" .. name .. suffix] = function(...)
      local step, result = prepare(gpu.kernel(code), ...)
      return step, function()
        return result
      end
    end
  end
end

compare(
  "saxpy",
  function(a, x, y)
    for i in gpu.each(#y) do
      y[i] = y[i] + a * x[i]
    end
  end,
  [=[
__global__ void saxpy(float a, gpu::span<const float> x, gpu::span<float> y) {
  for (auto i : gpu::grid_stride(y.size())) y[i] += a * x[i];
}]=],
  function(kernel, x, y)
    local sum, shape = y:copy():eval(), { grid = (#y + BLOCK - 1) // BLOCK, block = BLOCK }
    return function()
      kernel:launch(shape, 0.5, x, sum)
    end, sum
  end
)

local function tiles(matrix)
  local grid = { (matrix.shape[2] + TILE - 1) // TILE, (#matrix + TILE - 1) // TILE }
  return { grid = grid, block = { TILE, TILE } }
end

compare(
  "stencil",
  function(u, out)
    local i, j = gpu.index(2), gpu.index(1)
    if i > 1 and i < #u and j > 1 and j < u.shape[2] then
      out[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1])
    end
  end,
  [=[
__global__ void stencil(gpu::view<const float, 2> u, gpu::view<float, 2> out) {
  int i = gpu::index(1), j = gpu::index(0);
  if (i > 0 && i < u.shape(0) - 1 && j > 0 && j < u.shape(1) - 1)
    out(i, j) = 0.25f * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1));
}]=],
  function(kernel, u)
    local out, shape = gpu.zeros(u.shape):eval(), tiles(u)
    return function()
      kernel:launch(shape, u, out)
    end, out
  end
)

local function padded(m, row, column)
  return row <= #m and column <= m.shape[2] and m[row][column] or 0
end

compare(
  "matmul",
  function(a, b, c)
    local a_tile, b_tile = gpu.shared { TILE, TILE }, gpu.shared { TILE, TILE }
    local x, y, column, row = gpu.thread(1), gpu.thread(2), gpu.index(1), gpu.index(2)
    local sum = 0
    for start = 0, a.shape[2] - 1, TILE do
      a_tile[y][x] = padded(a, row, start + x)
      b_tile[y][x] = padded(b, start + y, column)
      gpu.barrier()
      for k = 1, TILE do
        sum = sum + a_tile[y][k] * b_tile[k][x]
      end
      gpu.barrier()
    end
    if row <= #c and column <= c.shape[2] then c[row][column] = sum end
  end,
  [=[
constexpr int TILE = 16;
using Matrix = gpu::view<const float, 2>;

__device__ float padded(Matrix m, int row, int column) {
  return row < m.shape(0) && column < m.shape(1) ? m(row, column) : 0.0f;
}

__global__ void multiply(Matrix a, Matrix b, gpu::view<float, 2> c) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, column = gpu::index(0), row = gpu::index(1);
  float sum = 0;
  for (int start = 0; start < a.shape(1); start += TILE) {
    a_tile[y][x] = padded(a, row, start + x);
    b_tile[y][x] = padded(b, start + y, column);
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < c.shape(0) && column < c.shape(1)) c(row, column) = sum;
}]=],
  function(kernel, a, b)
    local c = gpu.empty { #a, b.shape[2] }
    local shape = tiles(c)
    return function()
      kernel:launch(shape, a, b, c)
    end, c
  end
)

local Vector = {}
Vector.__index = Vector

local function vector(x, y, z)
  return setmetatable({ x = x, y = y, z = z }, Vector)
end
function Vector.__add(a, b)
  return vector(a.x + b.x, a.y + b.y, a.z + b.z)
end
function Vector.__sub(a, b)
  return vector(a.x - b.x, a.y - b.y, a.z - b.z)
end
function Vector.__mul(a, k)
  return vector(a.x * k, a.y * k, a.z * k)
end
function Vector:dot(b)
  return self.x * b.x + self.y * b.y + self.z * b.z
end

local function position(body)
  return vector(body[1], body[2], body[3])
end

compare(
  "nbody",
  function(bodies, out)
    for i in gpu.each(#bodies) do
      local here, pull = position(bodies[i]), vector(0, 0, 0)
      for _, body in ipairs(bodies) do
        local offset = position(body) - here
        local inverse = gpu.rsqrt(offset:dot(offset) + 0.01)
        pull = pull + offset * (body[4] * inverse * inverse * inverse)
      end
      out[i][1], out[i][2], out[i][3] = pull.x, pull.y, pull.z
    end
  end,
  [=[
__global__ void nbody(gpu::view<const float, 2> bodies, gpu::view<float, 2> out) {
  int count = bodies.shape(0);
  for (auto i : gpu::grid_stride(count)) {
    float x = bodies(i, 0), y = bodies(i, 1), z = bodies(i, 2), ax = 0, ay = 0, az = 0;
    for (int j = 0; j < count; j++) {
      float dx = bodies(j, 0) - x, dy = bodies(j, 1) - y, dz = bodies(j, 2) - z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      float k = bodies(j, 3) * inverse * inverse * inverse;
      ax += dx * k, ay += dy * k, az += dz * k;
    }
    out(i, 0) = ax, out(i, 1) = ay, out(i, 2) = az;
  }
}]=],
  function(kernel, bodies)
    local out, shape =
      gpu.empty { #bodies, 3 }, { grid = (#bodies + BLOCK - 1) // BLOCK, block = BLOCK }
    return function()
      kernel:launch(shape, bodies, out)
    end, out
  end
)

compare(
  "mandelbrot",
  function(counts, step, limit)
    local row, column = gpu.index(2), gpu.index(1)
    if row > #counts or column > counts.shape[2] then return end
    local a, b = (column - 1) * step - 2, (row - 1) * step - 1.5
    local x, y, count = 0.0, 0.0, 0
    while count < limit and x * x + y * y <= 4 do
      x, y = x * x - y * y + a, 2 * x * y + b
      count = count + 1
    end
    counts[row][column] = count
  end,
  [=[
__global__ void mandelbrot(gpu::view<int, 2> counts, double step, int limit) {
  int row = gpu::index(1), column = gpu::index(0);
  if (row >= counts.shape(0) || column >= counts.shape(1)) return;
  double a = column * step - 2, b = row * step - 1.5, x = 0, y = 0;
  int count = 0;
  for (; count < limit && x * x + y * y <= 4; count++) {
    double next = x * x - y * y + a;
    y = 2 * x * y + b, x = next;
  }
  counts(row, column) = count;
}]=],
  function(kernel, side, limit)
    local counts = gpu.empty({ side, side }, "int32")
    local shape = tiles(counts)
    return function()
      kernel:launch(shape, counts, 3 / side, limit)
    end, counts
  end
)

local function strided(values)
  return #values < GRID.grid * BLOCK and { grid = 4, block = BLOCK } or GRID
end

compare(
  "histogram",
  function(values, counts)
    local mine, thread = gpu.shared(BINS, "int32"), gpu.thread()
    mine[thread] = 0
    gpu.barrier()
    for i in gpu.each(#values) do
      gpu.atomic.add(mine, math.floor((values[i] - 0.5) * (BINS - 1)) + 1, 1)
    end
    gpu.barrier()
    gpu.atomic.add(counts, thread, mine[thread])
  end,
  [=[
constexpr int BINS = 256;

__global__ void histogram(gpu::span<const float> values, gpu::span<int> counts) {
  __shared__ int memory[BINS];
  gpu::span<int> mine(memory, BINS);
  mine[threadIdx.x] = 0;
  __syncthreads();
  for (auto i : gpu::grid_stride(values.size()))
    atomicAdd(&mine[(int)floorf((values[i] - 0.5f) * (BINS - 1))], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], mine[threadIdx.x]);
}]=],
  function(kernel, values)
    local counts, shape = gpu.zeros(BINS, "int32"):eval(), strided(values)
    return function()
      kernel:launch(shape, values, counts)
    end, counts
  end
)

compare(
  "reduction",
  function(values, total)
    local sum = 0
    for i in gpu.each(#values) do
      sum = sum + values[i]
    end
    sum = gpu.blocksum(sum)
    if gpu.thread() == 1 then gpu.atomic.add(total, 1, sum) end
  end,
  [=[
__global__ void reduction(gpu::span<const float> values, gpu::span<float> total) {
  float sum = 0;
  for (auto i : gpu::grid_stride(values.size())) sum += values[i];
  sum = gpu::block_sum(sum);
  if (threadIdx.x == 0) atomicAdd(&total[0], sum);
}]=],
  function(kernel, values)
    local total, shape = gpu.zeros(1):eval(), strided(values)
    return function()
      kernel:launch(shape, values, total)
    end, total
  end
)

-- Each step reads a function that the compiler has not met, so nothing comes from its caches.
function family.prepare_translation(x, stages)
  local lines = {
    "local gpu = ...",
    "return function(x, out)",
    "for i in gpu.each(#x) do",
    "local v = x[i]",
  }
  for stage = 1, stages do
    lines[#lines + 1] = ([[
      do
        local p, sum = { x = v, y = %d }, 0
        for k = 1, 3 do
          sum = sum + math.sqrt(p.x * k + p.y)
        end
        if sum > 6 then v = sum / 4 else v = math.max(sum, v) - 1 end
      end
      v = v * 0.5 + x[#x + 1 - i] ]]):format(stage)
  end
  local source, count = table.concat(lines, "\n") .. "\nout[i] = v\nend\nend", 0
  local out, kernel = gpu.empty(#x), nil
  return function()
    count = count + 1
    kernel = gpu.kernel(assert(load(source, "=translation " .. count))(gpu))
    kernel:source(x, out)
  end, function()
    kernel:forall(#x, x, out)
    return out
  end
end

return family
