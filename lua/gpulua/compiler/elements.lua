-- Between Lua values and an array's elements, by the rules that hold on the host.
local core = require "gpulua.core"
local numbers = require "gpulua.compiler.numbers"
local values = require "gpulua.compiler.values"

local DTYPES = core.dtypes()
local as, format = values.as, string.format

local elements = {}

local function range_of(info)
  if info.size == 8 then return math.mininteger, math.maxinteger end
  local low = info.kind == "signed" and -(1 << 8 * info.size - 1) or 0
  return low, low + (1 << 8 * info.size) - 1
end

---@param value gpulua.Value
---@return boolean
function elements.is_element(value)
  return value.kind == "number" or value.kind == "boolean" or value.kind == "complex"
end

local function scalar(info, code)
  if info.kind == "bool" then return values.boolean(code) end
  if info.kind == "complex" then return { ctype = info.ctype, code = code } end
  if info.kind ~= "float" then return values.integer(code, range_of(info)) end
  if info.size == 2 then code = "widen(" .. code .. ")" end
  return values.float(info.size == 8 and "float64" or "float32", code)
end

---Computes an element, as the value that it is in Lua.
---@param m gpulua.Machine
---@param dtype string
---@param code string
---@param has_effect? boolean
---@return gpulua.Value
function elements.read(m, dtype, code, has_effect)
  local info, output = DTYPES[dtype], m.output
  local value = output:define(scalar(info, code), has_effect)
  if info.kind ~= "complex" then return value end
  local type = info.size == 8 and "float32" or "float64"
  local re = output:define(values.float(type, value.code .. ".re"))
  return values.complex(re, output:define(values.float(type, value.code .. ".im")))
end

---The code for `astype`'s conversion.
---@param value gpulua.Value one that can be an element
---@param dtype string
---@return string
function elements.cast(value, dtype)
  local info = DTYPES[dtype]
  if info.kind == "complex" then
    local part = info.size == 8 and "float" or "double"
    return format(
      "%s(%s, %s)",
      info.ctype,
      as(value[1] or value, part),
      as(value[2] or values.ZERO, part)
    )
  elseif value.kind == "complex" then
    return format("cast<%s>(%s)", info.ctype, elements.cast(value, "complex128"))
  elseif info.kind == "float" and info.size > 2 or value.ctype == info.ctype then
    return as(value, info.ctype)
  end
  return format("cast<%s>(%s)", info.ctype, value.code)
end

---The code for the element that a write makes. An integer dtype takes only what it holds exactly.
---@param m gpulua.Machine
---@param value gpulua.Value
---@param dtype string
---@param name string the array's
---@param wraps? boolean whether an integer may lose its high bits
---@return string
function elements.code(m, value, dtype, name, wraps)
  if not elements.is_element(value) then
    m:mistake(
      "cannot store a %s value%s in '%s'; an element is a number or a boolean",
      values.type_name(value),
      m:about(value),
      name
    )
  end
  local info = DTYPES[dtype]
  if value.kind == "complex" and info.kind ~= "complex" then
    m:refuse("cannot store a complex number in '%s', which is %s; store its .re", name, dtype)
  end
  if
    not m.target.checks
    or value.kind == "boolean"
    or info.kind ~= "signed" and info.kind ~= "unsigned"
  then
    return elements.cast(value, dtype)
  end
  local low, high = range_of(info)
  if dtype == "uint64" and value.type ~= "integer" then low = 0 end
  value = numbers.integer(
    m,
    value,
    format("'%s' is %s, and needs a whole number; round it, or use gpu.cast", name, dtype)
  )
  if not wraps and (value.low < low or value.high > high) then
    m:fail_if(
      format(
        "%s < %s || %s > %s",
        value.code,
        values.constant(low).code,
        value.code,
        values.constant(high).code
      ),
      format("\1 does not fit '%s', which is %s; use a wider type, or gpu.cast", name, dtype),
      value
    )
  end
  return as(value, info.ctype)
end

return elements
