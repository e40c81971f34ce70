-- The abstract interpreter: it runs a function on values that it knows only in part, writing CUDA
-- as it goes. Every call is inlined.
--
-- An instruction that meets a union forks: it runs once for each option, and the survivors join. An
-- option that Lua would reject becomes that error at run time, and a refusal only if all do.
local Errors = require "gpulua.compiler.errors"
local closures = require "gpulua.compiler.closures"
local flow = require "gpulua.compiler.flow"
local new_join = require "gpulua.compiler.join"
local rounds = require "gpulua.compiler.rounds"
local values = require "gpulua.compiler.values"

local DEAD_END = Errors.DEAD_END
local MOST_STEPS, MOST_DEPTH = 200000, 50

local IS_REGISTER = {}
for register = 0, 255 do
  IS_REGISTER[register] = true
end

---@class gpulua.Frame
---@field prototype gpulua.Prototype
---@field blocks gpulua.Blocks
---@field base integer the slot of register 0; below it are the function, and then `...`
---@field caller gpulua.Frame?
---@field block gpulua.Block
---@field instruction gpulua.Instruction
---@field [string] any

---@class gpulua.Machine: gpulua.Errors
---@field output gpulua.Output
---@field capture gpulua.Capture
---@field library table
---@field state gpulua.State
---@field frame gpulua.Frame
---@field handlers table<string, gpulua.Handler>
---@field target gpulua.Target
---@field refusals { message: string }[] held until the end, since a later round may lift them
---@field excused table[] mistakes that became run-time errors
---@field steering gpulua.Value[] the conditions of the branches so far
---@field blocks table<gpulua.Prototype, gpulua.Blocks>
---@field loops table<string, gpulua.Join> the last for each loop, by call path
---@field unrolled table<gpulua.Block, boolean> by a loop's head; false if it has too many turns
---@field steps integer
---@field has_effects boolean?
---@field draws string? the variable that counts a thread's calls of math.random
local Machine = setmetatable({}, Errors)
Machine.__index = Machine

-- ---- Registers

---@param operand any
---@return gpulua.Value
function Machine:read(operand)
  if IS_REGISTER[operand] then return self.state.slots[self.frame.base + operand] end
  return operand.kind and operand or closures.read(self, operand.upvalue)
end

---@param register integer
---@param value gpulua.Value
function Machine:write(register, value)
  self.state.slots[self.frame.base + register] = value
end

-- A mask has no room for the registers past 63, so they always count.
local function live_slots(frame, mask)
  if not frame then return {} end
  local base, prototype = frame.base, frame.prototype
  local live, count = { base - 1, nil, nil, nil, nil, nil, nil, nil }, 1
  if prototype.is_vararg then live[1], live[2], count = base - 2, base - 1, 2 end
  mask = mask or flow.live_after(frame.block, frame.instruction)
  for register = 0, prototype.register_count - 1 do
    if mask >> register & 1 == 1 or register > 63 then
      count = count + 1
      live[count] = base + register
    end
  end
  local outer = frame.outer_live or live_slots(frame.caller)
  frame.outer_live = outer
  return table.move(outer, 1, #outer, count + 1, live)
end

---The slots that matter after the running instruction, or given this frame's live registers.
---@param mask? integer
---@return integer[]
function Machine:live(mask)
  return live_slots(self.frame, mask)
end

---Refuses a write to a table that, after a join, may also be known as another.
---@param reference gpulua.Value
---@param name? string
function Machine:check_unshared(reference, name)
  if not self.state.twins[1] then return end
  local twins = self.state:twins_of(reference)
  if self.state:find(self:live(), function(value)
      return twins[value]
    end) then
    self:refuse_as_loop(
      "cannot write to '%s': which table it is, or which others name it, is chosen at run time; "
      .. "make a new table, or use an array from gpu.zeros",
      name or self:name_of(reference) or "?"
    )
  end
end

---The same text each time that this chain of calls is inlined, in one turn of any unrolled loops.
---@param frame gpulua.Frame
---@param place? table in that frame, unless its running instruction
---@return string
function Machine:call_path(frame, place)
  local path = string.format("%p %d ", place or frame.instruction, frame.turns or 0)
  return frame.caller and self:call_path(frame.caller) .. path or path
end

-- ---- Paths

-- Leaves with the state, by a jump whose target and copies are filled in on arrival.
function Machine:depart(condition)
  local state = condition and self.state:copy() or self.state
  if not condition then self.state = nil end
  local line = self.output:add { is_jump = true, condition = condition, label = nil, copies = nil }
  return { line = line, state = state, serial = self.output:fresh() }
end

function Machine:arrive(edges)
  local label = self.output:fresh()
  for i = 1, #edges do
    edges[i].line.label = label
  end
  self.output:add { label = label }
  return label
end

-- Carries on from where all of these paths meet.
function Machine:meet(edges, mask, extra_slot)
  self:arrive(edges)
  self.state = edges[1].state
  if #edges == 1 then return end
  local join, live = new_join(self.output, self.state), self:live(mask)
  live[#live + 1] = extra_slot
  for i = 2, #edges do
    edges[i].line.copies = join:absorb(edges[i].state, live)
  end
  edges[1].line.copies = join.own_copies
  for i = 1, #edges > 2 and #edges - 1 or 0 do
    edges[i].line.copies = join:absorb(edges[i].state, live)
  end
  self.state = join.state
end

---Goes to the running instruction's target if the C condition holds, or else always.
---@param condition? string
function Machine:jump(condition)
  local frame, block = self.frame, self.frame.instruction.to
  if block.position > frame.position then
    return rounds.expect(frame, block, self:depart(condition))
  end
  local loop = frame.loops[block]
  if loop.turns then -- it is unrolled, so its next turn follows on
    loop.next_state, self.state = self.state, nil
    return
  end
  local edge = self:depart(condition)
  if not loop.join then
    loop.join, loop.is_stale = new_join(self.output, edge.state), true
    loop.join.is_loop = true
  end
  edge.line.label, edge.line.copies = loop.label, loop.join:absorb(edge.state, loop.live)
  loop.is_stale = loop.is_stale or loop.join.changed
end

---Runs the instruction once for each of some cases, and returns the case of this run. The first is
---what the others' conditions leave. Call it before the instruction has any effect.
---@param count integer
---@param condition_of fun(case: integer): string
---@return integer
function Machine:fork(count, condition_of)
  local frame = self.frame
  frame.forks = frame.forks
    or { origin = self.state:copy(), path = {}, depth = 0, excused = #self.excused }
  local forks = frame.forks
  forks.depth = forks.depth + 1
  if not forks.path[forks.depth] then
    for case = 2, count do
      local path = { table.unpack(forks.path, 1, forks.depth) }
      path[forks.depth] = case
      local line = self.output:add { is_jump = true, condition = condition_of(case), label = nil }
      forks[#forks + 1] = { path = path, line = line }
    end
    forks.path[forks.depth] = 1
  end
  return forks.path[forks.depth]
end

---One option of a union, by forking; any other value as it is.
---@param value gpulua.Value
---@return gpulua.Value
function Machine:choose(value)
  if not value.options then return value end
  local option = value.options[self:fork(#value.options, function(case)
    return value.tag.code .. " == " .. self.output:tag(value.options[case].class).code
  end)]
  local slots = self.state.slots
  for slot = 1, self.state.top do
    if slots[slot] == value then slots[slot] = option end
  end
  return option
end

---A boolean's truth, by forking if it is not known.
---@param boolean gpulua.Value
---@return boolean
function Machine:decide(boolean)
  if boolean.known then return boolean.value end
  return self:fork(2, function()
    return boolean.code
  end) == 2
end

-- ---- Running

function Machine:end_path(frame, thrown)
  if thrown ~= DEAD_END and (type(thrown) ~= "table" or not thrown.places) then error(thrown, 0) end
  self.frame, self.state = frame, nil
  if thrown.is_mistake and (frame.forks or frame.is_speculative) then
    self:fault(nil, thrown.places, thrown.message, thrown.first, thrown.second)
    table.insert(self.excused, thrown)
  elseif thrown ~= DEAD_END then
    table.insert(self.refusals, thrown)
  end
end

-- Stops early after an instruction that forks, or that ends the path.
local function run_straight(m, frame, first, last)
  local handlers, instructions, base = m.handlers, frame.blocks.instructions, frame.base
  local slots = m.state.slots
  for position = first, last do
    local instruction = instructions[position]
    local x, y = instruction.x, instruction.y
    frame.instruction = instruction
    if IS_REGISTER[x] then
      x = slots[base + x]
    elseif x and x.upvalue then
      x = closures.read(m, x.upvalue)
    end
    if IS_REGISTER[y] then y = slots[base + y] end
    local result = handlers[instruction.op](m, x, y, instruction)
    local state = m.state
    if not state then return end
    slots = state.slots
    if result then slots[base + instruction.a] = result end
    if frame.forks then return end
  end
end

function Machine:run_forks(frame, survived)
  local position, forks, edges = frame.instruction.position, frame.forks, {}
  while true do
    if self.state then edges[#edges + 1] = self:depart() end
    local case = table.remove(forks)
    if not case then break end
    self:arrive { case }
    self.state, forks.path, forks.depth = forks.origin:copy(), case.path, 0
    local ok, thrown = pcall(run_straight, self, frame, position, position)
    if ok then
      survived = true
    else
      self:end_path(frame, thrown)
    end
  end
  frame.forks = nil
  if edges[1] then self:meet(edges) end
  if not survived and not frame.is_speculative then
    -- A nil that may never come is the least likely to be the mistake.
    local chosen
    for i = forks.excused + 1, #self.excused do
      if not chosen or string.find(chosen.message, "a nil value") then chosen = self.excused[i] end
    end
    self.refusals[#self.refusals + 1] = chosen
  end
end

function Machine:run_block(frame, block)
  local first, last = block[1].position, block.last.position
  frame.block, self.steps = block, self.steps + #block
  repeat
    local survived, thrown = pcall(run_straight, self, frame, first, last)
    if not survived then self:end_path(frame, thrown) end
    if not frame.forks then break end
    self:run_forks(frame, survived)
    first = frame.instruction.position + 1
  until not self.state or first > last
  if self.steps > MOST_STEPS then
    self:give_up(
      "the kernel takes more than %d steps to compile, with its calls inlined; split it",
      MOST_STEPS
    )
  end
end

---Returns from the running function.
---@param results gpulua.Value a pack
function Machine:leave(results)
  local frame = self.frame
  self.state.slots[frame.base - 1] = results
  if frame.position or frame.forks then
    rounds.expect(frame, frame, self:depart())
  else
    frame.has_left = true
  end
end

local function same_call(frame, callee, arguments)
  if callee.is_reference and frame.callee ~= callee then return false end
  if #arguments ~= #frame.arguments then return false end
  for i = 1, #arguments do
    if arguments[i].class ~= frame.arguments[i].class then return false end
  end
  return true
end

-- A function may call itself with other kinds of values, as `__mul` does to swap its operands.
function Machine:check_recursion(callee, arguments)
  local frame, depth, class = self.frame, 0, callee.class
  while frame do
    if frame.callee.class == class and same_call(frame, callee, arguments) then
      self:refuse(
        "recursion%s cannot be compiled; write it as a loop, with a stack from gpu.zeros if it "
        .. "needs one",
        self:about(callee)
      )
    end
    frame, depth = frame.caller, depth + 1
  end
  if depth >= MOST_DEPTH then
    self:give_up("calls nest more than %d deep; write any recursion as a loop", MOST_DEPTH)
  end
end

---Inlines a Lua function.
---@param callee gpulua.Value
---@param arguments gpulua.Value[]
---@param wanted integer|false how many results, unless all
---@return gpulua.Value results a pack; or a union of them, if all are wanted
function Machine:inline(callee, arguments, wanted)
  self:check_recursion(callee, arguments)
  local caller, prototype, slots = self.frame, callee.prototype, self.state.slots
  local base = (caller and caller.base + caller.prototype.register_count or 1) + 2
  local blocks = self.blocks[prototype] or flow.blocks(prototype)
  self.blocks[prototype] = blocks
  local frame = {
    prototype = prototype,
    blocks = blocks,
    block = nil,
    instruction = nil,
    base = base,
    caller = caller,
    wanted = wanted,
    callee = callee,
    arguments = arguments,
    is_speculative = caller and (caller.forks or caller.is_speculative),
  }
  local fixed = prototype.parameter_count
  self.state.top = base + prototype.register_count
  for i = 1, fixed do
    slots[base + i - 1] = arguments[i] or values.NIL
  end
  for slot = base + fixed, self.state.top - 1 do
    slots[slot] = nil
  end
  slots[base - 1] = callee
  slots[base - 2] = prototype.is_vararg
    and values.pack(false, table.unpack(arguments, fixed + 1))
    or nil
  self.frame = frame
  if blocks.is_straight then
    self:run_block(frame, blocks[1])
  else
    rounds.run(self, frame, blocks)
  end
  self.frame = caller
  if frame.has_left then
    self.state.top = base - 1
    return self.state.slots[base - 1]
  end
  local returns = frame.arrivals and frame.arrivals[frame]
  if not returns or not returns[1] then
    if not caller then return values.NIL end
    error(DEAD_END)
  end
  self:meet(returns, nil, base - 1)
  self.state.top = base - 1
  return self.state.slots[base - 1]
end

---@param fields table its output, capture, state, handlers, target, blocks and unrolled
---@return gpulua.Machine
return function(fields)
  fields.refusals, fields.excused, fields.steering, fields.steps = {}, {}, {}, 0
  fields.loops = {}
  return setmetatable(fields, Machine)
end
