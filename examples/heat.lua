-- Heat spreads through a square plate whose edge is held at zero. The stencil is written with
-- slices, and fuses into one pass with no temporaries.
local gpu = require "gpulua"

local size, steps, rate = 257, 400, 0.2

local wave = gpu.linspace(0, 3 * math.pi, size):sin()
local start = wave:unsqueeze(2) * wave
local plate = start:copy()

local function shifted(down, right)
  return plate[{ { 2 + down, down - 2 }, { 2 + right, right - 2 } }]
end
local inner = shifted(0, 0)
local north, south, west, east = shifted(-1, 0), shifted(1, 0), shifted(0, -1), shifted(0, 1)

for _ = 1, steps do
  inner:assign(inner + rate * (north + south + west + east - 4 * inner))
end

-- A product of sines keeps its shape under this stencil, and shrinks by a known factor each step.
local factor = (1 - 4 * rate * (1 - math.cos(3 * math.pi / (size - 1)))) ^ steps
local worst = (plate - factor * start):abs():max()
print(("after %d steps the peak is %.5f; theory says %.5f"):format(steps, plate:max(), factor))
assert(worst < 1e-4, "the plate strays from the exact solution by " .. worst)
