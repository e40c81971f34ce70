-- The script of simulation.c: spreads heat round a ring of cells that the host owns.
local gpu = require "gpulua"

local spread = gpu.kernel [=[
__global__ void spread(gpu::span<const float> before, gpu::span<float> after, float rate) {
  auto n = before.size();
  for (auto i : gpu::grid_stride(n))
    after[i] = before[i] + rate * (before[(i + n - 1) % n] - 2 * before[i] + before[(i + 1) % n]);
}]=]

return function(heat)
  spread:forall(#heat, heat:copy(), heat, 0.25)
end
