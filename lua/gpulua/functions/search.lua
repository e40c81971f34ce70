-- The largest elements, and where values lie among sorted ones.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local search = {}

---@param rows gpulua.Array
---@param k integer
---@param descending boolean
---@return gpulua.Array values
---@return gpulua.Array positions
local function first_of_rows(rows, k, descending)
  -- Selection ends by comparing each of its results with each other.
  local length = rows.shape[2]
  if k > 0 and tools.suits_ranking(rows, 1) and k <= 8 * math.sqrt(length) then
    return core.rank_first(rows, k, descending)
  end
  local positions = rows:argsort { descending = descending }[{ {}, { 1, k } }]:copy()
  return core.take(rows, positions, 2, true), positions
end

---@param array gpulua.Array
---@param k integer
---@param options? integer|gpulua.TopOptions
---@return gpulua.Array values
---@return gpulua.Array positions
function search.topk(array, k, options)
  local check = checks "topk"
  check:axes_at_least(0, check:real(0, array), 1)
  k = check:integer(1, k, 0)
  local given = check:options(2, options, { axis = "integer", largest = "boolean" })
  local axis = check:axis(2, given.axis or -1, array.ndim)
  if k > array.shape[axis] then
    check:refuse(1, "axis %d has only %d elements, not %d", axis, array.shape[axis], k)
  end
  local rows, others = tools.rows(array, { axis })
  local function restored(found)
    return tools.packed(tools.moved(found:reshape(tools.joined(others, { k })), array.ndim, axis))
  end
  local values, positions = first_of_rows(rows, k, given.largest ~= false)
  return restored(values), restored(positions)
end

---@param sorted gpulua.Array
---@param values gpulua.Operand|table
---@param options? gpulua.SearchOptions
---@return any
function search.searchsorted(sorted, values, options)
  local check = checks "searchsorted"
  check:vector(0, check:real(0, sorted))
  local given = check:options(2, options, { side = { "left", "right" }, sorter = "any" })
  local sought = check:real(1, check:values(1, values, sorted))
  if given.sorter ~= nil then
    local sorter = check:vector(2, check:values(2, given.sorter, sorted))
    if #sorter ~= #sorted then check:refuse(2, "the sorter's length is not %d", #sorted) end
    sorted = core.take(sorted, sorter, 1)
  end
  local dtype = core.promote(sorted.dtype, sought.dtype)
  if dtype == "bool" then dtype = "uint8" end
  local found =
    core.search_sorted(tools.as(sorted, dtype), tools.as(sought, dtype), given.side == "right")
  return gpu.isarray(values) and found or tools.result(found)
end

---@param x gpulua.Operand|table
---@param xp gpulua.Array
---@param fp gpulua.Array
---@param options? gpulua.InterpOptions
---@return any
function search.interp(x, xp, fp, options)
  local check = checks "interp"
  local anchor = tools.anchor(x, xp)
  local places = tools.as(check:real(0, check:values(0, x, anchor)), "float64")
  xp = tools.as(check:vector(1, check:real(1, check:values(1, xp, anchor))), "float64")
  fp = check:vector(2, check:values(2, fp, anchor))
  fp = tools.as(fp, core.promote(fp.dtype, "float64"))
  local given = check:options(3, options, { left = "scalar", right = "scalar" })
  if #xp == 0 then check:refuse(1, "there are no points to interpolate between") end
  if #fp ~= #xp then check:refuse(2, "a value for each of %d points expected, got %d", #xp, #fp) end

  local after = core.search_sorted(xp, places, true)
  local lower, upper = (after - 1):maximum(1), after:minimum(#xp)
  local x0, x1 = core.take(xp, lower, 1), core.take(xp, upper, 1)
  local y0, y1 = core.take(fp, lower, 1), core.take(fp, upper, 1)
  local slope = (y1 - y0) / (x1 - x0)
  local y = slope * (places - x0) + y0
  y = gpu.where(y:isnan(), slope * (places - x1) + y1, y) -- from the end that is finite
  y = gpu.where(lower:eq(upper) | places:eq(x0) | y0:eq(y1), y0, y)
  if given.left then y = gpu.where(after:eq(1), given.left, y) end
  if given.right then y = gpu.where(places:gt(x1), given.right, y) end
  y = gpu.where(places:isnan(), places, y)
  return gpu.isarray(x) and y or tools.result(y)
end

return search
