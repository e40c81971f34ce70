-- The plate of heat.lua, cut into a band of rows for each rank: mpirun -n 3 gpulua heat_ranks.lua
local gpu = require "gpulua"

local world = gpu.world()
local inner_rows, steps, rate = 240, 200, 0.2
local size, band_rows = inner_rows + 2, inner_rows // world.size
assert(inner_rows % world.size == 0, "the count of ranks must divide " .. inner_rows)

local wave = gpu.linspace(0, 3 * math.pi, size):sin()

-- A band has a row of each neighbour's at either end. At the plate's ends those are its edge.
local first = (world.rank - 1) * band_rows + 1
local band = (wave:slice(first, first + band_rows + 1):unsqueeze(2) * wave):copy()

local function shifted(down, right)
  return band[{ { 2 + down, down - 2 }, { 2 + right, right - 2 } }]
end
local inner = shifted(0, 0)
local north, south, west, east = shifted(-1, 0), shifted(1, 0), shifted(0, -1), shifted(0, 1)

for _ = 1, steps do
  inner:assign(inner + rate * (north + south + west + east - 4 * inner))
  world:halo(band)
end

local peak = world:allreduce(inner:max(), { op = "max" })
local plate = world:gather(inner)
if world.rank == 1 then
  local factor = (1 - 4 * rate * (1 - math.cos(3 * math.pi / (size - 1)))) ^ steps
  local inside = wave:slice(2, -2)
  local worst = (plate - factor * inside:unsqueeze(2) * inside):abs():max()
  print(("after %d steps the peak is %.7f, and the total %.4f"):format(steps, peak, plate:sum()))
  assert(worst < 1e-4, "the plate strays from the exact solution by " .. worst)
end
