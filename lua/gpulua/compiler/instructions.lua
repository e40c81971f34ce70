-- What each instruction from lower.lua does to the machine.
local closures = require "gpulua.compiler.closures"
local comparisons = require "gpulua.compiler.comparisons"
local loops = require "gpulua.compiler.loops"
local numbers = require "gpulua.compiler.numbers"
local operators = require "gpulua.compiler.operators"
local values = require "gpulua.compiler.values"

---Each is given the values of the operands `x` and `y`, and may return that of register `a`.
---@alias gpulua.Handler fun(m: gpulua.Machine, x: any, y: any, instruction: table): gpulua.Value?

---@type table<string, gpulua.Handler>
local run = { index = operators.index }

-- The values in a run of registers, of which the last may hold a pack.
local function operands(m, instruction)
  local slots, base = m.state.slots, m.frame.base
  if not instruction.spread then
    return table.unpack(slots, base + instruction.first, base + instruction.last)
  end
  local list = { table.unpack(slots, base + instruction.first, base + instruction.last) }
  local pack = m:choose(table.remove(list))
  return table.unpack(table.move(pack, 1, #pack, #list + 1, list))
end

local function receive(m, instruction, pack)
  local wanted = instruction.wanted
  for i = 2, wanted or 0 do
    m:write(instruction.a + i - 1, pack[i])
  end
  if wanted then return pack[1] end
  return pack
end

function run.move(_, value)
  return value
end

function run.for_start(m, _, _, instruction)
  loops.start(m, instruction.a)
end

-- The loop's variable, which needs no check as an index of what it counts up to.
function run.for_variable(m, counter, _, instruction)
  local limit, step = m:read(instruction.x + 1), m:read(instruction.x + 2)
  if not counter.low or step.low <= 0 then return counter end
  return values.with(counter, { limit = limit.limit or limit.code, slack = limit.slack or false })
end

function run.for_next(m, _, _, instruction)
  loops.continue(m, instruction.a)
end

function run.set_upvalue(m, value, _, instruction)
  closures.write(m, instruction.upvalue, value)
end

function run.method(m, object, key, instruction)
  object = m:choose(object)
  m:write(instruction.a + 1, object)
  return operators.index(m, object, key)
end

function run.store(m, object, key, instruction)
  operators.store(m, object, key, m:read(instruction.z))
end

function run.new_table(m)
  return m.state:allocate "table"
end

function run.set_list(m, object, _, instruction)
  for i, value in ipairs { operands(m, instruction) } do
    m.state:set(object, instruction.offset + i, value)
  end
end

function run.binary(m, a, b, instruction)
  local compute = a.type and b.type and numbers.arithmetic or operators.binary
  return compute(m, instruction.event, a, b)
end

function run.unary(m, value, _, instruction)
  return operators.unary(m, instruction.event, value)
end

function run.concat(m)
  m:refuse("a kernel cannot build strings; give print several values, and error one fixed message")
end

function run.closure(m, _, _, instruction)
  return closures.make(m, instruction.prototype)
end

function run.close(m, _, _, instruction)
  closures.close(m, instruction.first)
end

function run.to_be_closed(m, value)
  if not value.known or value.value then
    m:refuse("a kernel cannot have a <close> variable; nothing in it needs closing")
  end
end

function run.varargs(m, _, _, instruction)
  local all = m.state.slots[m.frame.base - 2]
  return receive(m, instruction, values.pack(instruction.wanted, table.unpack(all)))
end

function run.call(m, callee, _, instruction)
  local arguments = { operands(m, instruction) }
  return receive(m, instruction, operators.call(m, callee, arguments, instruction.wanted))
end

function run.leave(m, _, _, instruction)
  local results = values.pack(m.frame.wanted, operands(m, instruction))
  closures.close(m, 0)
  m:leave(results)
end

function run.jump(m)
  m:jump()
end

-- `assume(m, instruction, outcome, a, b)` tells the registers what holds on that side.
local function branch(m, instruction, condition, assume, a, b)
  if condition.known then
    if condition.value == instruction.when then m:jump() end
    return
  end
  table.insert(m.steering, condition)
  assume(m, instruction, instruction.when, a, b)
  m:jump(instruction.when and condition.code or "!" .. condition.code)
  assume(m, instruction, not instruction.when, a, b)
end

local function assume_truth(m, instruction, outcome)
  m:write(instruction.x, outcome and values.TRUE or values.FALSE)
end

local function assume_order(m, instruction, outcome, a, b)
  local x, y = instruction.x, instruction.y
  if a.type ~= "integer" or b.type ~= "integer" or x == y then return end
  local left, right = comparisons.refine(instruction.event, outcome, a, b)
  if type(x) == "number" then m:write(x, left) end
  if type(y) == "number" then m:write(y, right) end
end

function run.test(m, value, _, instruction)
  branch(m, instruction, operators.truth(m, m:choose(value)), assume_truth)
end

function run.compare(m, a, _, instruction)
  a = m:choose(a)
  local b = m:choose(m:read(instruction.y)) -- which may be the union just chosen from
  branch(m, instruction, operators.compare(m, instruction.event, a, b), assume_order, a, b)
end

-- An iterator of the library's is not called. Its `advance` either leaves the loop, or returns the
-- next control value and the loop's variables.
function run.iterate(m, iterator, _, instruction)
  iterator = m:choose(iterator)
  if iterator.advance then return end
  local arguments = { m:read(instruction.y), m:read(instruction.z) }
  return receive(m, instruction, operators.call(m, iterator, arguments, instruction.wanted))
end

function run.iterated(m, _, _, instruction)
  local a = instruction.a --[[@as integer]]
  local iterator = m:choose(m:read(a - 2))
  if iterator.advance then
    local results = { iterator.advance(m, m:choose(m:read(a - 1)), m:choose(m:read(a))) }
    if not m.state then return end
    for i = 2, instruction.wanted + 1 do
      m:write(a + i, results[i] or values.NIL)
    end
    return results[1]
  end
  local control = m:choose(m:read(instruction.x))
  if control.kind ~= "nil" then return control end
  m:jump()
end

return run
