-- The REPL's `help`: shows the description of a function, type or object of the library.
local api = require "gpulua.repl.api"
local library = require "gpulua.repl.library"

local WIDTH, INDENT = 80, "  "
local USAGE = [[
help(gpu.zeros), help(a.sum) or help "sum" describes a function; help(a) or help "Array", a type.
Tab completes names. Ctrl-C stops a statement, and Ctrl-D leaves.]]

---@param entries gpulua.api.Entry[]
---@return string
local function function_names(entries)
  local names = {}
  for _, entry in ipairs(entries) do
    if entry.kind == "function" then names[#names + 1] = entry.name end
  end
  return api.wrap(table.concat(names, " "), WIDTH, INDENT)
end

---@return string
local function overview()
  local parts = {}
  for i, section in ipairs(library.description().sections) do
    parts[i] = section.title .. "\n" .. function_names(section.entries)
  end
  return table.concat(parts, "\n") .. "\n\n" .. USAGE
end

---@param class string
---@return string[]
local function method_names(class)
  local names = {}
  for name, entry in pairs(library.description().members[class] or {}) do
    if entry.kind == "function" then names[#names + 1] = name end
  end
  table.sort(names)
  return names
end

---@param entry gpulua.api.Entry
---@return string
local function describe(entry)
  local lines = { entry.signature, api.wrap(entry.text, WIDTH, INDENT) }
  for _, field in ipairs(entry.fields or {}) do
    local text = field.signature:sub(#entry.name + 2) .. " -- " .. field.text
    lines[#lines + 1] = api.wrap(text, WIDTH, INDENT:rep(2), INDENT)
  end
  local methods = table.concat(method_names(entry.name), " ")
  if methods ~= "" then
    lines[#lines + 1] = api.wrap("Methods: " .. methods, WIDTH, INDENT:rep(2), INDENT)
  end
  return table.concat(lines, "\n")
end

---The entry, and the tables of options that it takes.
---@param entry gpulua.api.Entry
---@return string
local function describe_with_options(entry)
  local parts = { describe(entry) }
  for name in entry.signature:gmatch("%u%w*Options") do
    if name ~= entry.name then
      parts[#parts + 1] = describe_with_options(library.description().entries[name])
    end
  end
  return table.concat(parts, "\n")
end

---@param ... any a function, an object or a name; nothing gives the overview
return function(...)
  local subject = ...
  if select("#", ...) == 0 or rawequal(subject, library.module) then
    print(overview())
    return
  end
  local texts = {}
  for i, entry in ipairs(library.entries_for(subject)) do
    texts[i] = describe_with_options(entry)
  end
  local what = type(subject) == "string" and "'" .. subject .. "'" or "this value"
  texts[1] = texts[1] or ("no help for %s; help() lists what gpulua has"):format(what)
  print(table.concat(texts, "\n\n"))
end
