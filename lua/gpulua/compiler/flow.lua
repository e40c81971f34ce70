-- A function's basic blocks, its loops, and which registers are live after each instruction.
local lower = require "gpulua.compiler.lower"

local flow = {}

---@class gpulua.Block
---@field position integer in the order of the bytecode, where only loops jump backwards
---@field live integer the mask of registers that are live at its start
---@field is_loop boolean? whether something jumps back to it
---@field closes gpulua.Block? the loop whose last backward jump is here
---@field [integer] gpulua.Instruction

local function split(instructions)
  local is_start, blocks, block_at = { true }, {}, {}
  for i = 1, #instructions do
    local target = instructions[i].target
    if target then is_start[target] = true end
    if target or instructions[i].ends then is_start[i + 1] = true end
  end
  for i = 1, #instructions do
    if is_start[i] then
      block_at[i] = { position = #blocks + 1, live = 0 }
      blocks[#blocks + 1] = block_at[i]
    end
    table.insert(blocks[#blocks], instructions[i])
  end
  for position = #blocks, 1, -1 do
    local block = blocks[position]
    local last = block[#block]
    last.to = block_at[last.target]
    if last.to and last.to.position <= position and not last.to.is_loop then
      last.to.is_loop, block.closes = true, last.to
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
      local last = block[#block]
      local live = (last.to and last.to.live or 0)
        | (last.ends and 0 or blocks[position + 1].live)
      for i = live ~= last.live_after and #block or 0, 1, -1 do
        local instruction = block[i]
        instruction.live_after = live
        live = live & ~instruction.writes | instruction.reads
        if i == 1 and live ~= block.live then
          block.live, changed = live, changed or block.is_loop
        end
      end
    end
  until not changed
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
  blocks.is_straight = blocks[1][#blocks[1]].op == "leave" and not blocks[1].is_loop
  return blocks
end

---The name of the local variable in that register, if it holds one at that place.
---@param prototype gpulua.Prototype
---@param register integer
---@param pc integer
---@return string?
function flow.local_name(prototype, register, pc)
  for _, variable in ipairs(prototype.locals) do
    if variable.first <= pc and pc <= variable.last then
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
