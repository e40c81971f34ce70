-- The script of live.c. Change these numbers while it runs.
local gpu = require "gpulua"

local WAVELENGTH, SPEED, TRAIL = 2.5, 0.15, 0.5

--- Gives one frame, with values from 0 to 1. `world` keeps its contents across reloads.
---@param world { rows: integer, columns: integer, glow: gpulua.Array? }
---@param frame integer
---@return gpulua.Array
return function(world, frame)
  local y = 2 * (gpu.range(1, world.rows, "float32"):reshape { world.rows, 1 } - world.rows / 2)
  local x = gpu.range(1, world.columns, "float32") - world.columns / 2
  local wave = (1 + gpu.sin(gpu.sqrt(x * x + y * y) / WAVELENGTH - SPEED * frame)) / 2
  world.glow = TRAIL * (world.glow or gpu.zeros(wave.shape)) + (1 - TRAIL) * wave
  return world.glow
end
