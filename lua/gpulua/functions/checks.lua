-- Argument checks for the functions that are written in Lua, worded as those in C are.
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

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

---@param value any
---@return string
local function described(value)
  if gpu.isarray(value) then return "array" end
  if type(value) == "number" then return tostring(value) end
  local class = getmetatable(value) -- ours are hidden behind their names
  return type(class) == "string" and class or type(value)
end

---@param position integer
---@param expected string
---@param value any
function Checks:mismatch(position, expected, value)
  self:refuse(position, "%s expected, got %s", expected, described(value))
end

---@param position integer
---@param value any
---@return gpulua.Array
function Checks:array(position, value)
  if not gpu.isarray(value) then self:mismatch(position, "array", value) end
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
  if kind ~= "table" and kind ~= "boolean" and not tools.is_number(value) then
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

---@param position integer
---@param value any
---@return any
function Checks:given(position, value)
  if value == nil then self:refuse(position, "value expected") end
  return value
end

---A plain copy of a list, or a list of any other value but nil.
---@param position integer
---@param value any
---@return any[]
function Checks:list(position, value)
  if type(value) ~= "table" then return { self:given(position, value) } end
  if rawlen(value) == 0 and #value ~= 0 then self:refuse(position, "a plain list expected") end
  local list = table.move(value, 1, rawlen(value), 1, {})
  for key in next, value do
    if list[key] == nil then self:refuse(position, "a plain list expected") end
  end
  return list
end

---What one of the core's readers read, unless it gave a reason instead.
---@generic T
---@param position integer
---@param value T?
---@param reason string?
---@return T
function Checks:accepted(position, value, reason)
  if not value then self:refuse(position, "%s", reason) end
  return value
end

---One of `ndim` axes, counted from 1, as `n` or `{axis = n}`; the first when `value` is nil.
---@param position integer
---@param value any
---@param ndim integer
---@return integer
function Checks:axis(position, value, ndim)
  if type(value) == "table" and rawget(value, "axis") then
    value = self:options(position, value, { axis = "any" }).axis
  end
  return self:accepted(position, core.read_axis(value == nil and 1 or value, ndim))
end

---One axis or a list of them, in the order given; all of them when `value` is nil.
---@param position integer
---@param value any
---@param ndim integer
---@return integer[]
function Checks:axes(position, value, ndim)
  if value == nil then return tools.sequence(ndim) end
  local list = type(value) == "table" and value or { value }
  return self:accepted(position, core.read_axes(list, ndim))
end

---@param position integer
---@param value any
---@return gpulua.Dtype
function Checks:dtype(position, value)
  if type(value) ~= "string" then self:mismatch(position, "dtype name", value) end
  return self:accepted(position, core.read_dtype(value))
end

---What an option may be: a Lua type's name, "integer", "scalar" (a real or complex number),
---"dtype", "any", or a list of strings.
---@alias gpulua.OptionKind string|string[]

---@param position integer
---@param name string
---@param kind gpulua.OptionKind
---@param value any
---@return any
function Checks:option(position, name, kind, value)
  if kind == "any" or kind == type(value) then return value end
  if kind == "dtype" then return self:dtype(position, value) end
  if kind == "scalar" and tools.is_number(value) then return value end
  local integer = kind == "integer" and type(value) == "number" and math.tointeger(value)
  if integer then return integer end
  local expected, got = kind == "scalar" and "number" or kind, described(value)
  if type(kind) == "table" then
    for _, choice in ipairs(kind) do
      if value == choice then return value end
    end
    expected = '"' .. table.concat(kind, '", "'):gsub('(.*)", "', '%1" or "') .. '"'
    if type(value) == "string" then got = '"' .. value:sub(1, 60) .. '"' end
  end
  self:refuse(position, "option '%s': %s expected, got %s", name, expected, got)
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
      local fault = type(key) == "string" and ("unknown option '%s'"):format(key:sub(1, 60))
        or "a list is no table of options"
      self:refuse(position, "%s; the options are %s", fault, table.concat(names, ", "))
    end
    options[key] = self:option(position, key, kinds[key], given)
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

---@type table<string, gpulua.Checks>
local made = {}

---@param name string The function's name.
---@return gpulua.Checks
return function(name)
  if not made[name] then made[name] = setmetatable({ name = name }, Checks) end
  return made[name]
end
