-- Each element beside its neighbours: windows and differences.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local MOST_DIFFERENCES = 1000

local sliding = {}

---@param array gpulua.Array
---@param lengths integer|integer[]
---@param options? integer|gpulua.WindowOptions
---@return gpulua.Array
function sliding.windows(array, lengths, options)
  local check = checks "windows"
  local ndim = check:array(0, array).ndim
  lengths = check:list(1, lengths)
  local given = check:options(2, options, { axis = "any", step = "any" })
  local axes = given.axis == nil and tools.other_axes(ndim, tools.sequence(ndim - #lengths))
    or check:axes(2, given.axis, ndim)
  if #lengths ~= #axes then
    check:refuse(1, "a length for each of %d axes expected, got %d", #axes, #lengths)
  end
  local steps = type(given.step) == "table" and check:list(2, given.step)
  if steps and #steps ~= #axes then
    check:refuse(2, "a step for each of %d axes expected, got %d", #axes, #steps)
  end
  array = array:broadcast(array.shape)
  for index, axis in ipairs(axes) do
    local length = check:integer(1, lengths[index], 0)
    local step = check:integer(2, steps and steps[index] or given.step or 1, 1)
    if length > array.shape[axis] then
      check:refuse(1, "axis %d has only %d elements, not %d", axis, array.shape[axis], length)
    end
    array = tools.along(core.windows(array, axis, length), axis, { 1, -1, step })
  end
  return array
end

---@param array gpulua.Array
---@param options? integer|gpulua.DiffOptions
---@return gpulua.Array
function sliding.diff(array, options)
  local check = checks "diff"
  check:axes_at_least(0, array, 1)
  local given = check:options(1, options,
    { axis = "integer", n = "integer", prepend = "any", append = "any" })
  local axis, n = check:axis(1, given.axis or -1, array.ndim), check:integer(1, given.n or 1, 0)
  if n > MOST_DIFFERENCES then check:refuse(1, "the limit for 'n' is %d", MOST_DIFFERENCES) end
  if n == 0 then return array:copy() end
  local function border(value)
    if value == nil then return {} end
    local part, shape = check:values(1, value, array), array.shape
    if tools.is_number(value) then -- weak, so it must fit
      part = tools.full(array, {}, value, gpu.resulttype(array, value))
    end
    shape[axis] = part.shape[axis] or 1
    if part.ndim > 0 and table.concat(part.shape, " ") ~= table.concat(shape, " ") then
      local format = "an end of shape %s does not fit shape %s; they may differ only on axis %d"
      check:refuse(1, format, tools.shape_text(part), tools.shape_text(array), axis)
    end
    return { part:broadcast(shape) }
  end
  local parts = tools.joined(border(given.prepend), { array }, border(given.append))
  if #parts > 1 then array = gpu.concat(parts, axis) end
  for _ = 1, n do
    local length = array.shape[axis]
    local later = tools.along(array, axis, { 2, length })
    local earlier = tools.along(array, axis, { 1, math.max(length - 1, 0) })
    array = array.dtype == "bool" and later:ne(earlier) or later - earlier
  end
  return array
end

return sliding
