-- Writes the REPL's results: arrays and other values as `tostring` does, tables by their contents.
local help = require "gpulua.repl.help"

local MAX_DEPTH, MAX_ENTRIES, WIDTH = 3, 100, 80

---@param a any
---@param b any
---@return boolean
local function key_order(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "number" or type(a) == "string" then return a < b end
  return ("%p"):format(a) < ("%p"):format(b)
end

---The keys of `1..#t` in order, then the others sorted.
---@param t table
---@return any[] keys
---@return integer length how many of them are `1..#t`
local function ordered_keys(t)
  local keys, others = {}, {}
  while rawget(t, #keys + 1) ~= nil do
    keys[#keys + 1] = #keys + 1
  end
  local length = #keys
  for key in next, t do
    if not keys[key] then others[#others + 1] = key end
  end
  table.sort(others, key_order)
  return table.move(others, 1, #others, length + 1, keys), length
end

---On one line if that fits, else an entry a line.
---@param entries string[]
---@return string
local function enclose(entries)
  local line = "{" .. table.concat(entries, ", ") .. "}"
  if #line <= WIDTH and not line:find("\n") then return line end
  if not line:find("[={\n]", 2) then return line end
  return "{\n  " .. table.concat(entries, ",\n"):gsub("\n", "\n  ") .. "\n}"
end

---@param value any
---@return boolean
local function is_plain_table(value)
  local metatable = debug.getmetatable(value)
  return type(value) == "table" and not (metatable and rawget(metatable, "__tostring"))
end

---@param value any
---@param enclosing table<table, true> the tables being written around this value
---@param depth integer
---@return string
local function describe(value, enclosing, depth)
  if type(value) == "string" and depth > 0 then return (("%q"):format(value):gsub("\n", "n")) end
  if not is_plain_table(value) then return tostring(value) end
  if enclosing[value] or depth == MAX_DEPTH then return "{...}" end
  enclosing[value] = true
  local keys, length = ordered_keys(value)
  local entries = {}
  for i = 1, math.min(#keys, MAX_ENTRIES) do
    local key = keys[i]
    entries[i] = describe(rawget(value, key), enclosing, depth + 1)
    if i > length then
      local is_name = type(key) == "string" and key:find("^[%a_][%w_]*$")
      local name = is_name and key or ("[%s]"):format(describe(key, enclosing, MAX_DEPTH))
      entries[i] = name .. " = " .. entries[i]
    end
  end
  if #keys > #entries then entries[#entries + 1] = ("... %d more"):format(#keys - #entries) end
  enclosing[value] = nil
  return enclose(entries)
end

---Prints its arguments through the global `print`. A bare `help` gives the overview.
---@param ... any
return function(...)
  local results = table.pack(...)
  if results.n == 1 and rawequal(results[1], help) then return help() end
  for i = 1, results.n do
    if is_plain_table(results[i]) then results[i] = describe(results[i], {}, 0) end
  end
  _G.print(table.unpack(results, 1, results.n))
end
