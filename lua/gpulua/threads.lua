-- The functions that kernels written in Lua call. The compiler knows them by identity, and never
-- runs them; the interpreter does. Both load when first used.
local core = require "gpulua.core"

local gpu, SIMULATE, SCALARS = core.gpu, "gpulua.compiler.simulate", "gpulua.compiler.scalars"

for _, name in ipairs {
  "index",
  "thread",
  "block",
  "threads",
  "blocks",
  "each",
  "barrier",
  "shared",
  "blocksum",
  "shuffle",
} do
  gpu[name] = core.defer(SIMULATE, name)
end
gpu.cast, gpu.rng = core.defer(SCALARS, "cast"), core.defer(SCALARS, "rng")

gpu.atomic, core.original_atomic = {}, {}
for _, name in ipairs { "add", "min", "max", "band", "bor", "bxor", "swap", "cas" } do
  gpu.atomic[name] = core.defer(SIMULATE, name)
  core.original_atomic[name] = gpu.atomic[name]
end

-- A script may replace any of these before the compiler loads.
core.original = {}
for name, value in next, gpu do
  core.original[name] = value
end
