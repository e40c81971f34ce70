-- Matches the running library's functions and objects with their descriptions.
local api = require "gpulua.repl.api"
local core = require "gpulua.core"

local library = { module = core.gpu }

---@type gpulua.api.Description?
local parsed

---@return gpulua.api.Description
function library.description()
  parsed = parsed or api.parse(function(name)
    return core.source("types/" .. name .. ".lua")
  end)
  return parsed
end

---What the reference calls the type of `value`, if it is one of ours.
---@param value any
---@return string?
local function class_of(value)
  if rawequal(value, core.gpu) then return "gpu" end
  for name, member in pairs(type(value) == "table" and core.gpu or {}) do
    if rawequal(value, member) then return "gpu." .. name end
  end
  -- A kernel has a metatable of its own, with its class's name.
  local own = type(value) == "userdata" and debug.getmetatable(value)
  for class, metatable in pairs(core.metatables()) do
    if own and rawget(own, "__name") == metatable.__name then return class end
  end
  return nil
end

---The described fields and functions of `value`, by name.
---@param value any
---@return table<string, gpulua.api.Entry>
function library.members_of(value)
  local class = class_of(value)
  return class and library.description().members[class] or {}
end

---The table that holds a class's functions: its `__index`, or that function's first table upvalue.
---@param class string
---@return table
local function functions_of(class)
  if class == "gpu" then return core.gpu end
  if class:find("^gpu%.") then return core.gpu[class:sub(5)] end
  local index = (core.metatables()[class] or {}).__index
  if type(index) ~= "function" then return index or {} end
  for i = 1, debug.getinfo(index, "u").nups do
    local _, upvalue = debug.getupvalue(index, i)
    if type(upvalue) == "table" then return upvalue end
  end
  return {}
end

---The descriptions of a function, of an object's type, or of everything with a given name.
---@param subject any
---@return gpulua.api.Entry[]
function library.entries_for(subject)
  if subject == nil then return {} end
  local description = library.description()
  local named = description.entries[class_of(subject) or subject]
  if named then return { named } end
  local name = type(subject) == "string" and subject:match("[%w_]*$")
  local found, seen = {}, {}
  for class, members in pairs(description.members) do
    local functions = functions_of(class)
    for member, entry in pairs(members) do
      if not seen[entry] and (member == name or rawequal(functions[member], subject)) then
        found[#found + 1], seen[entry] = entry, true
      end
    end
  end
  table.sort(found, function(a, b)
    return a.name < b.name
  end)
  return found
end

return library
