-- The part of the machine that reports: refusals while compiling, and checks for run time.
local flow = require "gpulua.compiler.flow"
local unrolling = require "gpulua.compiler.unrolling"
local values = require "gpulua.compiler.values"

local BUILTIN = "^%[gpulua%] "

---@class gpulua.Errors
---@field frame gpulua.Frame
---@field [string] any
local Errors = {}
Errors.__index = Errors

---Thrown when a path ends. A refusal is thrown as `{ message = …, places = … }`.
Errors.DEAD_END = {}

local function place(frame)
  return frame.prototype.source .. ":" .. (frame.prototype.lines[frame.instruction.pc] or "?")
end

-- The places of the user's calls that led here, innermost first. `lookup` names the outermost
-- field whose `__index` function is among them.
function Errors:places()
  local places, frame = {}, self.frame
  while frame do
    if frame.instruction and not string.find(frame.prototype.source, BUILTIN) then
      places[#places + 1] = place(frame)
    end
    if frame.lookup and frame.lookup.instruction == frame.instruction then
      places.lookup = frame.lookup.path or places.lookup
    end
    frame = frame.caller
  end
  return places
end

---Refuses what Lua allows but a kernel cannot do.
---@param format string
---@param ... any
function Errors:refuse(format, ...)
  error { message = string.format(format, ...), places = self:places() }
end

---Refuses what might be compiled if a loop around it were unrolled.
---@param format string
---@param ... any
function Errors:refuse_as_loop(format, ...)
  local loop = unrolling.candidate(self --[[@as gpulua.Machine]])
  error { message = string.format(format, ...), places = self:places(), loop = loop }
end

---Raises what Lua itself would.
---@param format string
---@param ... any
---@return any never
function Errors:mistake(format, ...)
  error { message = string.format(format, ...), places = self:places(), is_mistake = true }
end

-- The one upvalue that an instruction can have as an operand is the table that it indexes.
function Errors:holds(operand, value)
  if type(operand) == "number" then return self:read(operand) == value end
  return operand.upvalue ~= nil and not self:holds(self.frame.instruction.y or 0, value)
end

---How the running instruction spells the operand that holds this value.
---@param value gpulua.Value
---@return string?
function Errors:name_of(value)
  local frame = self.frame
  local instruction = frame.instruction
  local operands = { instruction.x or false, instruction.y or false, instruction.z or false }
  for register = instruction.first or 1, instruction.last or 0 do
    operands[#operands + 1] = register
  end
  for _, operand in ipairs(operands) do
    if operand and self:holds(operand, value) then
      instruction.names = instruction.names or {}
      instruction.names[operand] = instruction.names[operand]
        or flow.spell(frame.blocks, instruction, operand)
      return instruction.names[operand]
    end
  end
end

---" ('x')", or nothing if the value has no name.
---@param value gpulua.Value
---@return string
function Errors:about(value)
  local name = self:name_of(value)
  return name and " ('" .. name .. "')" or ""
end

---"; use gpu.barrier()", where a missing value or a library's function is a habit from elsewhere.
---@param value gpulua.Value
---@param is_called? boolean
---@return string?
function Errors:advice(value, is_called)
  local name = (value.kind == "nil" or value.kind == "library") and self:name_of(value)
  local remedy = name
    and require "gpulua.compiler.habits".remedy(name, is_called or value.kind == "library")
  return remedy and "; use " .. remedy or nil
end

---"attempt to index a nil value ('x')"
---@param action string
---@param value gpulua.Value
---@return any never
function Errors:attempt(action, value)
  local message =
    string.format("attempt to %s a %s value%s", action, values.type_name(value), self:about(value))
  message = message .. (self:advice(value, action == "call") or "")
  if value.index then message = message .. "; index \1 is out of bounds for length \2" end
  error {
    message = message,
    places = self:places(),
    is_mistake = true,
    first = value.index,
    second = value.length,
  }
end

function Errors:fault(condition, places, message, first, second)
  local site = self.output:site((places[1] and places[1] .. ": " or "") .. message)
  local call =
    string.format(self.target.fail, site, first and first.code or 0, second and second.code or 0)
  self.output:add {
    code = condition and "if (" .. condition .. ") " .. call or call,
    is_check = true,
  }
end

---Stops the thread with an error if the C condition holds, or always if it is `true`. The message
---has "\1" and "\2" in place of the integers.
---@param condition string|true
---@param message string
---@param first? gpulua.Value
---@param second? gpulua.Value
function Errors:fail_if(condition, message, first, second)
  self:fault(
    condition ~= true and "unlikely(" .. condition .. ")",
    self:places(),
    message,
    first,
    second
  )
  if condition == true then error(Errors.DEAD_END) end
end

---Ends the translation at once.
function Errors:give_up(format, ...)
  error { fatal = { message = string.format(format, ...), places = self:places() } }
end

return Errors
