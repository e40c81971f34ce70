-- What the scripts that run in faulty_lua share.
local faults = require "faults"
local gpu = require "gpulua"

local checks = {}

function checks.sorted_keys(values)
  local keys = {}
  for key in pairs(values) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

--- A string that equal values, and only those, share.
function checks.fingerprint(value)
  if gpu.isarray(value) then
    return ("%s{%s}%q"):format(value.dtype, table.concat(value.shape, ","), value:tobytes())
  end
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  for position, key in ipairs(checks.sorted_keys(value)) do
    parts[position] = key .. "=" .. checks.fingerprint(value[key])
  end
  return "{" .. table.concat(parts, " ") .. "}"
end

function checks.same(what, expected, actual)
  if expected ~= actual then
    error(("%s: expected %s, got %s"):format(what, expected:sub(1, 300), actual:sub(1, 300)), 0)
  end
end

--- What the runtime holds once all garbage is gone.
function checks.holdings()
  collectgarbage()
  gpu.trim()
  return ("%d device bytes, %d allocations, %d files"):format(gpu.stats().live_bytes, faults.held())
end

--- Calls `round`, which returns the holdings, until two calls in a row agree. A cache fills once,
--- though not always in the first round: a CPU worker takes its memory when it first wins a block.
--- A leak grows every time.
function checks.settles(what, round)
  local before, after = round(), round()
  for _ = 1, 3 do
    if before == after then return end
    before, after = after, round()
  end
  checks.same(what, before, after)
end

function checks.names_line(message)
  local placed = type(message) == "string" and message:find "^[^\n]*spec/faults/%w+%.lua:%d+: "
  if not placed then error("an error without the script's line: " .. tostring(message), 0) end
end

return checks
