-- What each instruction from lower.lua does to the machine.
local closures = require "gpulua.compiler.closures"
local comparisons = require "gpulua.compiler.comparisons"
local loops = require "gpulua.compiler.loops"
local operators = require "gpulua.compiler.operators"
local values = require "gpulua.compiler.values"

---@type table<string, fun(m: gpulua.Machine, instruction: gpulua.Instruction)>
local run = { for_start = loops.start, for_next = loops.continue }

-- The values in a run of registers, of which the last may hold a pack.
local function operands(m, instruction)
  local list = table.move(
    m.state.slots,
    m.frame.base + instruction.first,
    m.frame.base + instruction.last,
    1,
    {}
  )
  if not instruction.spread then return list end
  local pack = m:choose(table.remove(list))
  return table.move(pack, 1, #pack, #list + 1, list)
end

local function receive(m, instruction, pack)
  if not instruction.wanted then return m:write(instruction.a, pack) end
  table.move(pack, 1, instruction.wanted, m.frame.base + instruction.a, m.state.slots)
end

function run.move(m, instruction)
  m:write(instruction.a, m:read(instruction.x))
end

-- The loop's variable, which needs no check as an index of what it counts up to.
function run.for_variable(m, instruction)
  local counter, limit, step =
    m:read(instruction.x), m:read(instruction.x + 1), m:read(instruction.x + 2)
  local rises = counter.low and step.low > 0
  local bound = { limit = limit.limit or limit.code, slack = limit.slack or false }
  m:write(instruction.a, rises and values.with(counter, bound) or counter)
end

function run.set_upvalue(m, instruction)
  closures.write(m, instruction.upvalue, m:read(instruction.x))
end

function run.index(m, instruction)
  m:write(instruction.a, operators.index(m, m:read(instruction.x), m:read(instruction.y)))
end

function run.method(m, instruction)
  local object, key = m:choose(m:read(instruction.x)), m:read(instruction.y)
  m:write(instruction.a + 1, object)
  m:write(instruction.a, operators.index(m, object, key))
end

function run.store(m, instruction)
  operators.store(m, m:read(instruction.x), m:read(instruction.y), m:read(instruction.z))
end

function run.new_table(m, instruction)
  m:write(instruction.a, m.state:allocate "table")
end

function run.set_list(m, instruction)
  for i, value in ipairs(operands(m, instruction)) do
    m.state:set(m:read(instruction.x), instruction.offset + i, value)
  end
end

function run.binary(m, instruction)
  m:write(
    instruction.a,
    operators.binary(m, instruction.event, m:read(instruction.x), m:read(instruction.y))
  )
end

function run.unary(m, instruction)
  m:write(instruction.a, operators.unary(m, instruction.event, m:read(instruction.x)))
end

function run.concat(m)
  m:refuse("a kernel cannot build strings; give print several values, and error one fixed message")
end

function run.closure(m, instruction)
  m:write(instruction.a, closures.make(m, instruction.prototype))
end

function run.close(m, instruction)
  closures.close(m, instruction.first)
end

function run.to_be_closed(m, instruction)
  local value = m:read(instruction.x)
  if not value.known or value.value then
    m:refuse("a kernel cannot have a <close> variable; nothing in it needs closing")
  end
end

function run.varargs(m, instruction)
  receive(m, instruction, operators.adjust(m.state.slots[m.frame.base - 2], instruction.wanted))
end

function run.call(m, instruction)
  local arguments = operands(m, instruction)
  receive(m, instruction, operators.call(m, m:read(instruction.x), arguments, instruction.wanted))
end

function run.leave(m, instruction)
  local results = operands(m, instruction)
  closures.close(m, 0)
  m:leave(operators.adjust(results, m.frame.wanted))
end

function run.jump(m)
  m:jump()
end

-- `assume(outcome)` tells the registers what holds on that side.
local function branch(m, instruction, condition, assume)
  if condition.known then
    if condition.value == instruction.when then m:jump() end
    return
  end
  table.insert(m.steering, condition)
  assume(instruction.when)
  m:jump(instruction.when and condition.code or "!" .. condition.code)
  assume(not instruction.when)
end

function run.test(m, instruction)
  branch(m, instruction, operators.truth(m, m:choose(m:read(instruction.x))), function(outcome)
    m:write(instruction.x, outcome and values.TRUE or values.FALSE)
  end)
end

function run.compare(m, instruction)
  local x, y, event = instruction.x, instruction.y, instruction.event
  local a = m:choose(m:read(x))
  local b = m:choose(m:read(y))
  branch(m, instruction, operators.compare(m, event, a, b), function(outcome)
    if a.type ~= "integer" or b.type ~= "integer" or x == y then return end
    local left, right = comparisons.refine(event, outcome, a, b)
    if type(x) == "number" then m:write(x, left) end
    if type(y) == "number" then m:write(y, right) end
  end)
end

-- An iterator of the library's is not called. Its `advance` either leaves the loop, or returns the
-- next control value and the loop's variables.
function run.iterate(m, instruction)
  local iterator, state, control =
    m:choose(m:read(instruction.x)), m:read(instruction.y), m:read(instruction.z)
  if iterator.advance then return end
  receive(m, instruction, operators.call(m, iterator, { state, control }, instruction.wanted))
end

function run.iterated(m, instruction)
  local a = instruction.a --[[@as integer]]
  local iterator = m:choose(m:read(a - 2))
  if iterator.advance then
    local results = { iterator.advance(m, m:choose(m:read(a - 1)), m:choose(m:read(a))) }
    if not m.state then return end
    m:write(a, table.remove(results, 1))
    table.move(
      operators.adjust(results, instruction.wanted),
      1,
      instruction.wanted,
      m.frame.base + a + 2,
      m.state.slots
    )
  else
    local control = m:choose(m:read(instruction.x))
    if control.kind == "nil" then
      m:jump()
    else
      m:write(a, control)
    end
  end
end

return run
