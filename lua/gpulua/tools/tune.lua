-- gpu.tune: times every combination of some parameters.
local core = require "gpulua.core"
local check = require "gpulua.functions.checks" "tune"

local gpu = core.gpu

local MAX_COMBINATIONS = 1 << 20
-- A wait costs some microseconds, so brief work is timed in batches that last this long.
local BATCH_SECONDS, MAX_BATCH, REPEATS = 5e-4, 256, 7

---The parameters' names, in order, and how many combinations they make.
---@param space table
---@return string[] names
---@return integer count
local function read_space(space)
  local names, count = {}, 1
  for name, values in pairs(space) do
    if type(name) ~= "string" or type(values) ~= "table" or check:length(1, values) < 1 then
      check:refuse(1, "each name needs a list of values, as in {TILE = {16, 32}}")
    end
    names[#names + 1] = name
    if #values > MAX_COMBINATIONS // count then
      check:refuse(1, "the limit is %d combinations", MAX_COMBINATIONS)
    end
    for i = 1, #values do
      if values[i] == nil then check:refuse(1, "value %d of '%s' is nil; remove it", i, name) end
    end
    count = count * #values
  end
  table.sort(names)
  return names, count
end

---The last name's value changes fastest.
---@param space table
---@param names string[]
---@param position integer from 0
---@return table<string, any>
local function combination(space, names, position)
  local params = {}
  for i = #names, 1, -1 do
    local values = space[names[i]]
    params[names[i]] = values[position % #values + 1]
    position = position // #values
  end
  return params
end

---@param prepare function
---@param params table<string, any>
---@return number seconds
local function measure(prepare, params)
  local run = prepare(params)
  if type(run) ~= "function" then
    error("no function was returned for these parameters; return one that launches the kernel", 0)
  end
  local once = gpu.time(run, 1)
  if once >= BATCH_SECONDS then return gpu.time(run, REPEATS) end
  local batch = math.min(MAX_BATCH, math.ceil(BATCH_SECONDS / math.max(once, 1e-9)))
  return gpu.time(function()
    for _ = 1, batch do
      core.compute(run())
    end
  end, REPEATS) / batch
end

---Whether trying the next combination would be pointless, or unwanted.
---@param problem any
---@return boolean
local function is_final(problem)
  return type(problem) == "string"
    and (string.find(problem, "device %S+ is lost") or string.find(problem, "interrupted!")) ~= nil
end

local tuner = {}

---@param space table<string, any[]>
---@param prepare function
---@param extra any
---@return table<string, any> best
---@return gpulua.Trial[] trials
function tuner.tune(space, prepare, extra)
  if type(space) ~= "table" then check:mismatch(1, "table", space) end
  if type(prepare) ~= "function" then check:mismatch(2, "function", prepare) end
  if extra ~= nil then check:refuse(3, "no value expected") end
  local names, count = read_space(space)
  local trials, best = {}, nil
  gpu.sync() -- an earlier fault is no combination's
  for position = 0, count - 1 do
    local trial = { params = combination(space, names, position) }
    local ran, result = pcall(measure, prepare, combination(space, names, position))
    if not ran and is_final(result) then error(result, 0) end
    if ran then
      trial.seconds = result
    else
      trial.error = tostring(result)
      pcall(gpu.sync) -- nor is a fault of this one's the next one's
    end
    if ran and (not best or result < best.seconds) then best = trial end
    trials[position + 1] = trial
  end
  if best then return best.params, trials end
  return core.fail("none of the combinations ran; the first one's error: " .. trials[1].error)
end

return tuner
