-- The ways to disturb a call at its nth step. Each checks the outcome against `expected`, and
-- says whether the call had that many steps.
local checks = require "spec.faults.checks"
local faults = require "faults"
local gpu = require "gpulua"

local disturbances = {}

local function check_success(expected, operands, result)
  checks.same("the result", expected.result, checks.fingerprint(result))
  checks.same("the operands", expected.after, checks.fingerprint(operands))
end

-- Only the host's failure and Lua's second are final; the others are retried after a collection.
for kind, may_refuse in pairs { host = true, lua = true, device = false, ["lua once"] = false } do
  disturbances[kind] = function(step, expected, operands, call)
    gpu.trim() -- so that the call finds nothing to reuse
    collectgarbage "stop" -- Lua drops a finalizer that it has no memory to call
    local reached, ok, result = faults.call(kind, step, call)
    collectgarbage "restart"
    if not ok then
      assert(reached and may_refuse and tostring(result):find "memory", result)
      if kind == "host" then checks.names_line(result) end
      checks.same("the operands of a refused call", expected.before, checks.fingerprint(operands))
      result = call()
    end
    check_success(expected, operands, result)
    return reached
  end
end

-- A young collection waits for the heap to grow by a hundredth, unless its debt is cleared.
local function hasten_collection()
  collectgarbage "restart"
end

--- As pcall, with a collection at nearly each allocation and `mischief` as the nth one's finalizer.
local function with_finalizer(mode, step, mischief, call)
  local countdown, failure = step, nil
  local ticker = {}
  function ticker.__gc()
    countdown = countdown - 1
    if countdown > 0 then setmetatable({}, ticker) end
    if countdown == 0 then failure = select(2, pcall(mischief)) end
  end
  if mode == "incremental" then
    collectgarbage(mode, 1, 1000, 40)
  else
    collectgarbage(mode, 1)
  end
  collectgarbage()
  setmetatable({}, ticker)
  debug.sethook(hasten_collection, "c")
  local ok, result = pcall(call)
  debug.sethook()
  local reached = countdown == 0
  countdown = -1
  collectgarbage("incremental", 200, 100, 13)
  assert(not failure or failure:find("gpu.capture", 1, true), failure)
  return reached, ok, result
end

local function meddle()
  local own = gpu.ones(6)
  own:assign(own * 2 + own)
  assert(own[1] == 3)
  pcall(own.reshape, own, 5)
  gpu.trim()
end

for _, mode in ipairs { "incremental", "generational" } do
  disturbances[mode .. " freeing"] = function(step, expected, operands, call)
    local reached, ok, result = with_finalizer(mode, step, function()
      for _, operand in ipairs(operands) do
        if gpu.isarray(operand) then operand:free() end
      end
    end, call)
    if not ok then
      checks.names_line(result)
      assert(reached and result:find "freed", result)
    elseif checks.fingerprint(result) ~= expected.result then
      assert(checks.fingerprint(result):find "array %(freed%)", "a wrong result")
    end
    return reached
  end

  disturbances[mode .. " meddling"] = function(step, expected, operands, call)
    local reached, ok, result = with_finalizer(mode, step, meddle, call)
    assert(ok, result)
    check_success(expected, operands, result)
    return reached
  end
end

return disturbances
