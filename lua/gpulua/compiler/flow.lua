-- A function's basic blocks, its loops, and which registers are live after each instruction.
local lower = require "gpulua.compiler.lower"

local flow = {}

---@class gpulua.Block
---@field position integer in the order of the bytecode, where only loops jump backwards
---@field live integer the mask of registers that are live at its start
---@field live_at_end integer
---@field writes integer the mask of those that it writes
---@field last gpulua.Instruction
---@field is_loop boolean? whether something jumps back to it
---@field last_position integer? that of the last block which does
---@field closes gpulua.Block? the loop whose last backward jump is here
---@field [integer] gpulua.Instruction

local function new_block(instructions, first, last, position)
  local reads, writes = 0, 0
  for i = last, first, -1 do
    local instruction = instructions[i]
    reads, writes = reads & ~instruction.writes | instruction.reads, writes | instruction.writes
  end
  return {
    position = position,
    live = reads,
    writes = writes,
    live_at_end = 0,
    last = instructions[last],
    table.unpack(instructions, first, last),
  }
end

local function split(instructions)
  local is_target, blocks, block_at, first = {}, {}, {}, 1
  for i = 1, #instructions do
    local target = instructions[i].target
    if target then is_target[target] = true end
  end
  for i = 1, #instructions do
    if instructions[i].target or instructions[i].ends or is_target[i + 1] then
      block_at[first] = new_block(instructions, first, i, #blocks + 1)
      blocks[#blocks + 1], first = block_at[first], i + 1
    end
  end
  for position = #blocks, 1, -1 do
    local block = blocks[position]
    local to = block_at[block.last.target]
    block.last.to = to
    if to and to.position <= position and not to.is_loop then
      to.is_loop, to.last_position, block.closes = true, position, to
    end
  end
  return blocks
end

-- Without loops, one pass backwards settles it.
local function find_live(blocks)
  repeat
    local changed = false
    for position = #blocks, 1, -1 do
      local block = blocks[position]
      local to, following = block.last.to, not block.last.ends and blocks[position + 1]
      local at_end = (to and to.live or 0) | (following and following.live or 0)
      local live = block.live | at_end & ~block.writes
      changed = changed or live ~= block.live and block.is_loop
      block.live, block.live_at_end = live, at_end
    end
  until not changed
end

---The mask of registers that are live after an instruction. Few are ever asked about.
---@param block gpulua.Block
---@param instruction gpulua.Instruction
---@return integer
function flow.live_after(block, instruction)
  local live = block.live_at_end
  for i = instruction.live_after and 0 or #block, 1, -1 do
    block[i].live_after = live
    live = live & ~block[i].writes | block[i].reads
  end
  return instruction.live_after
end

---@class gpulua.Blocks
---@field prototype gpulua.Prototype
---@field instructions gpulua.Instruction[]
---@field is_straight boolean whether the first block returns
---@field [integer] gpulua.Block

---@param prototype gpulua.Prototype
---@return gpulua.Blocks
function flow.blocks(prototype)
  local instructions = lower(prototype)
  local blocks = split(instructions)
  find_live(blocks)
  blocks.prototype, blocks.instructions = prototype, instructions
  blocks.is_straight = blocks[1].last.op == "leave" and not blocks[1].is_loop
  return blocks
end

---The name of the local variable in that register, if it holds one at that place.
---@param prototype gpulua.Prototype
---@param register integer
---@param pc integer
---@return string?
function flow.local_name(prototype, register, pc)
  local locals = prototype.locals
  for i = 1, #locals do
    local variable = locals[i]
    if variable.first > pc then break end
    if pc <= variable.last then
      if register == 0 then
        return not string.find(variable.name, "^%(") and variable.name or nil
      end
      register = register - 1
    end
  end
end

local function last_writer(instructions, instruction, register)
  for i = instruction.position - 1, 1, -1 do
    local other = instructions[i]
    if other.a == register or other.writes >> register & 1 == 1 then return other end
  end
end

---How the source wrote an instruction's operand, as far as the bytecode tells: "model.w[i]".
---@param blocks gpulua.Blocks
---@param instruction gpulua.Instruction
---@param operand any
---@return string?
function flow.spell(blocks, instruction, operand)
  if type(operand) == "table" then
    if operand.upvalue then return blocks.prototype.upvalues[operand.upvalue].name end
    return operand.type and tostring(operand.value)
  end
  local name = flow.local_name(blocks.prototype, operand, instruction.pc)
  local writer = not name and last_writer(blocks.instructions, instruction, operand)
  if not writer then return name end
  if writer.op == "move" or writer.op == "method" and writer.a ~= operand then
    return flow.spell(blocks, writer, writer.x)
  end
  if writer.op ~= "index" and writer.op ~= "method" then return nil end
  local owner, key = flow.spell(blocks, writer, writer.x), writer.y
  if type(key) == "table" and key.kind == "string" then
    if not owner or owner == "_ENV" then return key.value end
    return owner .. (writer.op == "method" and ":" or ".") .. key.value
  end
  return owner and owner .. "[" .. (flow.spell(blocks, writer, key) or "?") .. "]"
end

return flow
