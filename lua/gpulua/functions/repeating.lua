-- tile and repeateach.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local repeating = {}

---@param check gpulua.Checks
---@param position integer
---@param length integer
---@param count any
---@return integer
local function times(check, position, length, count)
  count = check:integer(position, count, 0)
  if length * (count + 0.0) > 2 ^ 56 then
    check:refuse(position, "the result has over 2^56 elements")
  end
  return length * count
end

---Copies an array that is seen as `before` into one that is seen as `after`, and has `shape`.
---Axes of length 1 are left out, so that fewer arrays meet the limit on axes.
---@param array gpulua.Array
---@param before integer[]
---@param after integer[]
---@param shape integer[]
---@return gpulua.Array
local function spread(array, before, after, shape)
  local result = core.empty_beside(array, shape, array.dtype)
  for axis = #after, 1, -1 do
    if after[axis] == 1 then
      table.remove(before, axis)
      table.remove(after, axis)
    end
  end
  if result.size > 0 then result:reshape(after):assign(array:reshape(before)) end
  return result
end

---@param array gpulua.Array
---@param counts integer|integer[]
---@return gpulua.Array
function repeating.tile(array, counts)
  local check = checks "tile"
  local ndim = check:array(0, array).ndim
  counts = tools.extended(check:list(1, counts), ndim)
  if #counts > 8 then check:refuse(1, "too many axes; the limit is 8") end
  local before, after, shape = {}, {}, {}
  local lengths = tools.extended(array.shape, #counts)
  for axis, length in ipairs(lengths) do
    shape[axis] = times(check, 1, length, counts[axis])
    before, after = tools.joined(before, { 1, length }),
      tools.joined(after, { counts[axis], length })
  end
  if #shape <= 4 then return spread(array, before, after, shape) end
  -- Twice as many axes could pass the limit, so take one at a time.
  array = array:reshape(lengths)
  for axis, count in ipairs(counts) do
    local _, outer = tools.lengths(array, tools.sequence(axis - 1))
    local inner = array.size // math.max(outer, 1)
    lengths[axis] = shape[axis]
    array = spread(array, { outer, 1, inner }, { outer, count, inner }, lengths)
  end
  return array
end

---@param array gpulua.Array
---@param counts integer|integer[]|gpulua.Array
---@param options? integer|gpulua.AxisOption
---@return gpulua.Array
function repeating.repeateach(array, counts, options)
  local check = checks "repeateach"
  check:array(0, array)
  local given = check:options(2, options, { axis = "integer" }).axis
  if not given then array = array:flatten() end
  local axis, shape = check:axis(2, given, array.ndim), array.shape
  if type(counts) == "number" then
    local _, outer = tools.lengths(array, tools.sequence(axis))
    local inner = array.size // math.max(outer, 1)
    shape[axis] = times(check, 1, shape[axis], counts)
    return spread(array, { outer, 1, inner }, { outer, counts, inner }, shape)
  end
  local each = check:values(1, counts, array)
  if each.ndim > 1 or each.size ~= 1 and each.size ~= shape[axis] then
    check:refuse(1, "%d counts expected, got shape %s", shape[axis], tools.shape_text(each))
  end
  if shape[axis] == 0 then return array:copy() end
  if not tools.is_integer(each.dtype) or each:min() < 0 then
    check:refuse(1, "counts are integers from 0")
  end
  each = each:broadcast { shape[axis] }
  if each:astype("float64"):sum() > 2 ^ 56 then
    check:refuse(1, "the result has over 2^56 elements")
  end
  local ends = each:astype("int64"):cumsum()
  local places = tools.positions(array, ends:slice(-1):item())
  return core.take(array, core.search_sorted(ends, places, false), axis)
end

return repeating
