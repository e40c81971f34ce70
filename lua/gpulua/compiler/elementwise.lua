-- gpulua's elementwise operations on single values, typed by the rules that type them for arrays.
-- They are also all the arithmetic of complex numbers.
local core = require "gpulua.core"
local elements = require "gpulua.compiler.elements"
local values = require "gpulua.compiler.values"

local DTYPES = core.dtypes()
local COMPLEX = { float32 = "complex64", float64 = "complex128" }

local elementwise = {}

---Each function's number of operands.
---@type table<string, integer>
elementwise.ARITIES = core.operations()

elementwise.OF_COMPLEX =
{ add = "add", sub = "subtract", mul = "multiply", div = "divide", pow = "power", unm = "negate" }

-- A float32 or a float64 counts as an array would, and anything else as a Lua value.
local function stand_in(value)
  if value.kind == "complex" then
    return COMPLEX[values.later(value[1].type, value[2].type)] or core.original.complex(0.25, 0.25)
  end
  if COMPLEX[value.type] then return value.type end
  if value.known then return value.value end
  return value.type == "integer" and 1 or value.type == "float" and 0.25 or false
end

---@param m gpulua.Machine
---@param name string in fuse/operations.def
---@param ... gpulua.Value numbers, complex numbers or booleans
---@return gpulua.Value
function elementwise.apply(m, name, ...)
  local operands, stand_ins, codes, is_weak, blurred = { ... }, {}, {}, true, nil
  for i, operand in ipairs(operands) do
    stand_ins[i] = stand_in(operand)
    is_weak, blurred = is_weak and type(stand_ins[i]) ~= "string", blurred or operand.blurred
  end
  local resolved, problem = core.resolve(name, table.unpack(stand_ins))
  if not resolved then m:mistake("%s", problem) end
  for i, dtype in ipairs(resolved) do
    codes[i] = string.format(
      DTYPES[dtype].size == 2 and "widen(%s)" or "%s",
      elements.cast(operands[i], dtype)
    )
  end
  local result = elements.read(
    m,
    resolved.result,
    string.format("gpulua::op_%s(%s)", resolved.name, table.concat(codes, ", "))
  )
  for _, part in ipairs(result.code and { result } or result) do
    part.from = operands
    if part.type == "float64" and is_weak then part.type = "float" end
    if part.type and part.type ~= "integer" then part.blurred = blurred end
  end
  return result
end

return elementwise
