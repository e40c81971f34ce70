-- A kernel is plain CUDA C++: this one has a zeroed local array and calls sin.
local gpu = require "gpulua"

local harmonics = gpu.kernel [=[
__global__ void harmonics(gpu::span<const double> angles, int terms, gpu::span<double> wave) {
  auto i = gpu::index();
  if (i >= wave.size()) return;
  double partial[4] = {};
  for (int k = 0; k < terms; k++) partial[k % 4] += sin((2 * k + 1) * angles[i]) / (2 * k + 1);
  wave[i] = partial[0] + partial[1] + partial[2] + partial[3];
}]=]

local n, terms = 1000, 25
local angles = gpu.linspace(0, 2 * math.pi, n, "float64")
local wave = gpu.empty(n, "float64")
harmonics:forall(n, angles, terms, wave)

for i, angle in ipairs(angles) do
  local expected = 0
  for k = 1, 2 * terms, 2 do
    expected = expected + math.sin(k * angle) / k
  end
  assert(math.abs(wave[i] - expected) < 1e-12)
end
print(("a square wave from %d harmonics peaks at %.4f"):format(terms, wave:max()))
