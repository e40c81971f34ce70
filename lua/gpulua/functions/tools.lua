-- What the functions of this folder share. Nothing here checks its arguments.
local core = require "gpulua.core"

local gpu = core.gpu

-- Up to this many counters fit in a block's shared memory, where `histogram` keeps them.
local FEW_BINS = 4096

local tools = {}

---@param dtype string
---@return boolean
function tools.is_complex(dtype)
  return dtype:find("^complex") ~= nil
end

---@param dtype string
---@return boolean
function tools.is_integer(dtype)
  return dtype:find("^u?int") ~= nil
end

---@param value any
---@return boolean # Whether it is a Lua number or a complex scalar.
function tools.is_number(value)
  return type(value) == "number" or getmetatable(value) == "gpulua.complex"
end

---Whether it can hold NaN.
---@param dtype string
---@return boolean
function tools.is_inexact(dtype)
  return dtype ~= "bool" and not tools.is_integer(dtype)
end

---@param array gpulua.Array
---@param dtype gpulua.Dtype
---@return gpulua.Array # The array itself, if it has that dtype.
function tools.as(array, dtype)
  return array.dtype == dtype and array or array:astype(dtype)
end

---Integers are averaged as float64, and the half types as float32.
---@param array gpulua.Array
---@return gpulua.Array wide
---@return gpulua.Dtype result
function tools.widened(array)
  local dtype = tools.is_inexact(array.dtype) and array.dtype or "float64"
  return tools.as(array, core.promote(dtype, "float32")), dtype
end

---@param array gpulua.Array
---@return gpulua.Array
function tools.conjugate(array)
  return tools.is_complex(array.dtype) and array:conj() or array
end

---@param a any
---@param b any
---@return gpulua.Array # The first of them that is an array, or else one on the current device.
function tools.anchor(a, b)
  return gpu.isarray(a) and a or gpu.isarray(b) and b or gpu.empty(0)
end

---@param other gpulua.Array
---@param array gpulua.Array
---@return gpulua.Array # `array`, on the device of `other`.
function tools.beside(other, array)
  return array.device == other.device and array or array:to(other.device)
end

---@param other gpulua.Array
---@param count integer
---@return gpulua.Array # From 1 to `count`, on the device of `other`.
function tools.positions(other, count)
  return tools.beside(other, gpu.range(1, count))
end

---@param other gpulua.Array
---@param shape integer[]
---@param value gpulua.Scalar
---@param dtype gpulua.Dtype
---@return gpulua.Array # On the device of `other`.
function tools.full(other, shape, value, dtype)
  if dtype == "bool" and type(value) == "number" then value = value ~= 0 end
  if other.device == gpu.device().id then return gpu.full(shape, value, dtype) end
  return gpu.full({}, value, dtype):to(other.device):broadcast(shape):copy()
end

---@param array gpulua.Array
---@return string
function tools.shape_text(array)
  return "{" .. table.concat(array.shape, ", ") .. "}"
end

---@param count integer
---@return integer[] # From 1 to `count`.
function tools.sequence(count)
  local list = {}
  for index = 1, count do
    list[index] = index
  end
  return list
end

---@generic T
---@param ... T[]
---@return T[]
function tools.joined(...)
  local all = {}
  for _, list in ipairs { ... } do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---@param ndim integer
---@param axes integer[]
---@return integer[] # The axes that are not listed.
function tools.other_axes(ndim, axes)
  local listed, others = {}, {}
  for _, axis in ipairs(axes) do
    listed[axis] = true
  end
  for axis = 1, ndim do
    if not listed[axis] then others[#others + 1] = axis end
  end
  return others
end

---@param array gpulua.Array
---@param axes integer[]
---@return integer[] lengths
---@return integer product
function tools.lengths(array, axes)
  local shape, lengths, product = array.shape, {}, 1
  for index, axis in ipairs(axes) do
    lengths[index], product = shape[axis], product * shape[axis]
  end
  return lengths, product
end

---A matrix with a row for each position on the other axes, whose lengths come second.
---@param array gpulua.Array
---@param axes integer[]
---@return gpulua.Array rows
---@return integer[] others
function tools.rows(array, axes)
  local others = tools.other_axes(array.ndim, axes)
  local lengths, count = tools.lengths(array, others)
  local _, length = tools.lengths(array, axes)
  return array:transpose(tools.joined(others, axes)):reshape { count, length }, lengths
end

---Whether the core's selection takes these rows, and is quicker for them than a sort.
---@param rows gpulua.Array
---@param searches integer In each row.
---@return boolean
function tools.suits_ranking(rows, searches)
  return #rows > 0 and rows.shape[2] >= 1024 * searches and rows.shape[2] <= 1 << 30
end

---A view with one axis moved, and the others in their order.
---@param array gpulua.Array
---@param from integer
---@param to integer
---@return gpulua.Array
function tools.moved(array, from, to)
  local order = tools.other_axes(array.ndim, { from })
  table.insert(order, to, from)
  return array:transpose(order)
end

---The view that takes a position or a range on one axis.
---@param array gpulua.Array
---@param axis integer
---@param range integer[]
---@return gpulua.Array
function tools.along(array, axis, range)
  local key = {}
  for earlier = 1, axis - 1 do
    key[earlier] = {}
  end
  key[axis] = range
  return array[key]
end

---The shape with axes of length 1 put before it.
---@param shape integer[]
---@param ndim integer
---@return integer[]
function tools.extended(shape, ndim)
  local longer = tools.joined(shape)
  while #longer < ndim do
    table.insert(longer, 1, 1)
  end
  return longer
end

---@param array gpulua.Array
---@return gpulua.Array # The array, or a copy if its elements are not in row-major order.
function tools.packed(array)
  return array.contiguous and array or array:copy()
end

---How often each position occurs, or the sum of its weights.
---@param positions gpulua.Array A vector of integers from 1 to `length`.
---@param length integer
---@param weights? gpulua.Array
---@return gpulua.Array
function tools.tally(positions, length, weights)
  local dtype = weights and core.promote(weights.dtype, "float64") or "int64"
  if length >= 1 and length <= FEW_BINS and not tools.is_complex(dtype) then
    local options = weights and { weights = tools.as(weights, dtype) }
    return positions:histogram(length, 0.5, length + 0.5, options)
  end
  return tools.full(positions, { length }, 0, dtype):scatter(positions, weights or 1, "add")
end

---@param array gpulua.Array
---@return any # A Lua value, if no axes are left.
function tools.result(array)
  if array.ndim == 0 then return array:item() end
  return array
end

---Ends a reduction that kept its axes, as its options ask.
---@param kept gpulua.Array
---@param options { axis: integer[], keepdims: boolean }
---@return any
function tools.reduced(kept, options)
  return options.keepdims and kept or tools.result(kept:squeeze(options.axis))
end

return tools
