-- Globals, and fields of the host's objects, that come from an `__index` function which is not
-- compiled: that of a sandbox or a test runner, say. They are looked up before each launch, and
-- left in a table that the plan reads like any other.
local core = require "gpulua.core"

local lookups = {}

---The way to a step's value, which holds none of the script's values.
---@param step gpulua.Step
---@return table
function lookups.route(step)
  return {
    access = step.access,
    key = step.key,
    parent = step.parent and lookups.route(step.parent),
  }
end

local function reach(route, ...)
  if route.access == "argument" then return (select(route.key + 1, ...)) end
  if route.access == "constant" then return route.key end
  local owner = reach(route.parent, ...)
  if route.access == "upvalue" then return core.upvalue(owner, route.key) end
  if route.access == "metatable" then return core.metatable_of(owner) end
  return rawget(owner, route.key)
end

local function look_up(lookup, ...)
  return reach(lookup.route, ...)[lookup.key]
end

---@param list { route: table, key: string }[]
---@param found table which the plan reads, by position in the list
---@return fun(...): table refresh takes the function and its arguments; its result keeps the values
function lookups.refresher(list, found)
  setmetatable(found, { __mode = "v" })
  return function(...)
    local kept = {}
    for i, lookup in ipairs(list) do
      local ok, value = pcall(look_up, lookup, ...)
      found[i] = nil
      if ok then
        found[i], kept[i] = value, value
      end
    end
    return kept
  end
end

return lookups
