-- Lays out a translation's parameters, and puts its steps in the form that plan.c reads.
local core = require "gpulua.core"
local lookups = require "gpulua.compiler.lookups"
local prototypes = require "gpulua.compiler.prototypes"
local values = require "gpulua.compiler.values"

local plan = {}

---Gives an offset to each parameter that is read, and to every array and list: the first tell the
---device, and the elements of the second need their checks.
---@param translation gpulua.Translation
---@param bytes integer that come before them
---@return { ctype: string, name: string, offset: integer, dtype: string? }[]
---@return integer bytes
function plan.parameters(translation, bytes)
  local list = {}
  for _, group in ipairs(translation.capture.parameters) do
    if string.find(group.ctypes[1], "*", 1, true) or translation.used[group.names[1]] then
      local size = values.size_of(group.ctypes[1])
      bytes = (bytes + size - 1) // size * size
      group.owner[group.slot] = bytes
      for i, ctype in ipairs(group.ctypes) do
        list[#list + 1], bytes =
          { ctype = ctype, name = group.names[i], offset = bytes }, bytes + size
      end
    end
  end
  return list, bytes
end

---@param parameters { ctype: string, name: string }[]
---@return string
function plan.spell(parameters)
  local texts = {}
  for i, parameter in ipairs(parameters) do
    texts[i] = string.gsub(parameter.ctype .. " " .. parameter.name, "%* ", "*")
  end
  return table.concat(texts, ", ")
end

---@param translation gpulua.Translation once its parameters have their offsets
---@param fields table the rest of what plan.c wants to know
---@return userdata
function plan.make(translation, fields)
  local capture, steps, names, kept = translation.capture, {}, {}, {}
  local scopes = { { scope = capture.top } }
  for _, entry in ipairs(scopes) do
    local scope = entry.scope
    scope.first_step = #steps
    entry.first_step, entry.step_count, entry.bytes = #steps, #scope.steps, scope.bytes
    entry.first_list, entry.list_count = #scopes, #scope.lists
    entry.parent_step = entry.parent and entry.parent.scope.first_step + entry.parent.position - 1
    table.move(scope.lists, 1, #scope.lists, #scopes + 1, scopes)
    for _, step in ipairs(scope.steps) do
      steps[#steps + 1], names[#steps + 1], kept[#kept + 1] = step, step.name, step.prototype
      step.parent_step = step.parent and scope.first_step + step.parent.position - 1
      step.same_step = step.same and step.same.position - 1
      if step.test == "function" then step.constant = step.prototype.dump end
    end
  end
  fields.steps, fields.scopes, fields.names, names.kept = steps, scopes, names, kept
  fields.is_large, fields.shared_bytes = capture.lessons.is_large, translation.shared_bytes
  fields.sites = table.concat(translation.sites, "\3")
  fields.refresh = capture.lookups[1] and lookups.refresher(capture.lookups, capture.found)
  fields.dumps = prototypes.dumps
  return core.plan(fields)
end

return plan
