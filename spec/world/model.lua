-- Arrays as plain Lua, from which each rank works out what it should be given.
local gpu = require "gpulua"

local model = {}

local function size_of(shape)
  local size = 1
  for _, length in ipairs(shape) do
    size = size * length
  end
  return size
end

--- `value(i)` gives each element, in row-major order.
function model.new(shape, value)
  local m = { shape = shape }
  for i = 1, size_of(shape) do
    m[i] = value(i)
  end
  return m
end

--- Values that tell every rank and position apart.
function model.numbered(shape, rank)
  return model.new(shape, function(i)
    return rank * 100000 + i
  end)
end

function model.array(m, dtype)
  if #m == 0 then return gpu.empty(m.shape, dtype or "int32") end
  return gpu.array(table.move(m, 1, #m, 1, {}), dtype or "int32"):reshape(m.shape)
end

local function with_length(shape, axis, length)
  local changed = table.move(shape, 1, #shape, 1, {})
  changed[axis] = length
  return changed, size_of(table.move(shape, axis + 1, #shape, 1, {}))
end

function model.slice(m, axis, first, count)
  local shape, inner = with_length(m.shape, axis, count)
  return model.new(shape, function(i)
    local row, within = (i - 1) // (count * inner), (i - 1) % (count * inner)
    return m[(row * m.shape[axis] + first - 1) * inner + within + 1]
  end)
end

function model.join(parts, axis)
  local joined, length = {}, 0
  for _, part in ipairs(parts) do
    length = length + part.shape[axis]
  end
  local inner
  joined.shape, inner = with_length(parts[1].shape, axis, length)
  for row = 0, size_of(table.move(joined.shape, 1, axis - 1, 1, {})) - 1 do
    for _, part in ipairs(parts) do
      local run = part.shape[axis] * inner
      table.move(part, row * run + 1, (row + 1) * run, #joined + 1, joined)
    end
  end
  return joined
end

function model.fold(parts, combine)
  return model.new(parts[1].shape, function(i)
    local value = parts[1][i]
    for rank = 2, #parts do
      value = combine(value, parts[rank][i])
    end
    return value
  end)
end

--- Raises unless the array has the model's shape and values, and that dtype.
function model.check(m, array, dtype)
  dtype = dtype or "int32"
  local shape = table.concat(array.shape, ", ")
  if array.dtype ~= dtype or shape ~= table.concat(m.shape, ", ") then
    error(("got %s {%s}"):format(array.dtype, shape), 2)
  end
  local expected = model.array(m, dtype)
  if expected:tobytes() ~= array:tobytes() then
    error(("expected\n%s\ngot\n%s"):format(expected, array), 2)
  end
end

return model
