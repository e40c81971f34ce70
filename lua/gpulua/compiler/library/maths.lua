-- `math`, and gpulua's elementwise functions, in a kernel.
local check = require "gpulua.compiler.library.check"
local comparisons = require "gpulua.compiler.comparisons"
local core = require "gpulua.core"
local elements = require "gpulua.compiler.elements"
local elementwise = require "gpulua.compiler.elementwise"
local numbers = require "gpulua.compiler.numbers"
local values = require "gpulua.compiler.values"

local DTYPES = core.dtypes()
local as, constant, define, format = values.as, values.constant, numbers.define, string.format

local lua, gpu = {}, {}

local function number(m, position, value)
  return check.kind(m, position, value, "number")
end

-- A function of one or two floats, which `fold` computes on the host.
local function of_floats(m, template, fold, a, b)
  if a.known and (b or a).known then return constant(fold(a.value, b and b.value)) end
  local type, ctype = numbers.float_type(a, b)
  return define(m, values.float(type, format(template, as(a, ctype), b and as(b, ctype))), a, b)
end

for _, name in ipairs {
  "sqrt",
  "exp",
  "sin",
  "cos",
  "tan",
  "asin",
  "acos",
  "sinh",
  "cosh",
  "tanh",
  "log10",
} do
  lua[name] = function(m, x)
    return of_floats(m, "gpulua::op_" .. name .. "(%s)", math[name], number(m, 1, x))
  end
end

function lua.atan(m, y, x)
  if check.is_absent(x) then
    return of_floats(m, "gpulua::op_atan(%s)", math.atan, number(m, 1, y))
  end
  return of_floats(m, "gpulua::op_atan2(%s, %s)", math.atan, number(m, 1, y), number(m, 2, x))
end

function lua.log(m, x, base)
  if check.is_absent(base) then
    return of_floats(m, "gpulua::op_log(%s)", math.log, number(m, 1, x))
  end
  return of_floats(m, "logarithm(%s, %s)", math.log, number(m, 1, x), number(m, 2, base))
end

function lua.pow(m, a, b)
  return numbers.arithmetic(m, "pow", number(m, 1, a), number(m, 2, b))
end

function lua.deg(m, x)
  return numbers.arithmetic(m, "mul", number(m, 1, x), constant(180 / math.pi))
end

function lua.rad(m, x)
  return numbers.arithmetic(m, "mul", number(m, 1, x), constant(math.pi / 180))
end

function lua.abs(m, x)
  if number(m, 1, x).type ~= "integer" then
    return values.with(
      of_floats(m, "gpulua::op_abs(%s)", math.abs, x),
      { blurred = x.blurred or false }
    )
  end
  local size =
    numbers.select(m, comparisons.compare(m, "lt", x, values.ZERO), numbers.unary(m, "unm", x), x)
  return x.low > math.mininteger and values.narrowed(size, 0, math.maxinteger) or size
end

for _, name in ipairs { "floor", "ceil" } do
  lua[name] = function(m, x)
    if number(m, 1, x).type == "integer" then return x end
    if x.known then return constant(math[name](x.value)) end
    m:fail_if(
      format("!fits_integer(%s)", x.code),
      format(
        "math.%s of a number%s that is NaN or too large for an integer; gpu.%s gives a float",
        name,
        m:about(x),
        name
      )
    )
    return define(m, values.integer(format("(long long)gpulua::op_%s(%s)", name, x.code)), x)
  end
end

function lua.fmod(m, a, b)
  if number(m, 1, a).type ~= "integer" or number(m, 2, b).type ~= "integer" then
    local rest = of_floats(m, "gpulua::truncated_remainder(%s, %s)", math.fmod, a, number(m, 2, b))
    return values.with(rest, { blurred = a.blurred or b.blurred or false })
  end
  if b.low <= 0 and b.high >= 0 then
    m:fail_if(b.known or b.code .. " == 0", "bad argument #2 to 'fmod' (zero)")
  end
  local rest = values.integer("", math.min(a.low, 0), math.max(a.high, 0))
  rest.code = format("%s == -1 ? 0 : %s %% %s", b.code, a.code, b.code)
  return define(m, rest, a, b)
end

-- The whole part is a float that Lua would hold as an integer, where one can hold it.
function lua.modf(m, x)
  if number(m, 1, x).type == "integer" then return x, constant(0.0) end
  local whole = define(m, values.float(x.type, format("gpulua::op_trunc(%s) + 0", x.code)), x)
  whole.blurred = true
  return whole, define(m, values.float(x.type, format("fraction(%s)", x.code)), x)
end

for name, bound in next, { min = math.min, max = math.max } do
  lua[name] = function(m, best, ...)
    number(m, 1, best)
    for i, other in ipairs { ... } do
      number(m, i + 1, other)
      local replaces = comparisons.compare(
        m,
        "lt",
        name == "min" and other or best,
        name == "min" and best or other
      )
      local result = numbers.select(m, replaces, other, best)
      best = best.low
        and other.low
        and values.narrowed(result, bound(best.low, other.low), bound(best.high, other.high))
        or result
    end
    return best
  end
end

function lua.tointeger(m, x)
  if not x or x.kind == "string" then number(m, 1, x) end
  if x.kind ~= "number" then return values.NIL end
  if x.known or x.type == "integer" then
    return x.known and constant(math.tointeger(x.value)) or x
  end
  local is_whole = m:decide(define(m, values.boolean(format("is_whole(%s)", x.code)), x))
  return is_whole and define(m, values.integer("(long long)" .. x.code), x) or values.NIL
end

function lua.type(m, x)
  if (x or number(m, 1, x)).blurred then
    m:refuse(
      "math.type cannot tell whether '%s' is an integer, since it is one on some paths and a float "
      .. "on others",
      m:name_of(x) or "?"
    )
  end
  return constant(x.type and (x.type == "integer" and "integer" or "float"))
end

function lua.ult(m, a, b)
  a, b = check.integer(m, 1, a), check.integer(m, 2, b)
  return define(
    m,
    values.boolean(format("bits(%s) < bits(%s)", as(a, "long long"), as(b, "long long"))),
    a,
    b
  )
end

function lua.random(m, low, high, extra)
  if extra then m:mistake "wrong number of arguments to 'random'" end
  m.has_effects = true
  m.draws = m.draws or m.output:variable("gpulua::uint64", " = 0")
  local bits = m.output:define(
    values.integer(format("random_bits(%s, %s++)", m.capture:seed().code, m.draws)),
    true
  )
  if not low then
    return define(m, values.float("float", format("(bits(%s) >> 11) * 0x1p-53", bits.code)), bits)
  end
  low, high = check.integer(m, 1, low), high and check.integer(m, 2, high)
  if not high and low.value == 0 then return bits end
  local is_full = not high and comparisons.compare(m, "eq", low, values.ZERO) or values.FALSE
  if not high then
    low, high =
      numbers.select(m, is_full, constant(math.mininteger), values.ONE),
      numbers.select(m, is_full, constant(math.maxinteger), low)
  end
  local is_empty = comparisons.compare(m, "lt", high, low)
  if is_empty.value ~= false then
    m:fail_if(is_empty.value or is_empty.code, "bad argument to 'random' (interval is empty)")
  end
  local code = format("between(%s, %s, %s)", bits.code, low.code, high.code)
  return define(m, values.integer(code, low.low, high.high), bits)
end

-- ---- The elementwise functions

local function check_element(m, position, value)
  if not value or not elements.is_element(value) then
    check.mismatch(m, position, value, "number")
  end
  return value
end

for name, arity in next, elementwise.ARITIES do
  gpu[name] = function(m, ...)
    if select("#", ...) > arity then
      m:mistake("'%s' takes %d arguments, got %d", check.callee(m), arity, select("#", ...))
    end
    for i = 1, arity do
      check_element(m, i, (select(i, ...)))
    end
    return elementwise.apply(m, name, ...)
  end
end

local clip = gpu.clip

function gpu.clip(m, x, low, high)
  if check.is_absent(high) then return gpu.maximum(m, x, check.is_absent(low) and x or low) end
  return check.is_absent(low) and gpu.minimum(m, x, high) or clip(m, x, low, high)
end

function gpu.cast(m, x, name)
  check_element(m, 1, x)
  local dtype = check.dtype(m, 2, name)
  local kind = DTYPES[dtype].kind
  if x.known and kind ~= "float" and kind ~= "complex" then
    return constant(core.original.cast(x.value, dtype))
  end
  local result = elements.read(m, dtype, elements.cast(x, dtype))
  result.from = { x }
  return result
end

return { math = lua, gpu = gpu }
