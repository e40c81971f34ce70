-- Lua's comparisons of numbers, and what their outcomes tell of integers' ranges.
local numbers = require "gpulua.compiler.numbers"
local values = require "gpulua.compiler.values"

local as, constant, define, format = values.as, values.constant, numbers.define, string.format
local min, max = math.min, math.max
local LOWEST, HIGHEST = math.mininteger, math.maxinteger

local comparisons = {}

local FOLD = {
  eq = function(a, b)
    return a == b
  end,
  lt = function(a, b)
    return a < b
  end,
  le = function(a, b)
    return a <= b
  end,
}
local SYMBOLS = { eq = " == ", lt = " < ", le = " <= " }

local function compare_ranges(event, a, b)
  if event == "eq" then return (a.high < b.low or b.high < a.low) and values.FALSE or nil end
  if FOLD[event](a.high, b.low) then return values.TRUE end
  if not FOLD[event](a.low, b.high) then return values.FALSE end
end

local function is_exact_in(value, ctype)
  local limit = ctype == "float" and 1 << 24 or 1 << 53
  return value.type ~= "integer" or value.low >= -limit and value.high <= limit
end

---@param m gpulua.Machine
---@param event "eq"|"lt"|"le"
---@param a gpulua.Value
---@param b gpulua.Value
---@return gpulua.Value
function comparisons.compare(m, event, a, b)
  if a.known and b.known then return constant(FOLD[event](a.value, b.value)) end
  local _, ctype = numbers.float_type(a, b)
  if a.type == "integer" and b.type == "integer" then
    local outcome = compare_ranges(event, a, b)
    if outcome then return outcome end
    ctype = values.ctype_for(min(a.low, b.low), max(a.high, b.high))
  elseif not (is_exact_in(a, ctype) and is_exact_in(b, ctype)) then
    -- Lua compares an integer with a float exactly.
    ctype = "double"
    if not (is_exact_in(a, ctype) and is_exact_in(b, ctype)) then
      local code = format(
        "order(%s, %s)%s0",
        as(a, a.low and "long long" or ctype),
        as(b, b.low and "long long" or ctype),
        SYMBOLS[event]
      )
      return define(m, values.boolean(code), a, b)
    end
  end
  return define(m, values.boolean(as(a, ctype) .. SYMBOLS[event] .. as(b, ctype)), a, b)
end

---The operands of a comparison, given its outcome.
---@param event "eq"|"lt"|"le"
---@param outcome boolean
---@param a gpulua.Value
---@param b gpulua.Value
---@return gpulua.Value a
---@return gpulua.Value b
function comparisons.refine(event, outcome, a, b)
  if a.type ~= "integer" or b.type ~= "integer" or event == "eq" then return a, b end
  local gap = (event == "lt") == outcome and 1 or 0
  local lesser, greater = outcome and a or b, outcome and b or a
  lesser, greater =
    values.narrowed(lesser, LOWEST, greater.high - gap),
    values.narrowed(greater, lesser.low + gap, HIGHEST)
  if not lesser.known and (not lesser.limit or lesser.limit == greater.code) then
    lesser = values.with(
      lesser,
      { limit = greater.code, slack = max(lesser.limit and lesser.slack or 0, gap) }
    )
  end
  return outcome and lesser or greater, outcome and greater or lesser
end

return comparisons
