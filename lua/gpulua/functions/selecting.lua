-- Reading and writing at positions that are on the device. Nothing here waits.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local selecting = {}

---@param check gpulua.Checks
---@param value any
---@param array gpulua.Array
---@return gpulua.Array
local function check_positions(check, value, array)
  local positions = check:values(1, value, check:axes_at_least(0, array, 1))
  if positions.size == 0 then return positions:astype "int64" end
  if not tools.is_integer(positions.dtype) then
    check:refuse(1, "positions must be integers, not %s", positions.dtype)
  end
  return positions
end

---@param array gpulua.Array
---@param positions gpulua.Operand|table
---@param axis? integer|gpulua.AxisOption
---@return gpulua.Array
function selecting.take(array, positions, axis)
  local check = checks "take"
  positions = check_positions(check, positions, array)
  if axis == nil and array.ndim > 1 then
    check:refuse(2, "name the axis, or use flatten to count all the elements")
  end
  return core.take(array, positions, check:axis(2, axis, array.ndim))
end

---@param array gpulua.Array
---@param positions gpulua.Array|table
---@param options? integer|gpulua.AxisOption
---@return gpulua.Array
function selecting.takealongaxis(array, positions, options)
  local check = checks "takealongaxis"
  positions = check_positions(check, positions, array)
  local axis = check:axis(2, check:options(2, options, { axis = "integer" }).axis or -1, array.ndim)
  local shape, other = array.shape, positions.shape
  if #other ~= #shape then
    check:refuse(1, "%d axes expected, got shape %s", #shape, tools.shape_text(positions))
  end
  for _, each in ipairs(tools.other_axes(#shape, { axis })) do
    if shape[each] == 1 then shape[each] = other[each] end
    if other[each] == 1 then other[each] = shape[each] end
    if shape[each] ~= other[each] then
      check:refuse(1, "axis %d has length %d, and the array's has %d", each, other[each], shape
        [each])
    end
  end
  return core.take(array:broadcast(shape), positions:broadcast(other), axis, true)
end

---@param check gpulua.Checks
---@param array gpulua.Array
---@param from any
---@param length integer
---@return gpulua.Array # The positions from `from` on.
local function run_of(check, array, from, length)
  local first = check_positions(check, from, array)
  if first.size ~= 1 then
    check:refuse(1, "one position expected, got shape %s", tools.shape_text(first))
  end
  first = first:reshape(1)
  return length == 1 and first or tools.as(first, "int64") + (tools.positions(array, length) - 1)
end

---@param array gpulua.Array
---@param from gpulua.Array|integer
---@param length integer
---@param axis? integer|gpulua.AxisOption
---@return gpulua.Array
function selecting.sliceat(array, from, length, axis)
  local check = checks "sliceat"
  local positions = run_of(check, array, from, check:integer(2, length, 0))
  return core.take(array, positions, check:axis(3, axis, array.ndim))
end

---@param array gpulua.Array
---@param from gpulua.Array|integer
---@param values gpulua.Array
---@param axis? integer|gpulua.AxisOption
---@return gpulua.Array
function selecting.assignat(array, from, values, axis)
  local check = checks "assignat"
  local chosen = check:axis(3, axis, check:array(0, array).ndim)
  if check:array(2, values).ndim ~= array.ndim then
    check:refuse(2, "%d axes expected, got shape %s", array.ndim, tools.shape_text(values))
  end
  local key = {}
  for earlier = 1, chosen - 1 do
    key[earlier] = {}
  end
  key[chosen] = run_of(check, array, from, values.shape[chosen])
  array[key] = values
  return array
end

---For an index table with several arrays: their coordinates, side by side on a last axis.
---@param ... gpulua.Array Integers, or masks, which give a coordinate for each of their axes.
---@return gpulua.Array
function selecting.coordinates(...)
  local columns = {}
  for _, selector in ipairs { ... } do
    if selector.dtype == "bool" then
      local found = gpu.findall(selector)
      columns = tools.joined(columns, found.ndim == 1 and { found } or found:unstack(2))
    elseif selector.size == 0 or tools.is_integer(selector.dtype) then
      table.insert(columns, tools.as(selector, selector.dtype == "int32" and "int32" or "int64"))
    else
      core.fail(('positions must be integers, not %s; use :astype("int64")'):format(selector.dtype))
    end
  end
  return gpu.stack({ gpu.broadcastarrays(table.unpack(columns)) }, -1)
end

return selecting
