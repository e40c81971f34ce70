-- What the compiler knows of a Lua value. Values are never changed once made.
--
-- Two values of one `class` can share C variables where paths join. Values of different classes
-- join as a union, whose tag says at run time which of them it holds.
local values = {}

---A "float" is a double until it meets a float32.
---@alias gpulua.NumberType "integer"|"float"|"float32"|"float64"

---@class gpulua.Value
---@field kind string
---@field class? string absent from a union
---@field code? string a scalar's C variable or literal
---@field ctype? string and its C type
---@field known? boolean whether `value` holds it
---@field value? any
---@field type? gpulua.NumberType
---@field low any the least that an integer can be
---@field high any and the most
---@field limit? string the code of an integer that this one never passes
---@field slack? integer by how much it at least falls short of that
---@field stride? gpulua.Value how far the next turn of its gpu.each loop moves it
---@field start? gpulua.Value a counter's first value, if its loop could be unrolled
---@field previous? gpulua.Value this integer less 1
---@field blurred? boolean a float that Lua might hold as an integer
---@field single? string a float's code as a float32, where that needs no conversion
---@field from? gpulua.Value[] the operands that it was computed from
---@field tag? gpulua.Value a union's
---@field options? gpulua.Value[] a union's
---@field refers? boolean whether it holds a reference to the heap
---@field [integer] gpulua.Value the parts of a compound value
---@field [string] any

---Integers, lengths and grids up to this size compile to 32-bit arithmetic, with room to add.
values.SMALL = 1 << 30

values.CTYPES = { float = "double", float32 = "float", float64 = "double" }

values.NIL = { kind = "nil", class = "nil", known = true }

---A copy with some fields changed; `false` removes one.
---@param value table
---@param changes? table
---@return any
function values.with(value, changes)
  -- The nils make room, which is far quicker than growing.
  local copy = { kind = nil, class = nil, type = nil, code = nil, ctype = nil }
  for key, field in next, value do
    copy[key] = field
  end
  if not changes then return copy end
  for key, field in next, changes do
    copy[key] = field or nil
  end
  return copy
end

---@param low integer
---@param high integer
---@return "int"|"long long"
function values.ctype_for(low, high)
  return low >= -0x80000000 and high <= 0x7fffffff and "int" or "long long"
end

---@param ctype string of a parameter
---@return integer bytes
function values.size_of(ctype)
  return ctype == "bool" and 1 or (ctype == "int" or ctype == "float") and 4 or 8
end

---@param code string
---@param low? integer
---@param high? integer
---@param ctype? string
---@return gpulua.Value
function values.integer(code, low, high, ctype)
  low, high = low or math.mininteger, high or math.maxinteger
  ctype = ctype or values.ctype_for(low, high)
  return {
    kind = "number",
    class = "number",
    type = "integer",
    code = code,
    ctype = ctype,
    low = low,
    high = high,
  }
end

---The same integer, known to lie within these bounds.
---@param value gpulua.Value
---@param low integer
---@param high integer
---@return gpulua.Value
function values.narrowed(value, low, high)
  if value.low >= low and value.high <= high or value.known then return value end
  local copy = values.with(value)
  copy.low, copy.high = math.max(value.low, low), math.min(value.high, high)
  return copy
end

---@param type gpulua.NumberType
---@param code string
---@return gpulua.Value
function values.float(type, code)
  local ctype = values.CTYPES[type]
  return { kind = "number", class = "number", type = type, code = code, ctype = ctype }
end

---@param code string
---@return gpulua.Value
function values.boolean(code)
  return { kind = "boolean", class = "boolean", code = code, ctype = "bool", from = nil }
end

---@param re gpulua.Value a float
---@param im gpulua.Value
---@return gpulua.Value
function values.complex(re, im)
  return { kind = "complex", class = "complex", re, im }
end

---A value made of others. `fields` is used up.
---@param fields table its kind, class and parts
---@return gpulua.Value
function values.compound(fields)
  for i = 1, #fields do
    fields.refers = fields.refers or fields[i].refers
  end
  return fields
end

local PACK_CLASSES = { [0] = "pack0", "pack1", "pack2", "pack3" }

---Any number of values, as a call returns them or `...` holds them.
---@param count integer|false to cut them to, or to fill up with nils; unless all
---@param ... gpulua.Value
---@return gpulua.Value
function values.pack(count, ...)
  local pack = { kind = "pack", class = nil, refers = nil, ... }
  count = count or #pack
  pack.class = PACK_CLASSES[count] or ("pack" .. count)
  for i = #pack, count + 1, -1 do
    pack[i] = nil
  end
  for i = 1, count do
    if not pack[i] then
      pack[i] = values.NIL
    elseif pack[i].refers then
      pack.refers = true
    end
  end
  return pack
end

---@param tag gpulua.Value
---@param options gpulua.Value[]
---@return gpulua.Value
function values.union(tag, options)
  if #options == 1 then return options[1] end
  local union = { kind = "union", tag = tag, options = options }
  for i = 1, #options do
    if options[i].refers then union.refers = true end
  end
  return union
end

local function rounded(number, ctype)
  return ctype == "float" and string.unpack("f", string.pack("f", number)) or number
end

---The shortest C literal of that type for a float, whatever the host's locale.
---@param number number
---@param ctype "float"|"double"
---@return string
function values.literal(number, ctype)
  if math.type(number) == "integer" and number >= 0 and number < 1 << 24 then
    return number .. (ctype == "float" and ".0f" or ".0")
  end
  number = rounded(number + -0.0, ctype)
  if number ~= number then return "not_a_number<" .. ctype .. ">()" end
  local sign = (number < 0 or 1 / number < 0) and "(-%s)" or "%s"
  number = math.abs(number)
  if number == math.huge then return string.format(sign, "infinity<" .. ctype .. ">()") end
  local text
  for _, format in ipairs(ctype == "float" and { "%.7g", "%.9g" } or { "%.15g", "%.17g" }) do
    text = string.gsub(string.format(format, number), "[^%w+-]+", ".")
    if rounded(tonumber(text), ctype) == number then break end
  end
  if not string.find(text, "[.e]") then text = text .. ".0" end
  return string.format(sign, ctype == "float" and text .. "f" or text)
end

local function integer_literal(number)
  if number == math.mininteger then return "(-9223372036854775807ll - 1)" end
  if number == -0x80000000 then return "(-2147483647 - 1)" end
  local text = number .. (values.ctype_for(number, number) == "int" and "" or "ll")
  return number < 0 and "(" .. text .. ")" or text
end

local function new_constant(constant)
  local value
  if math.type(constant) == "integer" then
    value = values.integer(integer_literal(constant), constant, constant)
  elseif type(constant) == "number" then
    value = values.float("float", values.literal(constant, "double"))
    value.single = values.literal(constant, "float")
  elseif type(constant) == "boolean" then
    value = values.boolean(constant and "true" or "false")
  else
    value = { kind = "string", class = '"' .. constant }
  end
  value.known, value.value = true, constant
  return value
end

-- Floats are left out, since 1.0 and 1 are one key.
local shared = setmetatable({}, { __mode = "v" })

---@param constant nil|boolean|number|string
---@return gpulua.Value
function values.constant(constant)
  if constant == nil then return values.NIL end
  if math.type(constant) == "float" then return new_constant(constant) end
  local value = shared[constant]
  if not value then
    value = new_constant(constant)
    shared[constant] = value
  end
  return value
end

values.TRUE, values.FALSE = values.constant(true), values.constant(false)
values.ZERO, values.ONE = values.constant(0), values.constant(1)

local RANKS = { integer = 1, float = 2, float32 = 3, float64 = 4 }

---The type in which two numbers meet.
---@param a gpulua.NumberType
---@param b gpulua.NumberType
---@return gpulua.NumberType
function values.later(a, b)
  return RANKS[a] > RANKS[b] and a or b
end

---A scalar's code as that C type.
---@param value gpulua.Value
---@param ctype string
---@return string
function values.as(value, ctype)
  if value.ctype == ctype then return value.code end
  if ctype == "float" and value.single then return value.single end
  if value.known and value.type and (ctype == "float" or ctype == "double") then
    return values.literal(value.value, ctype)
  end
  return "(" .. ctype .. ")" .. value.code
end

local TYPE_NAMES = {
  host_table = "table",
  host_function = "function",
  closure = "function",
  library = "function",
  array = "userdata",
  list = "userdata",
  complex = "userdata",
  generator = "table",
}

---What Lua's `type` would say. Not for a union.
---@param value gpulua.Value
---@return string
function values.type_name(value)
  return value.type_name or TYPE_NAMES[value.kind] or value.kind
end

return values
