-- Questions about dtypes. Each function takes a dtype's name, or an array for its dtype.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local dtypes = {}

---@param check gpulua.Checks
---@param position integer
---@param value any
---@return gpulua.Dtype
local function check_dtype(check, position, value)
  if gpu.isarray(value) then return value.dtype end
  if type(value) ~= "string" then check:mismatch(position, "dtype name or array", value) end
  return check:dtype(position, value)
end

-- The bits of the fraction, and of the exponent.
local FLOATS = {
  float16 = { 10, 5 },
  bfloat16 = { 7, 8 },
  float32 = { 23, 8 },
  float64 = { 52, 11 },
}
local PARTS = { complex64 = "float32", complex128 = "float64" }

---@param value gpulua.Dtype|gpulua.Array
---@return gpulua.FloatInfo
function dtypes.finfo(value)
  local check = checks "finfo"
  local dtype = check_dtype(check, 1, value)
  dtype = PARTS[dtype] or dtype
  if not FLOATS[dtype] then
    check:refuse(1, "a float dtype expected, got %s; use gpu.iinfo", dtype)
  end
  local fraction, exponent = table.unpack(FLOATS[dtype])
  local eps, bias = 2 ^ -fraction, 2 ^ (exponent - 1) - 1
  local largest = (2 - eps) * 2 ^ bias
  return {
    bits = 1 + fraction + exponent,
    eps = eps,
    max = largest,
    min = -largest,
    smallestnormal = 2 ^ (1 - bias),
    dtype = dtype,
  }
end

---@param value gpulua.Dtype|gpulua.Array
---@return gpulua.IntegerInfo
function dtypes.iinfo(value)
  local check = checks "iinfo"
  local dtype = check_dtype(check, 1, value)
  if not tools.is_integer(dtype) then
    check:refuse(1, "an integer dtype expected, got %s", dtype)
  end
  local bits = math.tointeger(dtype:match "%d+" + 0) --[[@as integer]]
  local least = dtype:find "^u" and 0 or -1 << bits - 1
  return { bits = bits, min = least, max = least + (1 << bits) - 1, dtype = dtype }
end

---@param from gpulua.Dtype|gpulua.Array
---@param to gpulua.Dtype
---@return boolean
function dtypes.cancast(from, to)
  local check = checks "cancast"
  local source, target = check_dtype(check, 1, from), check_dtype(check, 2, to)
  return core.promote(source, target) == target
end

---@param ... gpulua.Dtype|gpulua.Operand
---@return gpulua.Dtype
function dtypes.resulttype(...)
  local check, values = checks "resulttype", table.pack(...)
  local dtype, weak = "bool", {}
  for position = 1, math.max(values.n, 1) do
    local value = values[position]
    if type(value) == "number" then
      weak[math.type(value)] = true
    elseif getmetatable(value) == "gpulua.complex" then
      weak.complex = true
    elseif type(value) ~= "boolean" then
      dtype = core.promote(dtype, check_dtype(check, position, value))
    end
  end
  if (weak.float or weak.complex) and not tools.is_inexact(dtype) then dtype = "float64" end
  if weak.complex then return core.promote(dtype, "complex64") end
  return weak.integer and dtype == "bool" and "int64" or dtype
end

-- What the names of each kind's dtypes have in them.
local KINDS = {
  ["signed integer"] = "^int",
  ["unsigned integer"] = "^uint",
  integral = "int",
  ["real floating"] = "float",
  ["complex floating"] = "complex",
  numeric = "%d",
}

---@param value gpulua.Dtype|gpulua.Array
---@param kinds string|string[]
---@return boolean
function dtypes.isdtype(value, kinds)
  local check = checks "isdtype"
  local dtype, found = check_dtype(check, 1, value), false
  for _, kind in ipairs(check:list(2, kinds)) do
    local pattern = KINDS[kind] or ("^%s$"):format(check_dtype(check, 2, kind))
    if dtype:find(pattern) then found = true end
  end
  return found
end

return dtypes
