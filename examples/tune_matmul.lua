-- Tunes a tiled matrix product: how large a tile each block takes, and how much of it each thread.
local gpu = require "gpulua"

local source = [=[
constexpr int SIDE = TILE / PATCH, DEPTH = 8; // a block has SIDE x SIDE threads

// c = a b, for n x n matrices where TILE divides n. Each thread keeps PATCH x PATCH sums.
__global__ void multiply(const float *a, const float *b, float *c, int n) {
  __shared__ float a_tile[DEPTH][TILE + 4], b_tile[DEPTH][TILE];
  int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  float sums[PATCH][PATCH] = {};
  for (int start = 0; start < n; start += DEPTH) {
    for (int i = y * SIDE + x; i < TILE * DEPTH; i += SIDE * SIDE) {
      a_tile[i % DEPTH][i / DEPTH] = a[(top + i / DEPTH) * n + start + i % DEPTH];
      b_tile[i / TILE][i % TILE] = b[(start + i / TILE) * n + left + i % TILE];
    }
    __syncthreads();
    for (int k = 0; k < DEPTH; k++)
      for (int i = 0; i < PATCH; i++)
        for (int j = 0; j < PATCH; j++)
          sums[i][j] += a_tile[k][y * PATCH + i] * b_tile[k][j * SIDE + x];
    __syncthreads();
  }
  for (int i = 0; i < PATCH; i++)
    for (int j = 0; j < PATCH; j++) c[(top + y * PATCH + i) * n + left + j * SIDE + x] = sums[i][j];
}]=]

local on_gpu = gpu.device().capability > 0
local n = on_gpu and 2048 or 128
local space = on_gpu and { TILE = { 16, 32, 64, 128 }, PATCH = { 1, 2, 4, 8 } }
  or { TILE = { 16, 64 }, PATCH = { 1, 4 } }

local a, b, c = gpu.rand { n, n }, gpu.rand { n, n }, gpu.empty { n, n }
local expected = a:matmul(b)

local best, trials = gpu.tune(space, function(p)
  local multiply = gpu.kernel(source, { defines = p })
  local blocks, side = n // p.TILE, p.TILE // p.PATCH
  local function run()
    multiply:launch({ grid = { blocks, blocks }, block = { side, side } }, a, b, c, n)
  end
  c:assign(0)
  run()
  assert((c - expected):abs():max() < 1e-3 * n, "the product is wrong")
  return run
end)

local speeds = {}
for i, trial in ipairs(trials) do
  local p = trial.params
  speeds[i] = trial.seconds and 2 * n ^ 3 / trial.seconds / 1e9 or 0
  local outcome = trial.error and trial.error:match ".*: (.*)" or ("%.1f GFLOP/s"):format(speeds[i])
  print(("PATCH %d, TILE %3d: %s"):format(p.PATCH, p.TILE, outcome))
end
print "GFLOP/s, with a row for each PATCH and a column for each TILE:"
gpu.plot(gpu.array(speeds):reshape { #space.PATCH, #space.TILE })
print(("best: PATCH %d, TILE %d"):format(best.PATCH, best.TILE))
