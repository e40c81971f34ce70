-- Random generators with a state of their own. Each method runs the gpu function of its name, with
-- that state in place of the shared one.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"

local gpu = core.gpu

local generators, methods = {}, {}
local METATABLE = { __name = "gpulua.generator", __index = methods }

---Each generator's seed and counter.
---@type table<table, integer[]>
local states = setmetatable({}, { __mode = "k" })

for name in ("seed rand randn randint permutation choice multinomial"):gmatch "%a+" do
  local draw = gpu[name]
  methods[name] = core.defer("gpulua.functions.generator", name)
  generators[name] = function(generator, ...)
    local state = states[generator]
    if not state then
      core.fail(("calling '%s' on bad self (generator expected); use a colon"):format(name))
    end
    if core.is_capturing() then
      core.fail("a graph draws from the shared generator only; use gpu." .. name .. " in a capture")
    end
    local seed, counter = core.swap_random(state[1], state[2])
    local succeeded, result = pcall(draw, ...)
    state[1], state[2] = core.swap_random(seed, counter)
    if not succeeded then error(result, 0) end
    return result
  end
end

---@param seed integer
---@return gpulua.Generator
function generators.generator(seed)
  local check, generator = checks "generator", setmetatable({}, METATABLE)
  states[generator] = { check:integer(1, seed), 0 }
  return generator
end

return generators
