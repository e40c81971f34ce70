-- Turns Lua's 83 opcodes into two dozen operations, each with the registers that it reads and
-- writes. An operand is a register's number, a constant value, or `{ upvalue = n }`.
local values = require "gpulua.compiler.values"

local constant = values.constant

---@class gpulua.Instruction
---@field op string a key of compiler/instructions.lua
---@field pc integer its place in the bytecode
---@field position integer and among these
---@field a integer? the first register that it writes or works on
---@field x any an operand, as are `y` and `z`
---@field target integer? the instruction that it may jump to
---@field ends boolean? whether it never goes on to the next
---@field reads integer a mask of registers, as is `writes`
---@field [string] any

local OPCODES = [[MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL
  GETUPVAL SETUPVAL GETTABUP GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF
  ADDI ADDK SUBK MULK MODK POWK DIVK IDIVK BANDK BORK BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV
  BAND BOR BXOR SHL SHR MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT CLOSE TBC JMP EQ LT LE EQK EQI
  LTI LEI GTI GEI TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP TFORPREP
  TFORCALL TFORLOOP SETLIST CLOSURE VARARG VARARGPREP EXTRAARG]]

local FIRST_EVENT = 6
local EVENTS =
{ "add", "sub", "mul", "mod", "pow", "div", "idiv", "band", "bor", "bxor", "shl", "shr" }

local function span(first, count)
  return ((1 << count) - 1) << first
end

local BITS = {}
for register = 0, 255 do
  BITS[register] = 1 << register
end

-- ---- Adding instructions
--
-- `code` holds the `list` so far, the `prototype` with its `words` and `constants`, the `pc`, and
-- `last_pack`: the register that holds the last call's results, or `...`, however many.

local function add(code, op, a, x, y)
  local position = #code.list + 1
  local instruction = {
    op = op,
    pc = code.pc,
    position = position,
    a = a,
    x = x,
    y = y,
    reads = (BITS[x] or 0) | (BITS[y] or 0),
    writes = BITS[a] or 0,
    event = nil, -- makes room, since a table is slow to grow
  }
  code.list[position] = instruction
  return instruction
end

local function K(code, index)
  local value = code.constants[index] or constant(code.prototype.constants[index])
  code.constants[index] = value
  return value
end

local function reads(instruction, first, count)
  instruction.reads = instruction.reads | span(first, count)
  return instruction
end

-- The registers from `first` on; a negative count runs to the last pack.
local function operands(code, instruction, first, count)
  instruction.first, instruction.spread = first, count < 0
  instruction.last = count < 0 and code.last_pack or first + count - 1
  return reads(instruction, first, instruction.last - first + 1)
end

local function results(code, instruction, count)
  if count < 0 then code.last_pack = instruction.a end
  instruction.wanted = count >= 0 and count
  instruction.writes = span(instruction.a, count < 0 and 1 or count)
end

local function store(code, x, y, c, k)
  local instruction = add(code, "store", nil, x, y)
  instruction.z = k and K(code, c) or c
  if not k then reads(instruction, c, 1) end
end

local function jump(code, target)
  local instruction = add(code, "jump")
  instruction.target, instruction.ends = target, true
  return instruction
end

local function jump_target(code, pc)
  return pc + 1 + (code.words[pc] >> 7) - 0xffffff
end

-- The word before is a shortcut that may have changed the operator and its operands.
local function binary(code, x, y, event, is_flipped)
  local a = code.words[code.pc - 1] >> 7 & 0xff
  add(code, "binary", a, is_flipped and y or x, is_flipped and x or y).event =
    EVENTS[event - FIRST_EVENT + 1]
end

-- This takes in the jump that follows it.
local function branch(code, op, x, y, when)
  local instruction = add(code, op, nil, x, y)
  code.pc = code.pc + 1
  instruction.when, instruction.target = when, jump_target(code, code.pc)
  return instruction
end

local function call(code, a, argument_count, result_count)
  results(code, operands(code, add(code, "call", a, a), a + 1, argument_count), result_count)
end

local function leave(code, first, count)
  operands(code, add(code, "leave"), first, count).ends = true
end

-- ---- Opcodes, each given `code` and the fields of its word: a, b, c, k and bx

local LOWER = {}

function LOWER.MOVE(code, a, b) add(code, "move", a, b) end
function LOWER.LOADI(code, a, _, _, _, bx) add(code, "move", a, constant(bx - 0xffff)) end
function LOWER.LOADF(code, a, _, _, _, bx) add(code, "move", a, constant(bx - 0xffff + 0.0)) end
function LOWER.LOADK(code, a, _, _, _, bx) add(code, "move", a, K(code, bx)) end
function LOWER.LOADKX(code, a) add(code, "move", a, K(code, code.words[code.pc + 1] >> 7)) end
function LOWER.LOADFALSE(code, a) add(code, "move", a, values.FALSE) end
function LOWER.LOADTRUE(code, a) add(code, "move", a, values.TRUE) end

function LOWER.LFALSESKIP(code, a)
  add(code, "move", a, values.FALSE)
  jump(code, code.pc + 2)
end

function LOWER.LOADNIL(code, a, b)
  for register = a, a + b do
    add(code, "move", register, values.NIL)
  end
end

function LOWER.GETUPVAL(code, a, b) add(code, "move", a, { upvalue = b + 1 }) end
function LOWER.SETUPVAL(code, a, b) add(code, "set_upvalue", nil, a).upvalue = b + 1 end
function LOWER.GETTABUP(code, a, b, c) add(code, "index", a, { upvalue = b + 1 }, K(code, c)) end
function LOWER.GETTABLE(code, a, b, c) add(code, "index", a, b, c) end
function LOWER.GETI(code, a, b, c) add(code, "index", a, b, constant(c)) end
function LOWER.GETFIELD(code, a, b, c) add(code, "index", a, b, K(code, c)) end
function LOWER.SETTABUP(code, a, b, c, k) store(code, { upvalue = a + 1 }, K(code, b), c, k) end
function LOWER.SETTABLE(code, a, b, c, k) store(code, a, b, c, k) end
function LOWER.SETI(code, a, b, c, k) store(code, a, constant(b), c, k) end
function LOWER.SETFIELD(code, a, b, c, k) store(code, a, K(code, b), c, k) end
function LOWER.NEWTABLE(code, a) add(code, "new_table", a) end

function LOWER.SELF(code, a, b, c, k)
  add(code, "method", a, b, k and K(code, c) or c).writes = span(a, 2)
end

function LOWER.SETLIST(code, a, b, c, k)
  local instruction = operands(code, add(code, "set_list", nil, a), a + 1, b == 0 and -1 or b)
  instruction.offset = k and c + (code.words[code.pc + 1] >> 7) * 256 or c
end

function LOWER.MMBIN(code, a, b, c, k) binary(code, a, b, c, k) end
function LOWER.MMBINI(code, a, b, c, k) binary(code, a, constant(b - 127), c, k) end
function LOWER.MMBINK(code, a, b, c, k) binary(code, a, K(code, b), c, k) end
function LOWER.CONCAT(code, a, b) operands(code, add(code, "concat", a), a, b) end

for name, event in next, { UNM = "unm", BNOT = "bnot", NOT = "not", LEN = "len" } do
  LOWER[name] = function(code, a, b) add(code, "unary", a, b).event = event end
end

local function immediate(b, is_float)
  return constant(is_float == 0 and b - 127 or b - 127.0)
end

for name, event in next, { EQ = "eq", LT = "lt", LE = "le" } do
  LOWER[name] = function(code, a, b, _, k) branch(code, "compare", a, b, k).event = event end
  LOWER[name .. "I"] = function(code, a, b, c, k)
    branch(code, "compare", a, immediate(b, c), k).event = event
  end
end

for name, event in next, { GTI = "lt", GEI = "le" } do
  LOWER[name] = function(code, a, b, c, k)
    branch(code, "compare", immediate(b, c), a, k).event = event
  end
end

function LOWER.EQK(code, a, b, _, k) branch(code, "compare", a, K(code, b), k).event = "eq" end
function LOWER.TEST(code, a, _, _, k) branch(code, "test", a, nil, k) end
function LOWER.JMP(code) jump(code, jump_target(code, code.pc)) end

function LOWER.TESTSET(code, a, b, _, k)
  local test = add(code, "test", nil, b)
  test.when, test.target = not k, code.pc + 2
  add(code, "move", a, b)
end

function LOWER.CLOSE(code, a) add(code, "close").first = a end
function LOWER.TBC(code, a) add(code, "to_be_closed", nil, a) end
function LOWER.CALL(code, a, b, c) call(code, a, b - 1, c - 1) end
function LOWER.TAILCALL(code, a, b) call(code, a, b - 1, -1) end
function LOWER.RETURN(code, a, b) leave(code, a, b - 1) end
function LOWER.RETURN0(code, a) leave(code, a, 0) end
function LOWER.RETURN1(code, a) leave(code, a, 1) end
function LOWER.VARARG(code, a, _, c) results(code, add(code, "varargs", a), c - 1) end

function LOWER.CLOSURE(code, a, _, _, _, bx)
  local instruction = add(code, "closure", a)
  instruction.prototype = code.prototype.children[bx + 1]
  for _, upvalue in ipairs(instruction.prototype.upvalues) do
    if upvalue.in_stack then reads(instruction, upvalue.index, 1) end
  end
end

function LOWER.FORPREP(code, a, _, _, _, bx)
  local start = operands(code, add(code, "for_start", a), a, 3)
  start.writes, start.target = span(a, 3), code.pc + bx + 2
  reads(add(code, "for_variable", a + 3, a), a, 3).counter = a
end

function LOWER.FORLOOP(code, a, _, _, _, bx)
  local instruction = reads(add(code, "for_next", a), a, 3)
  instruction.target, instruction.skip = code.pc - bx, 1
end

-- Lua calls the iterator at the loop's foot. At its head, every loop has the same form.
function LOWER.TFORPREP(code, a, _, _, _, bx)
  local count = code.words[code.pc + 1 + bx] >> 24
  add(code, "to_be_closed", nil, a + 3)
  local iterate = reads(add(code, "iterate", a + 4, a, a + 1), a, 3)
  iterate.z, iterate.counter = a + 2, a + 2
  results(code, iterate, count)
  local iterated = reads(add(code, "iterated", a + 2, a + 4), a, 3)
  iterated.wanted, iterated.target = count, code.pc + bx + 3
end

function LOWER.TFORLOOP(code, _, _, _, _, bx) jump(code, code.pc - bx).skip = 1 end

local BY_OPCODE = {}
for name in string.gmatch(OPCODES, "%S+") do
  BY_OPCODE[#BY_OPCODE + 1] = LOWER[name] or false
end

---@param prototype gpulua.Prototype
---@return gpulua.Instruction[]
return function(prototype)
  local words, list, starts, pc = prototype.words, {}, {}, 1
  local code = { prototype = prototype, words = words, constants = {}, list = list, pc = pc }
  while words[pc] do
    local word = words[pc]
    local lower = BY_OPCODE[(word & 0x7f) + 1]
    starts[pc] = #list + 1
    if lower then
      code.pc = pc
      lower(code, word >> 7 & 0xff, word >> 16 & 0xff, word >> 24, word & 0x8000 ~= 0, word >> 15)
      pc = code.pc
    end
    pc = pc + 1
  end
  for i = 1, #list do
    local target = list[i].target
    if target then list[i].target = starts[target] + (list[i].skip or 0) end
  end
  return list
end
