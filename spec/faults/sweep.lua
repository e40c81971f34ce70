-- Disturbs each scenario at its first step, then at its second, and so on to its end:
--   faulty_lua spec/faults/sweep.lua DISTURBANCE FOLDER [SCENARIO]
-- Prints how many steps there were. The disturbances are in disturbances.lua.
local checks = require "spec.faults.checks"
local disturbances = require "spec.faults.disturbances"
local scenarios = require "spec.faults.scenarios"

local kind, folder, only = ...
warn "@on" -- errors in finalizers

local function expectations(scenario)
  local before = checks.fingerprint((scenario(folder)))
  local operands, call = scenario(folder)
  local result = checks.fingerprint(call())
  return { before = before, result = result, after = checks.fingerprint(operands) }
end

local function sweep(name)
  local scenario = assert(scenarios[name], "no such scenario")
  local expected = expectations(scenario)
  for step = 1, math.maxinteger do
    local ok, reached = pcall(disturbances[kind], step, expected, scenario(folder))
    if not ok then error(("%s, %s %d: %s"):format(name, kind, step, reached), 0) end
    collectgarbage()
    if not reached then return step - 1, checks.holdings() end
  end
end

local total = 0
for _, name in ipairs(only and { only } or checks.sorted_keys(scenarios)) do
  local steps, holdings
  checks.settles(name .. " leaks", function()
    steps, holdings = sweep(name)
    return holdings
  end)
  total = total + steps
end
print(total)
