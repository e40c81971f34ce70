-- Medians and quantiles. The ranks are worked out on the device, so nothing waits for a count.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

-- Each rank takes a few passes over its row, so beyond this many a sort is quicker.
local MOST_RANKS = 8
local METHODS = { "linear", "lower", "higher", "nearest", "midpoint" }

---@param rows gpulua.Array
---@param places gpulua.Array Whole floats from 0: a row of them for each row, or one for all.
---@return gpulua.Array # The elements that sorting would put there.
local function ranked(rows, places)
  local ranks = (places + 1):astype("int64"):broadcast { #rows, places.shape[2] }
  local count = ranks.shape[2]
  if count >= 1 and count <= MOST_RANKS and tools.suits_ranking(rows, count) then
    return core.rank_find(rows, ranks)
  end
  return core.take(rows:sort(), ranks, 2, true)
end

---@param rows gpulua.Array
---@param places gpulua.Array Floats from 0.
---@param method string
---@return gpulua.Array
local function between_ranks(rows, places, method)
  if method == "lower" then return ranked(rows, places:floor()) end
  if method == "higher" then return ranked(rows, places:ceil()) end
  if method == "nearest" then return ranked(rows, places:round()) end
  local count = places.shape[2]
  local both, dtype = tools.widened(ranked(rows, gpu.concat({ places:floor(), places:ceil() }, 2)))
  local low, high = table.unpack(both:split({ count, count }, 2))
  local part = places - places:floor()
  part = tools.as(method == "midpoint" and part:ceil() / 2 or part, both.dtype)
  -- The second form survives infinities, and a gap that overflows.
  local gap = high - low
  local from_nearer = gpu.where(part:lt(0.5), low + gap * part, high - gap * (1 - part))
  local mixed = gpu.where(gap:isfinite(), from_nearer, low * (1 - part) + high * part)
  return tools.as(gpu.where(low:eq(high), low, mixed), dtype)
end

---@param array gpulua.Array
---@param fractions gpulua.Array With at most one axis, which comes first in the result.
---@param options table<string, any>
---@param skips_nan boolean
---@return any
local function quantiles(array, fractions, options, skips_nan)
  local rows, others = tools.rows(array, options.axis)
  if rows.shape[2] == 0 then
    rows = tools.full(rows, { #rows, 1 }, 0 / 0, select(2, tools.widened(rows)))
  end
  rows = tools.packed(rows):eval()
  local has_nan, each_row = tools.is_inexact(rows.dtype), { axis = 2, keepdims = true }
  local last = rows.shape[2] - 1 ---@type any
  if has_nan and skips_nan then last = (last - rows:isnan():sum(each_row)):maximum(0) end
  local found = between_ranks(rows, fractions:reshape { 1, fractions.size } * last, options.method)
  if has_nan and not skips_nan then found = gpu.where(rows:isnan():any(each_row), 0 / 0, found) end

  if options.keepdims then
    others = array.shape
    for _, axis in ipairs(options.axis) do
      others[axis] = 1
    end
  end
  found = tools.packed(found.T):reshape(tools.joined(fractions.shape, others))
  return options.keepdims and found or tools.result(found)
end

---@param name string
---@param skips_nan boolean
---@return fun(array: gpulua.Array, options?: integer|gpulua.ReduceOptions): any
local function median(name, skips_nan)
  return function(array, options)
    local check = checks(name)
    local given = check:reduction(1, options, check:real(0, array))
    given.method = "midpoint"
    return quantiles(array, tools.full(array, {}, 0.5, "float64"), given, skips_nan)
  end
end

---@param name string
---@param skips_nan boolean
---@return fun(array: gpulua.Array, q: any, options?: integer|gpulua.QuantileOptions): any
local function quantile(name, skips_nan)
  return function(array, q, options)
    local check = checks(name)
    local given = check:reduction(2, options, check:real(0, array), { method = METHODS })
    if gpu.isarray(q) then q = q:totable() end
    for _, fraction in ipairs(check:list(1, q)) do
      if type(fraction) ~= "number" or not (fraction >= 0 and fraction <= 1) then
        check:mismatch(1, "number from 0 to 1", fraction)
      end
    end
    return quantiles(array, tools.as(check:values(1, q, array), "float64"), given, skips_nan)
  end
end

return {
  median = median("median", false),
  nanmedian = median("nanmedian", true),
  quantile = quantile("quantile", false),
  nanquantile = quantile("nanquantile", true),
}
