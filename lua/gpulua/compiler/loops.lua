-- The numeric `for`. Its three registers hold the counter, the limit and the step.
local comparisons = require "gpulua.compiler.comparisons"
local numbers = require "gpulua.compiler.numbers"
local values = require "gpulua.compiler.values"

local as, format = values.as, string.format

local loops = {}

---Leaves by the running instruction's target unless the boolean is `staying`.
---@param m gpulua.Machine
---@param boolean gpulua.Value
---@param staying boolean
---@return boolean stays whether any path does
function loops.leave_unless(m, boolean, staying)
  if not boolean.known then
    table.insert(m.steering, boolean)
    m:jump(staying and "!" .. boolean.code or boolean.code)
  elseif boolean.value ~= staying then
    m:jump()
  end
  return m.state ~= nil
end

local function check_number(m, register, what)
  local value = m:choose(m:read(register))
  if value.kind ~= "number" then
    local found = values.type_name(value) .. m:about(value) .. (m:advice(value) or "")
    m:mistake("'for' %s must be a number, got %s", what, found)
  end
  return value
end

-- `a` comes before `b`, in the direction of the step.
local function precedes(m, event, rises, a, b)
  if rises.known then
    return comparisons.compare(m, event, rises.value and a or b, rises.value and b or a)
  end
  return numbers.select(
    m,
    rises,
    comparisons.compare(m, event, a, b),
    comparisons.compare(m, event, b, a)
  )
end

local function whole_limit(m, limit, rises)
  if limit.type == "integer" then return limit end
  local whole = limit.known
    and rises.known
    and math.tointeger((rises.value and math.floor or math.ceil)(limit.value))
  if whole then return values.constant(whole) end
  return numbers.define(
    m,
    values.integer(format("loop_limit(%s, %s)", limit.code, rises.code)),
    limit,
    rises
  )
end

---@param m gpulua.Machine
---@param a integer the first register
function loops.start(m, a)
  local first, limit, step =
    check_number(m, a, "initial value"),
    check_number(m, a + 1, "limit"),
    check_number(m, a + 2, "step")
  local is_stuck = comparisons.compare(m, "eq", step, values.ZERO)
  if is_stuck.value ~= false then
    m:fail_if(is_stuck.value or is_stuck.code, "'for' step is zero")
  end
  local rises = comparisons.compare(m, "lt", values.ZERO, step)
  if first.type == "integer" and step.type == "integer" then
    if not loops.leave_unless(m, precedes(m, "le", rises, first, limit), true) then return end
    limit = whole_limit(m, limit, rises)
    local low = rises.value and first.low
      or rises.known and limit.low
      or math.min(first.low, limit.low)
    local high = rises.value and limit.high
      or rises.known and first.high
      or math.max(first.high, limit.high)
    local start = first.known and limit.known and step.known and not m.frame.forks and first
    first = values.integer(first.code, low, high, first.ctype)
    first.start = start or nil
  else
    local type, ctype = numbers.float_type(first, step)
    local blurred = (first.low or first.blurred) and (step.low or step.blurred)
    first = numbers.define(
      m,
      values.with(values.float(type, as(first, ctype)), { blurred = blurred or false })
    )
    if limit.type == "integer" then
      limit = numbers.arithmetic(m, "add", limit, values.constant(0.0))
    end
    if not loops.leave_unless(m, precedes(m, "lt", rises, limit, first), false) then return end
  end
  m:write(a, first)
  m:write(a + 1, limit)
end

-- The test does not use the next value, which may have wrapped.
local function next_integer(m, counter, limit, step, rises)
  local ctype = values.ctype_for(
    math.min(counter.low, limit.low, step.low),
    math.max(counter.high, limit.high, step.high)
  )
  local at, stop, by = as(counter, ctype), as(limit, ctype), as(step, ctype)
  local continues = (step.value == 1 or step.value == -1)
    and precedes(m, "lt", rises, counter, limit)
    or m.output:define(values.boolean(format("has_next(%s, %s, %s)", at, stop, by)))
  return values.narrowed(numbers.arithmetic(m, "add", counter, step), counter.low, counter.high),
    continues
end

---@param m gpulua.Machine
---@param a integer the first register
function loops.continue(m, a)
  local counter, limit, step = m:read(a), m:read(a + 1), m:read(a + 2)
  local rises = comparisons.compare(m, "lt", values.ZERO, step)
  local following, continues
  if counter.known then -- the loop is unrolled
    following = values.constant(counter.value + step.value)
    local has_wrapped = (following.value > counter.value) ~= rises.value
    continues = has_wrapped and values.FALSE or precedes(m, "le", rises, following, limit)
  elseif counter.type == "integer" then
    following, continues = next_integer(m, counter, limit, step, rises)
  else
    following = numbers.arithmetic(m, "add", counter, step)
    continues = precedes(m, "le", rises, following, limit)
  end
  if continues.value == false then return end
  m:write(a, following)
  loops.leave_unless(m, continues, false)
end

return loops
