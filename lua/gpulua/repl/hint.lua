-- Explains the syntax error that follows when `]]` in C code, as in `a[b[i]]`, ends a Lua string.
local hint = {}

local ADVICE = "hint: the ']]' on line %d ends the string that opens on line %d; "
  .. "write the kernel between [=[ and ]=]"

---@param text string
---@param pattern string
---@return integer
local function count(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

---The position of the quote that closes the one at `start`.
---@param source string
---@param start integer
---@return integer?
local function closing_quote(source, start)
  local stops = "[\\" .. source:sub(start, start) .. "]"
  local position = source:find(stops, start + 1)
  while position and source:sub(position, position) == "\\" do
    position = source:find(stops, position + 2)
  end
  return position
end

---The last position of the comment or string that begins at `start`, or `start` if none does.
---@param source string
---@param start integer
---@return integer?
local function token_end(source, start)
  local level = source:match("^%[(=*)%[", start) or source:match("^%-%-%[(=*)%[", start)
  if level then return (select(2, source:find("]" .. level .. "]", start, true))) end
  if source:find("^%-%-", start) then return (source:find("[\r\n]", start)) end
  if source:find("^[\"']", start) then return closing_quote(source, start) end
  return start
end

---Advice for source that failed to compile, if one of its strings ends with two brackets open.
---@param source string
---@return string?
function hint.for_source(source)
  local start = source:find("[-[\"']")
  while start do
    local last = token_end(source, start)
    if not last then return nil end
    local body = source:sub(start, last):match("^%[%[(.*)%]%]$")
    if body and count(body, "%[") - count(body, "%]") >= 2 then
      local first_line = count(source:sub(1, start), "\n") + 1
      return ADVICE:format(first_line + count(body, "\n"), first_line)
    end
    start = source:find("[-[\"']", last + 1)
  end
  return nil
end

---The same advice for the error of a `require` whose file failed to compile.
---@param message string
---@return string?
function hint.for_module(message)
  local path = message:match("error loading module '.-' from file '(.-)':\n")
  local file <close> = path and io.open(path, "rb")
  return file and hint.for_source(file:read("a") or "")
end

return hint
