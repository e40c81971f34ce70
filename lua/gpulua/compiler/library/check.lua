-- Argument checks for the library's functions.
local core = require "gpulua.core"
local numbers = require "gpulua.compiler.numbers"
local values = require "gpulua.compiler.values"

local DTYPES = core.dtypes()
local check = {}

---@param m gpulua.Machine
---@return string
function check.callee(m)
  return m:name_of(m:read(m.frame.instruction.x)) or "?"
end

local function bad_argument(m, position, problem)
  return string.format("bad argument #%d to '%s' (%s)", position, check.callee(m), problem)
end

---@param m gpulua.Machine
---@param position integer
---@param problem string
---@return any never
function check.refuse(m, position, problem)
  return m:mistake("%s", bad_argument(m, position, problem))
end

---@param m gpulua.Machine
---@param position integer
---@param value gpulua.Value?
---@param expected string
function check.mismatch(m, position, value, expected)
  local found = value
    and (value.kind == "array" and "array" or values.type_name(value)) .. m:about(value)
    or "no value"
  local advice = value and m:advice(value) or ""
  check.refuse(m, position, expected .. " expected, got " .. found .. advice)
end

---@param m gpulua.Machine
---@param position integer
---@param value gpulua.Value?
---@param kind string
---@return gpulua.Value
function check.kind(m, position, value, kind)
  if not value or value.kind ~= kind then check.mismatch(m, position, value, kind) end
  return value --[[@as gpulua.Value]]
end

---@param m gpulua.Machine
---@param position integer
---@param value gpulua.Value?
---@return gpulua.Value
function check.integer(m, position, value)
  value = check.kind(m, position, value, "number")
  if value.type == "integer" then return value end
  local problem = "number has no integer representation; round it, or divide with //"
  return numbers.integer(m, value, bad_argument(m, position, problem))
end

---An integer that is needed while compiling. Whatever the host gives towards it is compiled in.
---@param m gpulua.Machine
---@param position integer
---@param value gpulua.Value?
---@param what string
---@return integer
function check.fixed(m, position, value, what)
  value = check.kind(m, position, value, "number")
  if not value.known then
    m.capture:pin { value }
    m.capture:pin(m.steering)
    m:refuse_as_loop(
      "%s%s must be the same for every thread, and known at the launch; use a constant, an "
      .. "argument, an upvalue or an array's length",
      what,
      m:about(value)
    )
  end
  return math.tointeger(value.value)
    or m:mistake("%s is %s, which is not a whole number", what, value.value)
end

---@param m gpulua.Machine
---@param position integer
---@param value gpulua.Value?
---@return string
function check.dtype(m, position, value)
  local name = check.kind(m, position, value, "string").value
  if not DTYPES[name] then
    check.refuse(m, position, "unknown dtype '" .. name .. "'; use one such as float32 or int32")
  end
  return name
end

---@param value gpulua.Value?
---@return boolean
function check.is_absent(value)
  return not value or value.kind == "nil"
end

return check
