-- Argument checks for the functions that are written in Lua, worded as those in C are.
local core = require "gpulua.core"

---The checks of one function. An array method's `self` is at position 0, however it is called.
---@class gpulua.Checks
---@field name string
local Checks = {}
Checks.__index = Checks

---@param position integer
---@param format string
---@param ... any
function Checks:refuse(position, format, ...)
  if core.methods[self.name] and not core.called_as_method() then position = position + 1 end
  local place = position == 0 and string.format("calling '%s' on bad self", self.name)
    or string.format("bad argument #%d to '%s'", position, self.name)
  core.fail(string.format("%s (%s)", place, string.format(format, ...)))
end

---@param position integer
---@param expected string
---@param value any
function Checks:mismatch(position, expected, value)
  local got = type(value) == "number" and tostring(value) or type(value)
  self:refuse(position, "%s expected, got %s", expected, core.gpu.isarray(value) and "array" or got)
end

---@param position integer
---@param value any
---@return gpulua.Array
function Checks:array(position, value)
  if not core.gpu.isarray(value) then self:mismatch(position, "array", value) end
  return value
end

---@param position integer
---@param value any
---@param least? integer
---@return integer
function Checks:integer(position, value, least)
  local integer = type(value) == "number" and math.tointeger(value)
  if not integer or integer < (least or integer) then
    self:mismatch(position, least and string.format("integer of %d or more", least) or "integer",
      value)
  end
  return integer --[[@as integer]]
end

---A table's length, which its `__len` could make any value at all.
---@param position integer
---@param values table
---@return integer
function Checks:length(position, values)
  local length = #values
  if math.type(length) ~= "integer" then self:mismatch(position, "integer from __len", length) end
  return length
end

---One of `ndim` axes, counted from 1, as `n` or `{axis = n}`; the first when `value` is nil.
---@param position integer
---@param value any
---@param ndim integer
---@return integer
function Checks:axis(position, value, ndim)
  if type(value) == "table" and next(value) == "axis" and next(value, "axis") == nil then
    value = value.axis
  end
  local given = value == nil and 1 or self:integer(position, value)
  local axis = given < 0 and given + ndim + 1 or given
  if axis < 1 or axis > ndim then
    local remedy = ndim == 0 and "the array has no axes" or string.format("use 1 to %d", ndim)
    self:refuse(position, "axis %d is out of range; %s", given, remedy)
  end
  return axis
end

---@param name string The function's name.
---@return gpulua.Checks
return function(name)
  return setmetatable({ name = name }, Checks)
end
