-- The classic matrix product through tiles in shared memory, for any sizes and strides.
local gpu = require "gpulua"

local TILE = 16

local source = [=[
using Matrix = gpu::view<const float, 2>;

__device__ float padded(Matrix m, long long row, long long column) {
  return row < m.shape(0) && column < m.shape(1) ? m(row, column) : 0.0f;
}

__global__ void multiply(Matrix a, Matrix b, gpu::view<float, 2> c) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  auto column = gpu::index(0), row = gpu::index(1);
  int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (long long start = 0; start < a.shape(1); start += TILE) {
    a_tile[y][x] = padded(a, row, start + x);
    b_tile[y][x] = padded(b, start + y, column);
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < c.shape(0) && column < c.shape(1)) c(row, column) = sum;
}]=]
local multiply = gpu.kernel(source, { defines = { TILE = TILE } })

local function tiles(length)
  return (length + TILE - 1) // TILE
end

local rows, inner, columns = 100, 70, 90
local a = gpu.rand { rows, inner }
local b = gpu.rand({ columns, inner }).T -- a view takes a transpose as it is
local c = gpu.empty { rows, columns }
multiply:launch({ grid = { tiles(columns), tiles(rows) }, block = { TILE, TILE } }, a, b, c)

local difference = (c - a:matmul(b)):abs():max()
print(("%d x %d product, within %.1e of matmul"):format(rows, columns, difference))
assert(difference < 1e-3)
