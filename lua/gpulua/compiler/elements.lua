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

---What an element is in Lua, as a scalar that has yet to be defined.
---@param dtype string
---@param code string
---@return gpulua.Value
function elements.value(dtype, code)
  local info = DTYPES[dtype]
  if info.kind == "bool" then return values.boolean(code) end
  if info.kind ~= "float" then return values.integer(code, range_of(info)) end
  if info.size == 2 then code = "widen(" .. code .. ")" end
  return values.float(info.size == 8 and "float64" or "float32", code)
end

---The code for `astype`'s conversion.
---@param value gpulua.Value a number or a boolean
---@param dtype string
---@return string
function elements.cast(value, dtype)
  local info = DTYPES[dtype]
  if info.kind == "float" and info.size > 2 or value.ctype == info.ctype then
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
  if value.kind ~= "number" and value.kind ~= "boolean" then
    m:mistake(
      "cannot store a %s value%s in '%s'; an element is a number or a boolean",
      values.type_name(value),
      m:about(value),
      name
    )
  end
  local info = DTYPES[dtype]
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
