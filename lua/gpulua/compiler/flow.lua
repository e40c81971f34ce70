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
  for i, instruction in ipairs(instructions) do
    if instruction.target then is_start[instruction.target] = true end
    if instruction.target or instruction.ends then is_start[i + 1] = true end
  end
  for i, instruction in ipairs(instructions) do
    if is_start[i] then blocks[#blocks + 1] = { position = #blocks + 1, live = 0 } end
    block_at[i] = blocks[#blocks]
    table.insert(block_at[i], instruction)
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

local function find_live(blocks)
  repeat
    local changed = false
    for position = #blocks, 1, -1 do
      local block = blocks[position]
      local last = block[#block]
      local live = (last.to and last.to.live or 0)
        | (last.ends and 0 or blocks[position + 1].live)
      for i = #block, 1, -1 do
        block[i].live_after = live
        live = live & ~block[i].writes | block[i].reads
      end
      if live ~= block.live then
        block.live, changed = live, true
      end
    end
  until not changed
end

---A mask has no room for registers past 63, so those always count as live.
---@param mask integer
---@param register integer
---@return boolean
function flow.is_live(mask, register)
  return register > 63 or mask >> register & 1 == 1
end

---@param prototype gpulua.Prototype
---@return gpulua.Block[]
function flow.blocks(prototype)
  if not prototype.blocks then
    prototype.instructions = lower(prototype)
    local blocks = split(prototype.instructions)
    find_live(blocks)
    prototype.blocks = blocks
  end
  return prototype.blocks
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

local function last_writer(prototype, instruction, register)
  local writer
  for _, other in ipairs(prototype.instructions) do
    if other == instruction then break end
    if other.a == register or other.writes >> register & 1 == 1 then writer = other end
  end
  return writer
end

---How the source wrote an instruction's operand, as far as the bytecode tells: "model.w[i]".
---@param prototype gpulua.Prototype
---@param instruction gpulua.Instruction
---@param operand any
---@return string?
function flow.spell(prototype, instruction, operand)
  if type(operand) == "table" then
    if operand.upvalue then return prototype.upvalues[operand.upvalue].name end
    return operand.type and tostring(operand.value)
  end
  local name = flow.local_name(prototype, operand, instruction.pc)
  local writer = not name and last_writer(prototype, instruction, operand)
  if not writer then return name end
  if writer.op == "move" or writer.op == "method" and writer.a ~= operand then
    return flow.spell(prototype, writer, writer.x)
  end
  if writer.op ~= "index" and writer.op ~= "method" then return nil end
  local owner, key = flow.spell(prototype, writer, writer.x), writer.y
  if type(key) == "table" and key.kind == "string" then
    if not owner or owner == "_ENV" then return key.value end
    return owner .. (writer.op == "method" and ":" or ".") .. key.value
  end
  return owner and owner .. "[" .. (flow.spell(prototype, writer, key) or "?") .. "]"
end

return flow
