-- Views that move, remove or broadcast axes.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local MOST_VIEWS = 1 << 24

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

return shapes
