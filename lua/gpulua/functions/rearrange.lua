-- concat, stack, roll and pad: their arguments are checked here, and their results made in C.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu, shape_text = core.gpu, tools.shape_text

local rearrange = {}

---Checks a table of arrays, and returns a plain copy of it.
---@param check gpulua.Checks
---@param arrays any
---@return gpulua.Array[]
local function check_arrays(check, arrays)
  if type(arrays) ~= "table" then check:mismatch(1, "table of arrays", arrays) end
  local parts = { nil, nil, nil, nil } -- with room, as growing it would take longer than the checks
  for position = 1, check:length(1, arrays) do
    local part = arrays[position]
    if not gpu.isarray(part) then check:mismatch(1, ("array at [%d]"):format(position), part) end
    parts[position] = part
  end
  if #parts == 0 then check:refuse(1, "the table is empty; give at least one array") end
  return parts
end

---@param check gpulua.Checks
---@param parts gpulua.Array[]
---@param axis integer
---@param stacks boolean
---@return gpulua.Array
local function join(check, parts, axis, stacks)
  local joined, misfit = core.join(parts, axis, stacks)
  if not joined then
    local rule = stacks and "must be equal" or ("may differ only on axis %d"):format(axis)
    local format = "array %d has shape %s and the first has %s; shapes %s"
    check:refuse(1, format, misfit, shape_text(parts[misfit]), shape_text(parts[1]), rule)
  end
  return joined
end

---@param arrays gpulua.Array[]
---@param axis? integer
---@return gpulua.Array
function rearrange.concat(arrays, axis)
  local check = checks "concat"
  local parts = check_arrays(check, arrays)
  if parts[1].ndim == 0 then check:refuse(1, "arrays with no axes are joined by gpu.stack") end
  return join(check, parts, check:axis(2, axis, parts[1].ndim), false)
end

---@param arrays gpulua.Array[]
---@param axis? integer
---@return gpulua.Array
function rearrange.stack(arrays, axis)
  local check = checks "stack"
  local parts = check_arrays(check, arrays)
  return join(check, parts, check:axis(2, axis, parts[1].ndim + 1), true)
end

---@param array gpulua.Array
---@param shift integer
---@param axis? integer
---@return gpulua.Array
function rearrange.roll(array, shift, axis)
  local check = checks "roll"
  local shape = check:array(0, array).shape
  shift, axis = check:integer(1, shift), check:axis(2, axis, #shape)
  local length = shape[axis]
  if length == 0 or shift % length == 0 then return array:copy() end
  return core.pad(array, axis, shift % length, length, "wrap")
end

local MODES = { constant = true, edge = true, reflect = true, symmetric = true, wrap = true }

---The widths before and after each axis, from a width, a pair, or a pair for each axis.
---@param check gpulua.Checks
---@param widths any
---@param ndim integer
---@return integer[] before, integer[] after
local function check_widths(check, widths, ndim)
  local per_axis = type(widths) == "table" and type(widths[1]) == "table"
  if per_axis and check:length(1, widths) ~= ndim then
    check:refuse(1, "a pair for each of %d axes expected, got %s", ndim, #widths)
  end
  local before, after = {}, {}
  for axis = 1, ndim do
    local pair = widths
    if per_axis then pair = widths[axis] end
    if type(pair) ~= "table" then
      pair = { pair, pair }
    elseif check:length(1, pair) ~= 2 then
      check:refuse(1, "{before, after} expected, got %s values", #pair)
    end
    before[axis], after[axis] = check:integer(1, pair[1], 0), check:integer(1, pair[2], 0)
    if math.max(before[axis], after[axis]) > 2 ^ 56 then check:refuse(1, "a width is over 2^56") end
  end
  return before, after
end

---@param array gpulua.Array
---@param widths integer|integer[]|integer[][]
---@param mode? "constant"|"edge"|"reflect"|"symmetric"|"wrap"
---@param value? gpulua.Scalar|gpulua.Array What "constant" fills with.
---@return gpulua.Array
function rearrange.pad(array, widths, mode, value)
  local check = checks "pad"
  local lengths = check:array(0, array).shape
  local before, after = check_widths(check, widths, #lengths)
  local constant = mode == nil or mode == "constant"
  if not (constant or MODES[mode]) then
    check:refuse(2, 'unknown mode; use "constant", "edge", "reflect", "symmetric" or "wrap"')
  end
  if value ~= nil and not constant then check:refuse(3, 'only "constant" takes a value') end
  if gpu.isarray(value) then
    ---@cast value gpulua.Array
    local is_inside = core.empty_beside(array, {}, "bool"):assign(true):broadcast(lengths)
    return gpu.where(is_inside:pad(widths), array:pad(widths), value:astype(array.dtype))
  end
  local result = array
  for axis, length in ipairs(lengths) do
    local total = before[axis] + length + after[axis]
    if length == 0 and total > 0 and not constant then
      check:refuse(2, 'axis %d is empty, so only "constant" can pad it', axis)
    end
    if total > length then
      result = core.pad(result, axis, before[axis], total, mode or "constant", value)
    end
  end
  return rawequal(result, array) and array:copy() or result
end

return rearrange
