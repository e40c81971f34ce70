-- The distinct values of an array, and how often each occurs.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local sets = {}

---@param integers gpulua.Array Not empty.
---@return integer least
---@return integer greatest
local function extremes(integers)
  local kept = { keepdims = true }
  local least, greatest = gpu.eval(integers:min(kept), integers:max(kept))
  return least:item(), greatest:item()
end

---What `unique` may give, each made only when it is asked for.
---@class gpulua.Distinct
---@field values gpulua.Array
---@field indices fun(): gpulua.Array
---@field inverse fun(): gpulua.Array
---@field counts fun(): gpulua.Array

---For integers in a narrow range, marking those that occur is quicker than a sort.
---@param flat gpulua.Array
---@param wants_counts boolean
---@return gpulua.Distinct?
local function by_marking(flat, wants_counts)
  if #flat == 0 or not tools.is_integer(flat.dtype) then return nil end
  local least, greatest = extremes(flat)
  if not math.ult(greatest - least, math.min(#flat, 1 << 30)) then return nil end
  local length = greatest - least + 1
  local wide = flat.nbytes < 4 * #flat and flat:astype("int32") or flat
  if least < 0 and flat.dtype == "uint64" then wide = flat:astype("int64") end
  local slots = least == 1 and wide or wide - least + 1
  -- For bools "add" reads before it writes, so a value that recurs costs few writes.
  local marks = wants_counts and tools.tally(slots, length)
    or tools.full(flat, { length }, false, "bool"):scatter(slots, true, "add")
  local found = gpu.findall(marks)
  return {
    values = (found + (least - 1)):astype(flat.dtype),
    indices = function()
      local first = tools.full(flat, { length }, #flat, "int64")
      return first:scatter(slots, tools.positions(flat, #flat), "min"):gather(found)
    end,
    inverse = function()
      return marks:astype("bool"):cumsum():gather(slots)
    end,
    counts = function()
      return marks:gather(found)
    end,
  }
end

---@param flat gpulua.Array
---@return gpulua.Array # Complex numbers go by their real parts, then their imaginary ones.
local function sorting_order(flat)
  if not tools.is_complex(flat.dtype) then return flat:argsort() end
  local order = flat:imag():argsort()
  return order:gather(gpu.where(flat:isnan(), 0 / 0, flat:real()):gather(order):argsort())
end

---@param flat gpulua.Array
---@param options gpulua.UniqueOptions
---@return gpulua.Distinct
local function by_sorting(flat, options)
  local needs_order = options.indices or options.inverse or tools.is_complex(flat.dtype)
  local order = needs_order and sorting_order(flat) or flat
  local sorted = needs_order and flat:gather(order) or flat:sort()
  local is_first = tools.full(flat, { math.min(#flat, 1) }, true, "bool")
  if #flat > 1 then
    local earlier = sorted:slice(1, -2)
    local differs = sorted:slice(2):ne(earlier)
    if options.equalnan ~= false then differs = differs & ~earlier:isnan() end
    is_first = gpu.concat { is_first, differs }
  end
  local needs_starts = options.indices or options.counts
  local starts = needs_starts and gpu.findall(is_first) or flat
  return {
    values = needs_starts and sorted:gather(starts) or core.compact(sorted, is_first),
    indices = function()
      return order:gather(starts)
    end,
    inverse = function()
      return core.empty_beside(flat, { #flat }, "int64"):scatter(order, is_first:cumsum())
    end,
    counts = function()
      return starts:diff { append = #flat + 1 }
    end,
  }
end

local UNIQUE_OPTIONS =
{ indices = "boolean", inverse = "boolean", counts = "boolean", equalnan = "boolean" }

---@param array gpulua.Array
---@param options? gpulua.UniqueOptions
---@return gpulua.Array ...
function sets.unique(array, options)
  local check = checks "unique"
  local flat = check:array(0, array):flatten():eval()
  local given = check:options(1, options, UNIQUE_OPTIONS)
  local distinct = by_marking(flat, given.counts) or by_sorting(flat, given)
  local results = { distinct.values }
  if given.indices then table.insert(results, distinct.indices()) end
  if given.inverse then table.insert(results, distinct.inverse():reshape(array.shape)) end
  if given.counts then table.insert(results, distinct.counts()) end
  return table.unpack(results)
end

---@param labels gpulua.Array
---@param options? gpulua.CountOptions
---@return gpulua.Array
function sets.bincount(labels, options)
  local check = checks "bincount"
  if #check:vector(0, labels) == 0 then labels = labels:astype "int64" end -- as gpu.array {} is not
  if not tools.is_integer(labels.dtype) then
    check:refuse(0, 'integers expected, got %s; use :astype("int64")', labels.dtype)
  end
  local given = check:options(1, options, { weights = "any", minlength = "integer" })
  local length = check:integer(1, given.minlength or 0, 0)
  local weights = given.weights ~= nil and check:vector(1, check:values(1, given.weights, labels))
  if weights and #weights ~= #labels then
    check:refuse(1, "a weight for each of %d values expected, got %d", #labels, #weights)
  end
  if #labels > 0 then
    local least, greatest = extremes(labels:eval())
    if least < 1 or greatest < 1 then
      local format = "values count from 1, but one is %d; add 1 to values that count from 0"
      check:refuse(0, format, math.min(least, greatest))
    end
    length = math.max(length, greatest)
  end
  return tools.tally(labels, length, weights or nil)
end

return sets
