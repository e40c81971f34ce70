-- Arrays inside a kernel: the host's, a block's and a thread's own. One is a pointer, an offset,
-- its lengths and its strides, so `a[i]` of a matrix is a view that costs nothing.
local core = require "gpulua.core"
local elements = require "gpulua.compiler.elements"
local numbers = require "gpulua.compiler.numbers"
local values = require "gpulua.compiler.values"

local as, constant, format = values.as, values.constant, string.format
local DTYPES = core.dtypes()
local POINTER, OFFSET = 1, 2

local arrays = {}

---The most that any length, stride or offset can be.
---@param m gpulua.Machine
---@return integer
function arrays.bound(m)
  return m.capture.lessons.is_large and 1 << 60 or values.SMALL
end

-- `a + b * c`, which an array's own layout keeps within the bound.
local function within(m, a, b, c)
  if b.value == 0 then return a end
  if a.value == 0 and c.value == 1 then return b end
  if a.value == 0 and b.value == 1 then return c end
  if a.known and b.known and c.known then return constant(a.value + b.value * c.value) end
  local bound = arrays.bound(m)
  local result = values.integer("", math.min(a.low, b.low, c.low) < 0 and -bound or 0, bound)
  result.code = as(b, result.ctype) .. (c.value == 1 and "" or " * " .. as(c, result.ctype))
  if a.value ~= 0 then result.code = as(a, result.ctype) .. " + " .. result.code end
  return numbers.define(m, result, a, b, c)
end

local function assemble(model, pointer, offset, lengths, strides, form)
  local rank = #lengths
  local array = {
    kind = "array",
    dtype = model.dtype,
    contiguous = model.contiguous,
    rank = rank,
    form = form,
    pointer,
    offset,
  }
  array.class = format("%s %d %s %s", model.dtype, rank, model.contiguous, form)
  table.move(lengths, 1, rank, OFFSET + 1, array)
  return table.move(strides, 1, rank, OFFSET + rank + 1, array)
end

local function length_of(array, axis)
  return array[OFFSET + axis]
end

local function stride_of(array, axis)
  return array[OFFSET + array.rank + axis]
end

local function parts(array, part, first)
  local list = {}
  for axis = first or 1, array.rank do
    list[#list + 1] = part(array, axis)
  end
  return list
end

---@param m gpulua.Machine
---@param dtype string
---@param pointer gpulua.Value
---@param lengths gpulua.Value[]
---@param strides? gpulua.Value[] unless it is contiguous
---@param form? "ragged" if all that is known of its shape is the size
---@return gpulua.Value
function arrays.new(m, dtype, pointer, lengths, strides, form)
  local model = { dtype = dtype, contiguous = not strides }
  if not strides then
    strides = {}
    for axis = #lengths, 1, -1 do
      strides[axis] = strides[axis + 1]
        and within(m, values.ZERO, strides[axis + 1], lengths[axis + 1])
        or values.ONE
    end
  end
  return assemble(model, pointer, values.ZERO, lengths, strides, form)
end

---The host's steps, or the declared storage, that its memory may be.
---@param array gpulua.Value
---@return table<table, boolean>
function arrays.sources(array)
  return array[POINTER].sources
end

local function name_of(m, array)
  return m:name_of(array) or "?"
end

local function size_of(m, array)
  local size = values.ONE
  for axis = 1, array.rank do
    size = within(m, values.ZERO, size, length_of(array, axis))
  end
  return size
end

-- An array in the form "flat" is a flattened one whose elements no single stride can reach.
local function lengths_of(m, array)
  if array.form == "ragged" then
    m:refuse(
      "the arrays in the list that '%s' comes from differ in their number of axes, so it offers "
      .. "only .size and :flatten()",
      name_of(m, array)
    )
  end
  return array.form == "flat" and { size_of(m, array) } or parts(array, length_of)
end

---@param m gpulua.Machine
---@param array gpulua.Value
---@return gpulua.Value
function arrays.length(m, array)
  return lengths_of(m, array)[1]
    or m:mistake("'%s' has no axes, and so no length; use .size", name_of(m, array))
end

-- The position from 0, once it has passed its check.
local function position_of(m, index, length, place)
  if index.kind ~= "number" then
    m:mistake(
      "an index of %s must be a number, not a %s value%s",
      place,
      values.type_name(index),
      m:about(index)
    )
  end
  if index.type ~= "integer" then
    local problem = "an index of %s is not a whole number; round it, or divide with //"
    index = numbers.integer(m, index, format(problem, place))
  end
  local position = index.previous or numbers.arithmetic(m, "sub", index, values.ONE)
  local is_outside = index.high < 1 or index.low > length.high
  local may_pass_end = index.high > length.low and index.limit ~= length.code
  if is_outside or m.target.checks and (index.low < 1 or may_pass_end) then
    local ctype = values.ctype_for(position.low, math.max(position.high, length.high))
    m:fail_if(
      is_outside or format("bits(%s) >= bits(%s)", as(position, ctype), as(length, ctype)),
      format("index \1 is out of bounds for %s, whose length is \2", place),
      index,
      length
    )
  end
  return values.narrowed(position, 0, math.min(index.high, length.high) - 1)
end

local function unflatten(m, array, position)
  local offset = array[OFFSET]
  for axis = array.rank, 2, -1 do
    local length = values.narrowed(length_of(array, axis), 1, math.maxinteger)
    offset =
      within(m, offset, numbers.arithmetic(m, "mod", position, length), stride_of(array, axis))
    position = numbers.arithmetic(m, "idiv", position, length)
  end
  return within(m, offset, position, stride_of(array, 1))
end

local function indices_of(m, array, key)
  if key.kind ~= "table" then return { key } end
  local indices = {}
  for i = 1, #m.state:record(key).keys do
    indices[i] = m:choose(m.state:get(key, i))
    if indices[i].kind == "table" then
      m:refuse(
        "a kernel cannot take a range of '%s'; pass it the view, or loop over the range",
        name_of(m, array)
      )
    end
  end
  return indices
end

-- Returns the offset, and how many axes are left.
local function locate(m, array, indices)
  local lengths, name, offset = lengths_of(m, array), name_of(m, array), array[OFFSET]
  if #indices > #lengths then
    m:mistake("too many indices for '%s', which has %d axes", name, #lengths)
  end
  for axis = 1, #indices do
    local place = #indices > 1 and format("axis %d of '%s'", axis, name) or "'" .. name .. "'"
    local position = position_of(m, indices[axis], lengths[axis], place)
    if array.form == "flat" then return unflatten(m, array, position), 0 end
    offset = within(m, offset, position, stride_of(array, axis))
  end
  return offset, #lengths - #indices
end

local function element_code(array, offset)
  return array[POINTER].code .. "[" .. as(offset, values.ctype_for(offset.low, offset.high)) .. "]"
end

---@param m gpulua.Machine
---@param array gpulua.Value
---@return gpulua.Value
function arrays.flatten(m, array)
  if array.rank == 1 and array.form ~= "ragged" then return array end
  if array.contiguous or array.rank == 0 then
    return assemble(array, array[POINTER], array[OFFSET], { size_of(m, array) }, { values.ONE })
  end
  return assemble(
    array,
    array[POINTER],
    array[OFFSET],
    parts(array, length_of),
    parts(array, stride_of),
    "flat"
  )
end

local function reversed(list)
  local result = {}
  for i, item in ipairs(list) do
    result[#list + 1 - i] = item
  end
  return result
end

local PROPERTIES = {
  size = size_of,
  dtype = function(_, array)
    return constant(array.dtype)
  end,
  ndim = function(m, array)
    return constant(#lengths_of(m, array))
  end,
  shape = function(m, array)
    return m.state:sequence(lengths_of(m, array))
  end,
  T = function(m, array)
    local lengths = lengths_of(m, array)
    if #lengths < 2 then return array end
    return assemble(
      { dtype = array.dtype, contiguous = false },
      array[POINTER],
      array[OFFSET],
      reversed(lengths),
      reversed(parts(array, stride_of))
    )
  end,
}

local HOST_PROPERTIES = { device = true, strides = true, nbytes = true, contiguous = true }

-- An argument's element at a gpu.each position, which batches.lua may have read some turns early.
local function strided_element(m, array, offset, index)
  local code, ctype, stride = element_code(array, offset), DTYPES[array.dtype].ctype, index.stride
  local batch = m.output:variable(format("Batch<%s, %s>", ctype, stride.ctype))
  local following = as(length_of(array, 1), stride.ctype) .. " - " .. as(index, stride.ctype)
  local position = as(offset, stride.ctype)
  local batched = format("%s.read(&%s, %s, %s, %s)", batch, code, position, stride.code, following)
  local name = m.output:variable(ctype)
  m.output:add {
    name = name,
    code = code,
    batched = { code = batched, stride = stride.code, restart = batch .. ".restart();" },
  }
  return name
end

---An element, a view or a property; nothing for any other name.
---@param m gpulua.Machine
---@param array gpulua.Value
---@param key gpulua.Value
---@return gpulua.Value?
function arrays.index(m, array, key)
  if key.kind == "string" then
    if HOST_PROPERTIES[key.value] then
      m:refuse("a kernel cannot read '%s.%s'; pass it as an argument", name_of(m, array), key.value)
    end
    return PROPERTIES[key.value] and PROPERTIES[key.value](m, array)
  end
  local indices = indices_of(m, array, key)
  local offset, rank = locate(m, array, indices)
  if rank == 0 then
    local is_strided = key.stride
      and array.contiguous
      and array[OFFSET].known
      and array[POINTER].is_parameter
    local code = is_strided and strided_element(m, array, offset, key)
      or element_code(array, offset)
    return elements.read(m, array.dtype, code)
  end
  if #indices == 0 then return array end
  return assemble(
    array,
    array[POINTER],
    offset,
    parts(array, length_of, #indices + 1),
    parts(array, stride_of, #indices + 1)
  )
end

---The C lvalue of one element, which will be written.
---@param m gpulua.Machine
---@param array gpulua.Value
---@param key gpulua.Value
---@return string
function arrays.target(m, array, key)
  local offset, rank = locate(m, array, indices_of(m, array, key))
  if rank > 0 then
    m:refuse(
      "a kernel writes one element at a time; give '%s' %d more %s",
      name_of(m, array),
      rank,
      rank == 1 and "index" or "indices"
    )
  elseif array.form == "flat" then
    m:refuse(
      "'%s' is a flattened strided view, which is read-only; index the view itself",
      name_of(m, array)
    )
  end
  for source in next, array[POINTER].sources do
    if source.test and not m.target.has_threads then
      m:refuse(
        "this function may only read '%s'; use gpu.kernel to write to arrays",
        name_of(m, array)
      )
    end
    source.writes = true
    if source.test then m.output:add { is_fence = true } end
  end
  return element_code(array, offset)
end

---@param m gpulua.Machine
---@param array gpulua.Value
---@param key gpulua.Value
---@param value gpulua.Value
function arrays.store(m, array, key, value)
  value = m:choose(value)
  local target = arrays.target(m, array, key)
  m.output:statement("%s = %s;", target, elements.code(m, value, array.dtype, name_of(m, array)))
end

return arrays
