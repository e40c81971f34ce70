-- The argument checks of gpulua.arguments, and those that only this folder's functions need.
local basic = require "gpulua.arguments"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

---@class gpulua.Checks
local Checks = getmetatable(basic "")

---Refuses what follows the last argument, where other libraries take one more.
---@param position integer Of the first in `...`.
---@param ... any
function Checks:nothing(position, ...)
  if ... ~= nil then self:refuse(position, "no value expected; options go in one table") end
end

---An array of numbers that have an order.
---@param position integer
---@param value any
---@return gpulua.Array
function Checks:real(position, value)
  if tools.is_complex(self:array(position, value).dtype) then
    self:refuse(position, "complex numbers have no order; use abs, real or imag")
  end
  return value
end

---An array, or a table or a Lua value made into one on the device of `other`.
---@param position integer
---@param value any
---@param other gpulua.Array
---@return gpulua.Array
function Checks:values(position, value, other)
  if gpu.isarray(value) then return value end
  local kind = type(value)
  local is_scalar = kind == "number" or kind == "boolean" or getmetatable(value) == "gpulua.complex"
  if kind ~= "table" and not is_scalar then
    self:mismatch(position, "array, table or number", value)
  end
  return tools.beside(other, gpu.array(value))
end

---@param position integer
---@param array gpulua.Array
---@param least integer
---@return gpulua.Array
function Checks:axes_at_least(position, array, least)
  if self:array(position, array).ndim < least then
    local expected = least == 1 and "an axis" or ("%d axes"):format(least)
    self:refuse(position, "at least %s expected, got shape %s", expected, tools.shape_text(array))
  end
  return array
end

---@param position integer
---@param array gpulua.Array
---@return gpulua.Array
function Checks:vector(position, array)
  if self:array(position, array).ndim ~= 1 then
    self:refuse(position, "a vector expected, got shape %s", tools.shape_text(array))
  end
  return array
end

---A plain copy of a list, or a list of any other value.
---@param position integer
---@param value any
---@return any[]
function Checks:list(position, value)
  if type(value) ~= "table" then return { value } end
  if rawlen(value) == 0 and #value ~= 0 then self:refuse(position, "a plain list expected") end
  local list = table.move(value, 1, rawlen(value), 1, {})
  for key in next, value do
    if list[key] == nil then self:refuse(position, "a plain list expected") end
  end
  return list
end

---One axis or a list of them, in the order given; all of them when `value` is nil.
---@param position integer
---@param value any
---@param ndim integer
---@return integer[]
function Checks:axes(position, value, ndim)
  if value == nil then return tools.sequence(ndim) end
  local axes, seen = self:list(position, value), {}
  for index, given in ipairs(axes) do
    local axis = self:axis(position, given, ndim)
    if seen[axis] then self:refuse(position, "axis %d is listed twice; list each once", axis) end
    axes[index], seen[axis] = axis, true
  end
  return axes
end

---What an option may be: a Lua type's name, "integer", "any", or a list of strings.
---@alias gpulua.OptionKind string|string[]

---@param kind gpulua.OptionKind
---@param value any
---@return string? expected Nothing if the value is of that kind.
local function unmet(kind, value)
  if type(kind) == "table" then
    for _, choice in ipairs(kind) do
      if value == choice then return nil end
    end
    return '"' .. table.concat(kind, '", "'):gsub('(.*)", "', '%1" or "') .. '"'
  end
  local is_integer = type(value) == "number" and math.tointeger(value)
  if kind == "any" or kind == type(value) or kind == "integer" and is_integer then return nil end
  return kind
end

---A plain copy of a table of options. A number in its place is the option `bare`, or "axis".
---@param position integer
---@param value any
---@param kinds table<string, gpulua.OptionKind>
---@param bare? string
---@return table<string, any>
function Checks:options(position, value, kinds, bare)
  bare = bare or "axis"
  if type(value) == "number" and kinds[bare] then value = { [bare] = value } end
  if value == nil then return {} end
  if type(value) ~= "table" then
    self:mismatch(position, (kinds[bare] and bare .. " or " or "") .. "table of options", value)
  end
  local options = {}
  for key, given in next, value do
    if not kinds[key] then
      local names = {}
      for name in pairs(kinds) do
        names[#names + 1] = name
      end
      table.sort(names)
      local shown = (type(key) == "string" or type(key) == "number") and key or type(key)
      local format = "unknown option '%s'; the options are %s"
      self:refuse(position, format, tostring(shown):sub(1, 60), table.concat(names, ", "))
    end
    local expected = unmet(kinds[key], given)
    if expected then self:mismatch(position, ("option '%s': %s"):format(key, expected), given) end
    options[key] = kinds[key] == "integer" and math.tointeger(given) or given
  end
  return options
end

---The options of a reduction, with `axis` made a list and `keepdims` a boolean.
---@param position integer
---@param value any
---@param array gpulua.Array
---@param more? table<string, gpulua.OptionKind>
---@return table<string, any>
function Checks:reduction(position, value, array, more)
  local kinds = { axis = "any", keepdims = "boolean" } ---@type table<string, gpulua.OptionKind>
  for name, kind in pairs(more or {}) do
    kinds[name] = kind
  end
  local options = self:options(position, value, kinds)
  options.axis = self:axes(position, options.axis, array.ndim)
  options.keepdims = options.keepdims or false
  return options
end

return basic
