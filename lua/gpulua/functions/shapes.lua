-- Functions that move, repeat or pick out parts of an array. Most are views, or copies of views.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local MOST_VIEWS, MOST_DIFFERENCES = 1 << 24, 1000

local shapes = {}

---@param array gpulua.Array
---@param source integer|integer[]
---@param destination integer|integer[]
---@return gpulua.Array
function shapes.moveaxis(array, source, destination)
  local check = checks "moveaxis"
  local ndim = check:array(0, array).ndim
  local from = check:axes(1, check:given(1, source), ndim)
  local to = check:axes(2, check:given(2, destination), ndim)
  if #from ~= #to then
    check:refuse(2, "a place for each of %d axes expected, got %d", #from, #to)
  end
  local order, others = {}, tools.other_axes(ndim, from)
  for index, place in ipairs(to) do
    order[place] = from[index]
  end
  for place = 1, ndim do
    order[place] = order[place] or table.remove(others, 1)
  end
  return array:transpose(order)
end

---@param array gpulua.Array
---@return gpulua.Array
function shapes.matrixtranspose(array)
  local check = checks "matrixtranspose"
  return tools.moved(array, check:axes_at_least(0, array, 2).ndim, array.ndim - 1)
end

---@param array gpulua.Array
---@param axis? integer|gpulua.AxisOption
---@return gpulua.Array[]
function shapes.unstack(array, axis)
  local check = checks "unstack"
  local turned = tools.moved(array, check:axis(1, axis, check:array(0, array).ndim), 1)
  if #turned > MOST_VIEWS then
    check:refuse(0, "the limit is %d pieces, not %d", MOST_VIEWS, #turned)
  end
  local pieces = {}
  for position = 1, #turned do
    pieces[position] = turned:slice(position, position):squeeze(1)
  end
  return pieces
end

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
function shapes.tile(array, counts)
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
function shapes.repeateach(array, counts, options)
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

---@param ... gpulua.Array
---@return gpulua.Array ...
function shapes.broadcastarrays(...)
  local check, arrays, shape = checks "broadcastarrays", table.pack(...), {}
  for position = 1, arrays.n do
    local own = tools.extended(check:array(position, arrays[position]).shape, #shape)
    local so_far = table.concat(shape, ", ")
    shape = tools.extended(shape, #own)
    for axis, length in ipairs(own) do
      if shape[axis] == 1 then shape[axis] = length end
      if length ~= 1 and length ~= shape[axis] then
        core.fail(("shapes {%s} and %s do not broadcast; make their last axes equal, or 1"):format(
          so_far, tools.shape_text(arrays[position])))
      end
    end
  end
  for position = 1, arrays.n do
    arrays[position] = arrays[position]:broadcast(shape)
  end
  return table.unpack(arrays)
end

---@param ... gpulua.Array|gpulua.GridOptions
---@return gpulua.Array ...
function shapes.meshgrid(...)
  local check, vectors = checks "meshgrid", table.pack(...)
  local count, indexing = vectors.n, nil
  if type(vectors[count]) == "table" and rawlen(vectors[count]) == 0 then
    indexing = check:options(count, vectors[count], { indexing = { "xy", "ij" } }).indexing
    count = count - 1
  end
  if count > 8 then check:refuse(9, "too many axes; the limit is 8") end
  local axes = tools.sequence(count)
  if indexing ~= "ij" and count > 1 then axes[1], axes[2] = 2, 1 end
  for position, axis in ipairs(axes) do
    local shape = tools.extended({}, count)
    shape[axis] = #check:vector(position, vectors[position])
    vectors[position] = vectors[position]:reshape(shape)
  end
  return shapes.broadcastarrays(table.unpack(vectors, 1, count))
end

---@param check gpulua.Checks
---@param options any
---@param name string
---@return integer # Kept where it cannot overflow.
local function check_offset(check, options, name)
  local offset = check:options(1, options, { [name] = "integer" }, name)[name] or 0
  return math.max(-(1 << 57), math.min(offset, 1 << 57))
end

---@param array gpulua.Array
---@param options? integer|{ offset?: integer }
---@return gpulua.Array
function shapes.diagonal(array, options)
  local check = checks "diagonal"
  local ndim = check:axes_at_least(0, array, 2).ndim
  return core.diagonal(array, ndim - 1, ndim, check_offset(check, options, "offset"))
end

---@param array gpulua.Array
---@param options? integer|{ k?: integer }
---@return gpulua.Array
function shapes.diag(array, options)
  local check = checks "diag"
  local ndim, k = check:axes_at_least(0, array, 1).ndim, check_offset(check, options, "k")
  if ndim > 2 then check:refuse(0, "a vector or matrix expected; use diagonal for batches") end
  if ndim == 2 then return core.diagonal(array, 1, 2, k) end
  local side = #array + math.abs(k)
  local matrix = tools.full(array, { side, side }, 0, array.dtype)
  core.diagonal(matrix, 1, 2, k):assign(array)
  return matrix
end

for name, compare in pairs { tril = gpu.le, triu = gpu.ge } do
  shapes[name] = function(array, options)
    local check = checks(name)
    local shape, k = check:axes_at_least(0, array, 2).shape, check_offset(check, options, "k")
    if array.size == 0 then return array:copy() end
    local rows = tools.positions(array, shape[#shape - 1]):unsqueeze(2)
    local kept = compare(tools.positions(array, shape[#shape]), rows + k)
    return gpu.where(kept, array, array.dtype ~= "bool" and 0)
  end
end

---@param array gpulua.Array
---@param lengths integer|integer[]
---@param options? integer|gpulua.WindowOptions
---@return gpulua.Array
function shapes.windows(array, lengths, options)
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
function shapes.diff(array, options)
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

return shapes
