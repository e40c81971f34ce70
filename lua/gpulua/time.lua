-- gpu.time: how long a function takes, with its work on the device included.
local core = require "gpulua.core"

local gpu, clock = core.gpu, core.clock

local DEFAULT_REPEATS = 11

---Computes the arrays among its arguments.
---@param ... any
function core.compute(...)
  for position = 1, select("#", ...) do
    local result = select(position, ...)
    if gpu.isarray(result) then result:eval() end
  end
end

---@param ... any
local function finish(...)
  core.compute(...)
  gpu.sync()
end

---@param fn function
---@param repeats? integer
---@return number seconds
function gpu.time(fn, repeats)
  local check = require "gpulua.functions.checks" "time" -- not above, which runs at every start
  if type(fn) ~= "function" then check:mismatch(1, "function", fn) end
  repeats = repeats == nil and DEFAULT_REPEATS or check:integer(2, repeats, 1)
  finish(fn())
  local times = {}
  for run = 1, repeats do
    local start = clock()
    finish(fn())
    times[run] = clock() - start
  end
  table.sort(times)
  return (times[(repeats + 1) // 2] + times[repeats // 2 + 1]) / 2
end

gpu.tune = core.defer("gpulua.tools.tune", "tune")
