-- The functions that come with the Lua compiler, which loads when first used. It knows by identity
-- those that kernels call, and never runs them; the interpreter does.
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

gpu.vectorize = core.defer("gpulua.compiler.vectorize", "vectorize")
core.methods.reduce = core.defer("gpulua.compiler.folds", "reduce")
core.methods.scan = core.defer("gpulua.compiler.folds", "scan")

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
