-- In a Lua kernel, gpu.zeros makes an array of the thread's own, and math.sin is the GPU's.
local gpu = require "gpulua"

local function square_wave(angle, terms)
  local partial = gpu.zeros(4, "float64")
  for k = 0, terms - 1 do
    partial[k % 4 + 1] = partial[k % 4 + 1] + math.sin((2 * k + 1) * angle) / (2 * k + 1)
  end
  return partial[1] + partial[2] + partial[3] + partial[4]
end

local harmonics = gpu.kernel(function(angles, terms, wave)
  local i = gpu.index()
  if i <= #wave then wave[i] = square_wave(angles[i], terms) end
end)

local n, terms = 1000, 25
local angles = gpu.linspace(0, 2 * math.pi, n, "float64")
local wave = gpu.empty(n, "float64")
harmonics:forall(n, angles, terms, wave)

-- The same function runs on the host.
for i = 1, n, 111 do
  assert(math.abs(wave[i] - square_wave(angles[i], terms)) < 1e-12)
end
print(("a square wave from %d harmonics peaks at %.4f"):format(terms, wave:max()))
