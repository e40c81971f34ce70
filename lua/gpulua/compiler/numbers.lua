-- Lua's arithmetic. An integer carries the range that it can have, so most are
-- computed in 32 bits, and only those that can overflow or be negative pay for Lua's rules.
local values = require "gpulua.compiler.values"

local as, constant, format = values.as, values.constant, string.format
local min, max = math.min, math.max
local LOWEST, HIGHEST, HUGE = math.mininteger, math.maxinteger, 1 << 61

local numbers = {}

local FOLD = {
  add = function(a, b)
    return a + b
  end,
  sub = function(a, b)
    return a - b
  end,
  mul = function(a, b)
    return a * b
  end,
  div = function(a, b)
    return a / b
  end,
  idiv = function(a, b)
    return a // b
  end,
  mod = function(a, b)
    return a % b
  end,
  pow = function(a, b)
    return a ^ b
  end,
  band = function(a, b)
    return a & b
  end,
  bor = function(a, b)
    return a | b
  end,
  bxor = function(a, b)
    return a ~ b
  end,
  shl = function(a, b)
    return a << b
  end,
  shr = function(a, b)
    return a >> b
  end,
}
local SYMBOLS = { add = " + ", sub = " - ", mul = " * ", div = " / " }

numbers.BITWISE = { band = true, bor = true, bxor = true, shl = true, shr = true, bnot = true }

---Computes a scalar into a variable, and notes what from, if the host may be behind all of that.
---@param m gpulua.Machine
---@param value gpulua.Value
---@param a? gpulua.Value
---@param b? gpulua.Value
---@param c? gpulua.Value
---@return gpulua.Value
function numbers.define(m, value, a, b, c)
  if (not a or a.from or a.known or a.path) and (not b or b.from or b.known or b.path) then
    value.from = { a, b, c }
  end
  return m.output:define(value)
end

local define = numbers.define

---The float type in which these numbers meet.
---@param a gpulua.Value
---@param b? gpulua.Value
---@return gpulua.NumberType type
---@return string ctype
function numbers.float_type(a, b)
  local type = a.type --[[@as gpulua.NumberType]]
  if b and b.type ~= type then type = values.later(type, b.type) end
  if type == "integer" then return "float", "double" end
  return type, values.CTYPES[type]
end

local function may_be_integer(value)
  return value.type == "integer" or value.blurred
end

---A whole float's integer.
---@param m gpulua.Machine
---@param value gpulua.Value
---@param message? string the error for any other float
---@return gpulua.Value
function numbers.integer(m, value, message)
  if value.type == "integer" then return value end
  local whole = value.known and math.tointeger(value.value)
  if whole then return constant(whole) end
  m:fail_if(
    value.known or format("!is_whole(%s)", value.code),
    message or format("number%s has no integer representation", m:about(value))
  )
  return define(m, values.integer("(long long)" .. value.code), value)
end

-- ---- Integers

-- `template` has %s for each operand, in the type that holds them both and the result.
local function integer_result(m, template, a, b, low, high)
  local result = values.integer("", low, high)
  local ctype = values.ctype_for(min(a.low, b.low, result.low), max(a.high, b.high, result.high))
  result.code = format(template, as(a, ctype), as(b, ctype))
  return define(m, result, a, b)
end

-- Nothing, where the result may wrap.
local function extremes(fold, a, b)
  local low, high = HIGHEST, LOWEST
  if
    fold ~= FOLD.mul
    and fold ~= FOLD.idiv
    and min(a.low, b.low) > -HUGE
    and max(a.high, b.high) < HUGE
  then
    if fold == FOLD.add then return a.low + b.low, a.high + b.high end
    return a.low - b.high, a.high - b.low
  end
  for corner = 0, 3 do
    local x, y = corner < 2 and a.low or a.high, corner % 2 == 0 and b.low or b.high
    if math.abs(fold(x + 0.0, y)) > 2.0 ^ 63 - 2.0 ^ 16 then return end
    low, high = min(low, fold(x, y)), max(high, fold(x, y))
  end
  return low, high
end

-- `result` is `a + offset`, and keeps a limit that it still cannot pass.
local function offset_from(a, offset, result)
  local slack = (a.slack or 0) - offset
  if slack < 0 or slack > values.SMALL or result.known then return result end
  return values.with(result, { limit = a.limit or a.code, slack = slack })
end

local INTEGER = {}

for _, event in ipairs { "add", "sub", "mul" } do
  local plain, wrapping =
    "%s" .. SYMBOLS[event] .. "%s", "(long long)(bits(%s)" .. SYMBOLS[event] .. "bits(%s))"
  INTEGER[event] = function(m, a, b)
    if b.value == (event == "mul" and 1 or 0) then return a end
    if a.value == (event == "mul" and 1 or 0) and event ~= "sub" then return b end
    if a.previous and b.value == 1 and event == "sub" then
      return offset_from(a, -1, values.narrowed(a.previous, a.low - 1, a.high - 1))
    end
    local low, high = extremes(FOLD[event], a, b)
    -- A plain negation can be miscompiled; see kernels/math.cuh.
    local negation = event == "sub" and a.value == 0 and "gpulua::op_negate(%s + %s)"
    local result = integer_result(m, negation or low and plain or wrapping, a, b, low, high)
    -- Positions count from 1 and addresses from 0, so this is often undone at once.
    if low and b.value == 1 and event == "add" then result.previous = a end
    if not low or not b.known or event == "mul" then return result end
    return offset_from(a, event == "add" and b.value or -b.value, result)
  end
end

local function check_divisor(m, b, symbol)
  if b.low > 0 or b.high < 0 then return end
  m:fail_if(b.known or b.code .. " == 0", format("attempt to perform 'n%s0'", symbol))
end

local function is_power_of_two(b)
  return b.known and b.value > 0 and b.value & b.value - 1 == 0
end

local function bit_length(number)
  local length = 0
  while number >> length ~= 0 do
    length = length + 1
  end
  return length
end

function INTEGER.idiv(m, a, b)
  check_divisor(m, b, "//")
  local low, high
  if b.low >= 0 then
    low, high = extremes(FOLD.idiv, a, { low = max(b.low, 1), high = b.high })
    low, high = low or min(a.low, 0), high or max(a.high, 0)
  elseif a.low > LOWEST then
    high = max(-a.low, a.high)
    low = -high
  end
  if is_power_of_two(b) then
    return integer_result(m, "%s >> %s", a, constant(bit_length(b.value) - 1), low, high)
  end
  local is_natural = a.low >= 0 and b.low >= 0
  return integer_result(
    m,
    is_natural and "bits(%s) / bits(%s)" or "floor_divide(%s, %s)",
    a,
    b,
    low,
    high
  )
end

function INTEGER.mod(m, a, b)
  check_divisor(m, b, "%%")
  if is_power_of_two(b) then return INTEGER.band(m, a, constant(b.value - 1)) end
  if a.low >= 0 and b.low >= 0 then
    return integer_result(m, "bits(%s) %% bits(%s)", a, b, 0, min(a.high, b.high - 1))
  end
  return integer_result(
    m,
    "modulo(%s, %s)",
    a,
    b,
    b.low < 0 and b.low + 1 or 0,
    b.high > 0 and b.high - 1 or 0
  )
end

-- The range of all integers with no more bits than these have.
local function bit_range(a, b)
  local high = (1 << bit_length(max(a.high, b.high, ~a.low, ~b.low))) - 1
  return min(a.low, b.low) < 0 and ~high or 0, high
end

function INTEGER.band(m, a, b)
  local low, high = bit_range(a, b)
  if a.low >= 0 then
    low, high = 0, min(high, a.high)
  end
  if b.low >= 0 then
    low, high = 0, min(high, b.high)
  end
  return integer_result(m, "%s & %s", a, b, low, high)
end

function INTEGER.bor(m, a, b)
  return integer_result(m, "%s | %s", a, b, bit_range(a, b))
end

function INTEGER.bxor(m, a, b)
  return integer_result(m, "%s ^ %s", a, b, bit_range(a, b))
end

function INTEGER.shl(m, a, b)
  if b.low >= 0 and b.high < 62 then
    local low, high = extremes(FOLD.mul, a, { low = 1 << b.low, high = 1 << b.high })
    if low and a.low < a.high or low and a.low ~= 0 then
      return integer_result(m, "bits(%s) << %s", a, b, low, high)
    end
  end
  return integer_result(m, "shift_left(%s, %s)", a, b)
end

function INTEGER.shr(m, a, b)
  if b.known and b.value > 0 and b.value < 64 and a.low < 0 then
    return define(
      m,
      values.integer(format("bits(%s) >> %d", as(a, "long long"), b.value), 0, -1 >> b.value),
      a
    )
  elseif a.low < 0 or b.low < 0 then
    return integer_result(m, "shift_right(%s, %s)", a, b)
  end
  local is_short = b.high < (a.high <= 0x7fffffff and 32 or 64)
  return integer_result(
    m,
    is_short and "%s >> %s" or "shift_right(%s, %s)",
    a,
    b,
    a.low >> b.high,
    a.high >> b.low
  )
end

-- ---- Floats

local FLOAT = { idiv = "floor_divide(%s, %s)", mod = "modulo(%s, %s)", pow = "power(%s, %s)" }
local POWERS =
{ [1] = "%s", [2] = "square(%s)", [3] = "cube(%s)", [0.5] = "power_half(%s)", [-1] = "1 / %s" }

local function float_arithmetic(m, event, a, b)
  local type, ctype = numbers.float_type(a, b)
  local x, y = as(a, ctype), as(b, ctype)
  local template = event == "pow" and b.known and POWERS[b.value] or FLOAT[event]
  local result = values.float(type, template and format(template, x, y) or x .. SYMBOLS[event] .. y)
  if may_be_integer(a) and may_be_integer(b) and event ~= "div" and event ~= "pow" then
    result.blurred = true
  end
  return define(m, result, a, b)
end

---@param m gpulua.Machine
---@param event string a binary metamethod's name, without the underscores
---@param a gpulua.Value
---@param b gpulua.Value
---@return gpulua.Value
function numbers.arithmetic(m, event, a, b)
  if numbers.BITWISE[event] then
    a, b = numbers.integer(m, a), numbers.integer(m, b)
  end
  local integer = a.type == "integer" and b.type == "integer" and INTEGER[event]
  local may_fail = integer and b.value == 0 and (event == "idiv" or event == "mod")
  if a.known and b.known and not may_fail then return constant(FOLD[event](a.value, b.value)) end
  if integer then return integer(m, a, b) end
  return float_arithmetic(m, event, a, b)
end

---@param m gpulua.Machine
---@param event string "unm" or "bnot"
---@param a gpulua.Value
---@return gpulua.Value
function numbers.unary(m, event, a)
  if event == "bnot" then return numbers.arithmetic(m, "bxor", a, constant(-1)) end
  if a.type == "integer" then return numbers.arithmetic(m, "sub", values.ZERO, a) end
  if a.known then return constant(-a.value) end
  local result = values.float(a.type, "-" .. a.code)
  result.blurred = a.blurred
  return define(m, result, a)
end

-- ---- Choosing

---`a` if the boolean holds, and else `b`, in the type in which these two numbers or booleans meet.
---@param m gpulua.Machine
---@param condition gpulua.Value
---@param a gpulua.Value
---@param b gpulua.Value
---@return gpulua.Value
function numbers.select(m, condition, a, b)
  if condition.known then return condition.value and a or b end
  local result = numbers.common { a, b }
  result.code = format("%s ? %s : %s", condition.code, as(a, result.ctype), as(b, result.ctype))
  return define(m, result, condition, a, b)
end

---A new scalar, with no code yet, that can hold any of these.
---@param list gpulua.Value[] all numbers, or all booleans
---@return gpulua.Value
function numbers.common(list)
  if list[1].kind == "boolean" then return values.boolean "" end
  local type, low, high, blurred = "integer", HIGHEST, LOWEST, nil
  for _, value in ipairs(list) do
    type, blurred = values.later(type, value.type), blurred or may_be_integer(value)
    if value.low then
      low, high = min(low, value.low), max(high, value.high)
    end
  end
  if type == "integer" then return values.integer("", low, high) end
  local result = values.float(type, "")
  result.blurred = blurred
  return result
end

return numbers
