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
---@field reads integer a mask of registers, as are `writes` and, from flow.lua, `live_after`
---@field [string] any

local OPCODES = {}
for name in
string.gmatch(
  [[MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL
  GETUPVAL SETUPVAL GETTABUP GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF
  ADDI ADDK SUBK MULK MODK POWK DIVK IDIVK BANDK BORK BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV
  BAND BOR BXOR SHL SHR MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT CLOSE TBC JMP EQ LT LE EQK EQI
  LTI LEI GTI GEI TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP TFORPREP
  TFORCALL TFORLOOP SETLIST CLOSURE VARARG VARARGPREP EXTRAARG]],
  "%S+"
)
do
  OPCODES[#OPCODES + 1] = name
end

local FIRST_EVENT = 6
local EVENTS =
{ "add", "sub", "mul", "mod", "pow", "div", "idiv", "band", "bor", "bxor", "shl", "shr" }
local UNARY = { UNM = "unm", BNOT = "bnot", NOT = "not", LEN = "len" }
local ORDERS = {
  EQ = "eq",
  LT = "lt",
  LE = "le",
  EQK = "eq",
  EQI = "eq",
  LTI = "lt",
  LEI = "le",
  GTI = "lt",
  GEI = "le",
}

local function span(first, count)
  return ((1 << count) - 1) << first
end

local BITS = {}
for register = 0, 255 do
  BITS[register] = 1 << register
end

---@param prototype gpulua.Prototype
---@return gpulua.Instruction[]
return function(prototype)
  local words, list, starts = prototype.words, {}, {}
  local pc, a, b, c, k, bx
  local last_pack -- the register that holds the last call's results, or `...`, however many

  local function add(op, fields)
    local reads = (fields.reads or 0)
      | (BITS[fields.x] or 0)
      | (BITS[fields.y] or 0)
      | (BITS[fields.z] or 0)
    -- The nils make room: growing a table costs more than all the rest of this.
    local instruction = {
      op = op,
      pc = pc,
      position = #list + 1,
      writes = BITS[fields.a] or 0,
      reads = nil,
      live_after = nil,
      a = nil,
      x = nil,
      y = nil,
      event = nil,
    }
    for key, value in next, fields do
      instruction[key] = value
    end
    instruction.reads = reads
    list[#list + 1] = instruction
  end

  local constants = {}
  local function K(index)
    constants[index] = constants[index] or constant(prototype.constants[index])
    return constants[index]
  end
  local function RK()
    return k and K(c) or c
  end
  local function jump_target(at)
    return at + 1 + (words[at] >> 7) - 0xffffff
  end
  local function move(x)
    add("move", { a = a, x = x })
  end
  local function index(x, y)
    add("index", { a = a, x = x, y = y })
  end
  local function store(x, y)
    add("store", { x = x, y = y, z = RK() })
  end
  local function jump(target)
    add("jump", { target = target, ends = true })
  end

  -- The registers from `first` on; a negative count runs to the last pack.
  local function operands(fields, first, count)
    fields.first, fields.spread = first, count < 0
    fields.last = count < 0 and last_pack or first + count - 1
    fields.reads = span(first, fields.last - first + 1)
    return fields
  end

  local function results(fields, count)
    if count < 0 then last_pack = a end
    fields.a, fields.wanted, fields.writes = a, count >= 0 and count, span(a, math.abs(count))
    return fields
  end

  -- The instruction before is a shortcut that may have changed the operator and its operands.
  local function binary(y)
    local x = a
    if k then
      x, y = y, x
    end
    add(
      "binary",
      { a = words[pc - 1] >> 7 & 0xff, x = x, y = y, event = EVENTS[c - FIRST_EVENT + 1] }
    )
  end

  -- These take in the jump that follows them.
  local function branch(op, fields)
    fields.when, fields.target = k, jump_target(pc + 1)
    add(op, fields)
    pc = pc + 1
  end

  local LOWER = {
    MOVE = function()
      move(b)
    end,
    LOADI = function()
      move(constant(bx - 0xffff))
    end,
    LOADF = function()
      move(constant(bx - 0xffff + 0.0))
    end,
    LOADK = function()
      move(K(bx))
    end,
    LOADKX = function()
      move(K(words[pc + 1] >> 7))
    end,
    LOADFALSE = function()
      move(values.FALSE)
    end,
    LOADTRUE = function()
      move(values.TRUE)
    end,
    LFALSESKIP = function()
      move(values.FALSE)
      jump(pc + 2)
    end,
    LOADNIL = function()
      for register = a, a + b do
        add("move", { a = register, x = values.NIL })
      end
    end,
    GETUPVAL = function()
      move { upvalue = b + 1 }
    end,
    SETUPVAL = function()
      add("set_upvalue", { x = a, upvalue = b + 1 })
    end,
    GETTABUP = function()
      index({ upvalue = b + 1 }, K(c))
    end,
    GETTABLE = function()
      index(b, c)
    end,
    GETI = function()
      index(b, constant(c))
    end,
    GETFIELD = function()
      index(b, K(c))
    end,
    SETTABUP = function()
      store({ upvalue = a + 1 }, K(b))
    end,
    SETTABLE = function()
      store(a, b)
    end,
    SETI = function()
      store(a, constant(b))
    end,
    SETFIELD = function()
      store(a, K(b))
    end,
    NEWTABLE = function()
      add("new_table", { a = a })
    end,
    SELF = function()
      add("method", { a = a, x = b, y = RK(), writes = span(a, 2) })
    end,
    MMBIN = function()
      binary(b)
    end,
    MMBINI = function()
      binary(constant(b - 127))
    end,
    MMBINK = function()
      binary(K(b))
    end,
    CONCAT = function()
      add("concat", operands({ a = a }, a, b))
    end,
    CLOSE = function()
      add("close", { first = a })
    end,
    TBC = function()
      add("to_be_closed", { x = a })
    end,
    JMP = function()
      jump(jump_target(pc))
    end,
    TEST = function()
      branch("test", { x = a })
    end,
    TESTSET = function()
      add("test", { x = b, when = not k, target = pc + 2 })
      move(b)
    end,
    CALL = function()
      add("call", results(operands({ x = a }, a + 1, b - 1), c - 1))
    end,
    TAILCALL = function()
      add("call", results(operands({ x = a }, a + 1, b - 1), -1))
    end,
    RETURN = function()
      add("leave", operands({ ends = true }, a, b - 1))
    end,
    RETURN0 = function()
      add("leave", operands({ ends = true }, a, 0))
    end,
    RETURN1 = function()
      add("leave", operands({ ends = true }, a, 1))
    end,
    FORPREP = function()
      add("for_start", { a = a, reads = span(a, 3), writes = span(a, 3), target = pc + bx + 2 })
      add("for_variable", { a = a + 3, x = a, reads = span(a, 3), counter = a })
    end,
    FORLOOP = function()
      add("for_next", { a = a, reads = span(a, 3), target = pc - bx, skip = 1 })
    end,
    -- Lua calls the iterator at the loop's foot. At its head, every loop has the same form.
    TFORPREP = function()
      local count = words[pc + 1 + bx] >> 24
      add("to_be_closed", { x = a + 3 })
      add("iterate", {
        a = a + 4,
        x = a,
        y = a + 1,
        z = a + 2,
        counter = a + 2,
        wanted = count,
        writes = span(a + 4, count),
      })
      add(
        "iterated",
        { a = a + 2, x = a + 4, wanted = count, reads = span(a, 3), target = pc + bx + 3 }
      )
    end,
    TFORLOOP = function()
      add("jump", { target = pc - bx, skip = 1, ends = true })
    end,
    SETLIST = function()
      local offset = k and c + (words[pc + 1] >> 7) * 256 or c
      add("set_list", operands({ x = a, offset = offset }, a + 1, b == 0 and -1 or b))
    end,
    CLOSURE = function()
      local child, reads = prototype.children[bx + 1], 0
      for _, upvalue in ipairs(child.upvalues) do
        if upvalue.in_stack then reads = reads | BITS[upvalue.index] end
      end
      add("closure", { a = a, prototype = child, reads = reads })
    end,
    VARARG = function()
      add("varargs", results({}, c - 1))
    end,
  }

  local function compare(name)
    local x, y = a, b
    if name == "EQK" then y = K(b) end
    if string.sub(name, 3) == "I" then y = constant(c == 0 and b - 127 or b - 127.0) end
    if name == "GTI" or name == "GEI" then
      x, y = y, x
    end
    branch("compare", { x = x, y = y, event = ORDERS[name] })
  end

  pc = 1
  while words[pc] do
    local word = words[pc]
    local name = OPCODES[(word & 0x7f) + 1]
    a, k, b, c, bx =
      word >> 7 & 0xff,
      word >> 15 & 1 == 1,
      word >> 16 & 0xff,
      word >> 24,
      word >> 15
    starts[pc] = #list + 1
    if LOWER[name] then
      LOWER[name]()
    elseif ORDERS[name] then
      compare(name)
    elseif UNARY[name] then
      add("unary", { a = a, x = b, event = UNARY[name] })
    end
    pc = pc + 1
  end
  for _, instruction in ipairs(list) do
    if instruction.target then
      instruction.target = starts[instruction.target] + (instruction.skip or 0)
    end
  end
  return list
end
