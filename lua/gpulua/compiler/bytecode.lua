-- Reads what `lua_dump` writes, which is one format in every release of Lua 5.4. A function's
-- source may be gone, as it is under `load`, but its bytecode never is.
local bytecode = {}

---@class gpulua.Prototype
---@field source string what messages call its chunk
---@field dump string? of a function from the host
---@field first_line integer
---@field parameter_count integer
---@field is_vararg boolean
---@field register_count integer
---@field words integer[] the instructions
---@field lines integer[] of each instruction; empty once stripped
---@field constants table<integer, any> from 0
---@field upvalues { in_stack: boolean, index: integer, name: string? }[]
---@field children gpulua.Prototype[]
---@field locals { name: string, first: integer, last: integer }[] where each is in scope

local HEADER_BYTES, ABSOLUTE_LINE = 32, -128
local unpack, byte = string.unpack, string.byte

---@param dump string
---@param source string
---@return gpulua.Prototype
function bytecode.read(dump, source)
  local at = HEADER_BYTES + 1

  local function take(format)
    local value
    value, at = unpack(format, dump, at)
    return value
  end

  local function size()
    local value = 0
    repeat
      local digit = byte(dump, at)
      value, at = value << 7 | digit & 0x7f, at + 1
    until digit >= 0x80
    return value
  end

  local function text()
    local length = size() - 1
    if length < 0 then return nil end
    at = at + length
    return string.sub(dump, at - length, at - 1)
  end

  local function list(read)
    local items = {}
    for i = 1, size() do
      items[i] = read()
    end
    return items
  end

  local function numbers(format)
    local items = { unpack(string.rep(format, size()), dump, at) }
    at = table.remove(items)
    return items
  end

  local function constant()
    local tag = take "B"
    if tag & 0x0f == 1 then return tag ~= 1 end
    if tag & 0x0f == 3 then return take(tag == 3 and "j" or "n") end
    if tag & 0x0f == 4 then return text() end
  end

  local function lines(line)
    local steps, absolute = numbers "b", {}
    for _ = 1, size() do
      local pc = size() + 1
      absolute[pc] = size()
    end
    for pc = 1, #steps do
      local step = steps[pc]
      line = step == ABSOLUTE_LINE and absolute[pc] or line + step
      steps[pc] = line
    end
    return steps
  end

  local function upvalue()
    local in_stack, index
    in_stack, index, at = unpack("BBx", dump, at)
    return { in_stack = in_stack == 1, index = index, name = nil }
  end

  local function variable()
    return { name = text(), first = size() + 1, last = size() }
  end

  local function prototype()
    text() -- the chunk's name
    local result = { source = source, first_line = size(), constants = {} }
    size() -- the last line
    result.parameter_count = take "B"
    result.is_vararg = take "B" ~= 0
    result.register_count = take "B"
    result.words = numbers "I4"
    for i = 0, size() - 1 do
      result.constants[i] = constant()
    end
    result.upvalues = list(upvalue)
    result.children = list(prototype)
    result.lines = lines(result.first_line)
    result.locals = list(variable)
    for i, name in ipairs(list(text)) do
      result.upvalues[i].name = name
    end
    return result
  end

  return prototype()
end

return bytecode
