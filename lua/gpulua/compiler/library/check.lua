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

---@param m gpulua.Machine
---@param position integer
---@param value gpulua.Value?
---@param expected string
function check.mismatch(m, position, value, expected)
  local found = value
    and (value.kind == "array" and "array" or values.type_name(value)) .. m:about(value)
    or "no value"
  m:mistake(
    "bad argument #%d to '%s' (%s expected, got %s)",
    position,
    check.callee(m),
    expected,
    found
  )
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
  return numbers.integer(m, check.kind(m, position, value, "number"))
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
    m:refuse(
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
    m:mistake("bad argument #%d to '%s' (unknown dtype '%s')", position, check.callee(m), name)
  end
  return name
end

---@param value gpulua.Value?
---@return boolean
function check.is_absent(value)
  return not value or value.kind == "nil"
end

return check
