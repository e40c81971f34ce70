-- concat, stack, roll and pad. Each makes its result, then assigns into views of it, so operands
-- that are still expressions are computed straight into place.
local checks = require "gpulua.arguments"
local core = require "gpulua.core"

local gpu, methods = core.gpu, core.methods

local WHOLE = {}

---The view that takes a range along one axis.
---@param array gpulua.Array
---@param axis integer
---@param range integer[]
---@return gpulua.Array
local function along(array, axis, range)
  local key = {}
  for earlier = 1, axis - 1 do
    key[earlier] = WHOLE
  end
  key[axis] = range
  return array[key]
end

---@param shape integer[]
---@return string
local function shape_text(shape)
  return "{" .. table.concat(shape, ", ") .. "}"
end

---Checks a table of arrays, and returns a plain copy of it.
---@param check gpulua.Checks
---@param arrays any
---@return gpulua.Array[]
local function check_arrays(check, arrays)
  if type(arrays) ~= "table" then check:mismatch(1, "table of arrays", arrays) end
  local parts = {}
  for position = 1, check:length(1, arrays) do
    local part = arrays[position]
    if not gpu.isarray(part) then check:mismatch(1, ("array at [%d]"):format(position), part) end
    parts[position] = part
  end
  if #parts == 0 then check:refuse(1, "the table is empty; give at least one array") end
  return parts
end

---Refuses arrays whose shapes differ anywhere but on `free_axis`.
---@param check gpulua.Checks
---@param parts gpulua.Array[]
---@param free_axis? integer
local function check_shapes(check, parts, free_axis)
  local first = parts[1].shape
  for position = 2, #parts do
    local shape = parts[position].shape
    local agrees = #shape == #first
    for axis = 1, #first do
      agrees = agrees and (axis == free_axis or shape[axis] == first[axis])
    end
    if not agrees then
      local rule = free_axis and ("may differ only on axis %d"):format(free_axis) or "must be equal"
      local format = "array %d has shape %s and the first has %s; shapes %s"
      check:refuse(1, format, position, shape_text(shape), shape_text(first), rule)
    end
  end
end

---@param parts gpulua.Array[]
---@param shape integer[]
---@return gpulua.Array # Not yet filled, in the parts' common dtype.
local function room_for(parts, shape)
  local dtype = parts[1].dtype
  for _, part in ipairs(parts) do
    dtype = core.promote(dtype, part.dtype)
  end
  return core.empty_beside(parts[1], shape, dtype)
end

---@param parts gpulua.Array[] Their shapes agree off the axis.
---@param axis integer
---@return gpulua.Array
local function join(parts, axis)
  local lengths, total = {}, 0
  for position, part in ipairs(parts) do
    lengths[position] = part.shape[axis]
    total = math.min(total + lengths[position], math.maxinteger // 2) -- never wraps around
  end
  local shape = parts[1].shape
  shape[axis] = total
  local result = room_for(parts, shape)
  for position, place in ipairs(result:split(lengths, axis)) do
    place:assign(parts[position]):free()
  end
  return result
end

---@param arrays gpulua.Array[]
---@param axis? integer
---@return gpulua.Array
function gpu.concat(arrays, axis)
  local check = checks "concat"
  local parts = check_arrays(check, arrays)
  if parts[1].ndim == 0 then check:refuse(1, "arrays with no axes are joined by gpu.stack") end
  axis = check:axis(2, axis, parts[1].ndim)
  check_shapes(check, parts, axis)
  return join(parts, axis)
end

---@param arrays gpulua.Array[]
---@param axis? integer
---@return gpulua.Array
function gpu.stack(arrays, axis)
  local check = checks "stack"
  local parts = check_arrays(check, arrays)
  axis = check:axis(2, axis, parts[1].ndim + 1)
  check_shapes(check, parts)
  local shape = parts[1]:unsqueeze(axis).shape
  shape[axis] = #parts
  local result = room_for(parts, shape)
  for position, part in ipairs(parts) do
    local place <close> = along(result, axis, { position, position })
    place:squeeze(axis):assign(part):free()
  end
  return result
end

---@param array gpulua.Array
---@param shift integer
---@param axis? integer
---@return gpulua.Array
function methods.roll(array, shift, axis)
  local check = checks "roll"
  local shape = check:array(0, array).shape
  shift, axis = check:integer(1, shift), check:axis(2, axis, #shape)
  local length = shape[axis]
  if length == 0 or shift % length == 0 then return array:copy() end
  local pieces = array:split({ length - shift % length, shift % length }, axis)
  return join({ pieces[2], pieces[1] }, axis)
end

---How each mode continues an axis of `length`: how many values it mirrors, leaving out `skip` at
---the edge, and the period with which the whole then repeats.
---@type table<string, fun(length: integer): mirrored: integer, skip: integer, period: integer>
local CONTINUATIONS = {
  wrap = function(length)
    return 0, 0, length
  end,
  symmetric = function(length)
    return length, 0, 2 * length
  end,
  reflect = function(length)
    return length - 1, 1, 2 * length - 2
  end,
}

---Fills `line` along the axis from its first `length` positions.
---@param line gpulua.Array
---@param axis integer
---@param length integer
---@param mode string
local function extend(line, axis, length, mode)
  local filled, total = length, line.shape[axis]
  local function append(count, source)
    along(line, axis, { filled + 1, filled + count }):assign(along(line, axis, source))
    filled = filled + count
  end
  if filled == total then return end
  if mode == "edge" or length == 1 then return append(total - filled, { length, length }) end
  local mirrored, skip, period = CONTINUATIONS[mode](length)
  mirrored = math.min(mirrored, total - filled)
  if mirrored > 0 then append(mirrored, { length - skip, length - skip - mirrored + 1, -1 }) end
  while filled < total do -- each turn doubles what is filled
    local span = filled - filled % period
    local count = math.min(span, total - filled)
    append(count, { filled - span + 1, filled - span + count })
  end
end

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
---@param value? gpulua.Scalar What "constant" fills with.
---@return gpulua.Array
function methods.pad(array, widths, mode, value)
  local check = checks "pad"
  local lengths = check:array(0, array).shape
  local before, after = check_widths(check, widths, #lengths)
  local constant = mode == nil or mode == "constant"
  if not (constant or mode == "edge" or CONTINUATIONS[mode]) then
    check:refuse(2, 'unknown mode; use "constant", "edge", "reflect", "symmetric" or "wrap"')
  end
  if value ~= nil and not constant then check:refuse(3, 'only "constant" takes a value') end
  local shape, inner = {}, {}
  for axis, length in ipairs(lengths) do
    shape[axis] = before[axis] + length + after[axis]
    inner[axis] = { before[axis] + 1, before[axis] + length }
    if length == 0 and shape[axis] > 0 and not constant then
      check:refuse(2, 'axis %d is empty, so only "constant" can pad it', axis)
    end
  end
  if #shape == 0 then return array:copy() end

  local result = core.empty_beside(array, shape, array.dtype)
  result[inner] = array
  if value == nil then value = array.dtype ~= "bool" and 0 end
  -- Each axis is padded across the borders of the earlier ones, which fills the corners.
  for axis, length in ipairs(lengths) do
    inner[axis] = WHOLE
    local region = result[inner]
    if constant then
      along(region, axis, { 1, before[axis] }):assign(value)
      along(region, axis, { before[axis] + length + 1 }):assign(value)
    else
      ---@cast mode -nil
      extend(along(region, axis, { before[axis] + 1 }), axis, length, mode)
      extend(along(region, axis, { 1, before[axis] + length }):flip(axis), axis, length, mode)
    end
  end
  return result
end
