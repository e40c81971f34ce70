-- Fails each allocation that a state makes only once, with a new state for each:
--   faulty_lua spec/faults/cold.lua KIND FOLDER SCENARIO
-- The scenario "open" opens the module and its device. Prints how many allocations there were.
local faults = require "faults"

local kind, folder, name, step = ...

local function open_and_use()
  return require("gpulua").array({ 7 })[1]
end

--- In the new state. Returns whether the fault was reached, and what the call gave in the end.
local function trial()
  local operands, call = {}, open_and_use
  if name ~= "open" then
    operands, call = require("spec.faults.scenarios")[name](folder)
  end
  local reached, ok, result = faults.call(kind, step, call)
  if not ok then
    assert(reached and result:find "memory", result)
    result = call()
  end
  return (reached and "+" or "-") .. require("spec.faults.checks").fingerprint { result, operands }
end

if step then return trial() end

-- This keeps a GPU's context alive, which takes long to make. The source is new, so that the
-- compiler is loaded now, and not by the first trial that misses the cache.
require("gpulua").module("// " .. folder)
collectgarbage() -- or the module would go between two trials, and change the count
collectgarbage()

local function run_trial(nth)
  local outcome = faults.run("spec/faults/cold.lua", kind, folder, name, nth)
  return outcome:sub(1, 1) == "+",
    outcome:sub(2),
    ("%d allocations, %d files"):format(faults.held())
end

local _, expected, holdings = run_trial(math.maxinteger)
for nth = 1, math.maxinteger do
  local reached, result, held = run_trial(nth)
  assert(result == expected, ("%s %d: expected %s, got %s"):format(kind, nth, expected, result))
  assert(held == holdings, ("%s %d: %s became %s"):format(kind, nth, holdings, held))
  if not reached then return print(nth - 1) end
end
