-- Reductions and running totals that pass over NaN.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

---@param array gpulua.Array
---@param value number
---@return gpulua.Array
local function filled(array, value)
  return tools.is_inexact(array.dtype) and gpu.where(array:isnan(), value, array) or array
end

---@param wide gpulua.Array
---@param along table
---@return gpulua.Array mean
---@return gpulua.Array count
local function mean_and_count(wide, along)
  local total = filled(wide, 0):sum(along)
  local count = (~wide:isnan()):sum(along):astype(total:abs().dtype)
  return total / count, count
end

---@param array gpulua.Array
---@param along gpulua.ReduceOptions
---@param ddof? number
---@return gpulua.Array # Still widened.
local function variance(array, along, ddof)
  local wide = tools.widened(array)
  local mean, count = mean_and_count(wide, along)
  local squares = gpu.where(wide:isnan(), 0, (wide - mean):abs() ^ 2):sum(along)
  local freedom = count - (ddof or 0)
  return gpu.where(freedom:gt(0), squares / freedom, 0 / 0)
end

---@param spread gpulua.Array
---@param array gpulua.Array
---@return gpulua.Array
local function narrowed(spread, array)
  return array.dtype:find "float16" and spread:astype(array.dtype) or spread
end

---@param name "min"|"max"
---@param worst number
---@return fun(array: gpulua.Array, along: gpulua.ReduceOptions): gpulua.Array
local function extreme(name, worst)
  return function(array, along)
    local found = gpu[name](filled(array, worst), along)
    if not tools.is_inexact(array.dtype) then return found end
    return gpu.where(array:isnan():all(along), 0 / 0, found)
  end
end

---@param name "min"|"max"
---@param worst number
---@return fun(array: gpulua.Array, along: gpulua.ReduceOptions): gpulua.Array
local function position_of_extreme(name, worst)
  return function(array, along)
    local found = extreme(name, worst)(array, along)
    if not core.is_capturing() and found:isnan():any() then
      core.fail(("nanarg%s found only NaN, which gives no position"):format(name))
    end
    return array:eq(found):argmax(along)
  end
end

local SPREAD = { ddof = "number" }
local MORE_OPTIONS = { nanmean = { dtype = "dtype" }, nanvar = SPREAD, nanstd = SPREAD }

---Each keeps its axes.
---@type table<string, fun(array: gpulua.Array, along: table, ddof?: number): gpulua.Array>
local REDUCTIONS = {
  nanmin = extreme("min", math.huge),
  nanmax = extreme("max", -math.huge),
  nanargmin = position_of_extreme("min", math.huge),
  nanargmax = position_of_extreme("max", -math.huge),
  nanmean = function(array, along)
    return narrowed(mean_and_count(tools.widened(array), along), array)
  end,
  nanvar = function(array, along, ddof)
    return narrowed(variance(array, along, ddof), array)
  end,
  nanstd = function(array, along, ddof)
    return narrowed(variance(array, along, ddof):sqrt(), array)
  end,
}

local missing = {}

for name, reduce in pairs(REDUCTIONS) do
  missing[name] = function(array, options)
    local check = checks(name)
    local given = check:reduction(1, options, check:array(0, array), MORE_OPTIONS[name])
    if given.dtype then
      if not tools.is_inexact(given.dtype) then
        check:refuse(1, "a float dtype expected, got %s", given.dtype)
      end
      array = tools.as(array, given.dtype)
    end
    return tools.reduced(reduce(array, { axis = given.axis, keepdims = true }, given.ddof), given)
  end
end

for name, identity in pairs { sum = 0, prod = 1 } do
  missing["nan" .. name] = function(array, options)
    local check = checks("nan" .. name)
    local given = check:reduction(1, options, check:array(0, array), { dtype = "dtype" })
    return gpu[name](filled(array, identity), given)
  end
  missing["nancum" .. name] = function(array, options)
    local check = checks("nancum" .. name)
    check:array(0, array)
    local given = check:options(1, options,
      { axis = "integer", dtype = "dtype", includeinitial = "boolean" })
    given.axis = check:axis(1, given.axis or -1, math.max(array.ndim, 1))
    return gpu["cum" .. name](filled(array, identity), given)
  end
end

return missing
