-- Tab completion of globals, fields and methods. It reads tables raw, so it runs none of the
-- user's code.
local library = require "gpulua.repl.library"

local INDENT = "  "
local MAX_INHERITANCE = 16
local KEYWORDS = "and break do else elseif end false for function goto if in local nil not or "
  .. "repeat return then true until while"

---The tables that indexing `value` would search.
---@param value any
---@return table[]
local function searched_tables(value)
  local tables = {}
  for _ = 1, MAX_INHERITANCE do
    if type(value) == "table" then tables[#tables + 1] = value end
    local metatable = debug.getmetatable(value)
    value = metatable and rawget(metatable, "__index")
    if type(value) ~= "table" then break end
  end
  return tables
end

---@param path string names joined by dots
---@return any
local function resolve(path)
  local value = _G --[[@as any]]
  for name in path:gmatch("[^.]+") do
    local tables = searched_tables(value)
    value = nil
    for i = 1, #tables do
      if value == nil then value = rawget(tables[i], name) end
    end
  end
  return value
end

---@param value any
---@param separator ""|"."|":"
---@return table<string, true>
local function names_in(value, separator)
  local names = {}
  for _, searched in ipairs(searched_tables(value)) do
    for key, member in next, searched do
      local wanted = separator ~= ":" or type(member) == "function"
      if wanted and type(key) == "string" and key:find("^[%a_][%w_]*$") then names[key] = true end
    end
  end
  for name, entry in pairs(library.members_of(value)) do
    local is_method = entry.kind == "function" and type(value) == "userdata"
    if is_method == (separator == ":") then names[name] = true end
  end
  for keyword in (separator == "" and KEYWORDS or ""):gmatch("%a+") do
    names[keyword] = true
  end
  return names
end

---@param sorted string[]
---@return string
local function common_prefix(sorted)
  local first, last, length = sorted[1], sorted[#sorted], 0
  while length < #first and first:byte(length + 1) == last:byte(length + 1) do
    length = length + 1
  end
  return first:sub(1, length)
end

---@param names string[]
---@param width integer
---@return string
local function in_columns(names, width)
  local column_width = 0
  for _, name in ipairs(names) do
    column_width = math.max(column_width, #name + 2)
  end
  local row_count = math.ceil(#names / math.max(1, width // column_width))
  local rows = {}
  for i, name in ipairs(names) do
    local row = (i - 1) % row_count + 1
    rows[row] = (rows[row] or "") .. name .. (" "):rep(column_width - #name)
  end
  return (table.concat(rows, "\n"):gsub(" +%f[\n\0]", ""))
end

---What Tab does: it indents where there is no name, extends a name as far as all its completions
---agree, and else lists them.
---@param text string the line before the cursor
---@param width integer the terminal's
---@return { insertion?: string, listing?: string }
return function(text, width)
  local expression = text:reverse():match("^[%w_.:]*"):reverse():gsub("^.*%.%.", "")
  if expression == "" then return { insertion = INDENT } end
  local path, separator, prefix = expression:match("^(.-)([.:]?)([%w_]*)$")
  if path == "" and separator ~= "" then return {} end
  local matches = {}
  for name in pairs(names_in(resolve(path), separator)) do
    if name:sub(1, #prefix) == prefix then matches[#matches + 1] = name end
  end
  if #matches == 0 then return {} end
  table.sort(matches)
  local rest = common_prefix(matches):sub(#prefix + 1)
  if rest ~= "" then return { insertion = rest } end
  return { listing = #matches > 1 and in_columns(matches, width) or nil }
end
