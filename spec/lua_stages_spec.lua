-- The stages of the Lua compiler that need no device, each by itself.
local function stage(name)
  package.path = "lua/?.lua;" .. package.path
  local module = require("gpulua.compiler." .. name)
  package.path = package.path:sub(#"lua/?.lua;" + 1)
  return module
end

local bytecode, flow, lower = stage "bytecode", stage "flow", stage "lower"
local State, values, numbers = stage "state", stage "values", stage "numbers"
local new_join, new_output = stage "join", stage "emit"

local function prototype_of(source, strip)
  return bytecode.read(string.dump(assert(load(source, "=text")), strip), "text")
end

describe("reading bytecode", function()
  it("finds constants, children, names and lines", function()
    local long = ("x"):rep(300)
    local text = "local a = { 1e300, 1 << 40, %q }%sreturn function(b, ...) return a end"
    local source = text:format(long, ("\n"):rep(500))
    local prototype = prototype_of(source)
    assert.same({ [0] = 1e300, 1 << 40, long }, prototype.constants)
    assert.same({ 1, 501 }, { prototype.lines[2], prototype.lines[#prototype.words] })
    local child = prototype.children[1]
    assert.same({ 1, true, "b" }, { child.parameter_count, child.is_vararg, child.locals[1].name })
    assert.same({ { in_stack = true, index = 0, name = "a" } }, child.upvalues)
    assert.same({}, prototype_of(source, true).lines)
  end)
end)

describe("lowering", function()
  it("undoes Lua's shortcuts for constant operands", function()
    local found = {}
    for _, instruction in
    ipairs(lower(prototype_of "local a; a = a - 1; a = 2 * a; a = a << 3; a = a > 4.0"))
    do
      if instruction.event then
        local x, y = instruction.x, instruction.y
        found[#found + 1] = ("%s %s %s"):format(
          x == 0 and "a" or x.value,
          instruction.event,
          y == 0 and "a" or y.value
        )
      end
    end
    assert.same({ "a sub 1", "2 mul a", "a shl 3", "4.0 lt a" }, found)
  end)
end)

describe("flow", function()
  it("finds a loop, and what is live at its head", function()
    local heads = {}
    for _, block in
    ipairs(flow.blocks(prototype_of "local a, b, c = ... while a do a = b; c = 1 end"))
    do
      heads[#heads + 1] = block.is_loop and block.live
    end
    assert.same({ 3 }, heads)
  end)

  it("spells an operand as the source did", function()
    local blocks = flow.blocks(prototype_of "local i = ... return model.layers[i].w + 1")
    for _, instruction in ipairs(blocks.instructions) do
      if instruction.event then blocks.sum = flow.spell(blocks, instruction, instruction.x) end
    end
    assert.equal("model.layers[i].w", blocks.sum)
  end)
end)

describe("values", function()
  it("are written as C reads them", function()
    local found = {}
    for i, number in ipairs { 0.1, -0.0, 1e39, 3, math.mininteger } do
      found[i] = values.as(values.constant(number), i < 5 and "float" or "long long")
    end
    assert.same(
      { "0.1f", "(-0.0f)", "infinity<float>()", "3.0f", "(-9223372036854775807ll - 1)" },
      found
    )
  end)
end)

describe("the range of an integer result", function()
  it("holds every value that Lua can give", function()
    local EDGES = {
      math.mininteger,
      -(1 << 31),
      -64,
      -3,
      -1,
      0,
      1,
      4,
      63,
      1 << 30,
      1 << 32,
      math.maxinteger,
    }
    local m = { output = new_output(), fail_if = function() end }
    local function range()
      local first = math.random(#EDGES)
      local last = math.random(first, #EDGES)
      return first == last and values.constant(EDGES[first])
        or values.integer("x", EDGES[first], EDGES[last])
    end
    local function sample(value)
      return ({ value.low, value.high, math.random(value.low, value.high) })[math.random(3)]
    end
    math.randomseed(1)
    for event, symbol in pairs {
      add = "+",
      sub = "-",
      mul = "*",
      idiv = "//",
      mod = "%",
      band = "&",
      bor = "|",
      bxor = "~",
      shl = "<<",
      shr = ">>",
    } do
      local compute = load(("local a, b = ... return a %s b"):format(symbol))
      for _ = 1, 1000 do
        local a, b = range(), range()
        local x, y = sample(a), sample(b)
        local ok, expected = pcall(compute, x, y)
        local result = ok and numbers.arithmetic(m, event, a, b)
        if result and (expected < result.low or expected > result.high) then
          error(("%d %s %d is outside %d to %d"):format(x, symbol, y, result.low, result.high))
        end
      end
    end
  end)
end)

describe("a join", function()
  local function state_of(fill)
    local state = State.new(3)
    fill(state, state.slots)
    return state
  end

  it("makes variables only where paths differ, of the later type or as a union", function()
    local same = values.float("float64", "v9")
    local join = new_join(
      new_output(),
      state_of(function(_, slots)
        slots[1], slots[2], slots[3] = same, values.ZERO, values.NIL
      end)
    )
    join:absorb(
      state_of(function(_, slots)
        slots[1], slots[2], slots[3] = same, values.float("float32", "v8"), values.ONE
      end),
      { 1, 2, 3 }
    )
    local slots = join.state.slots
    assert.equal(same, slots[1])
    assert.same(
      { "float32", slots[2].code, "0.0f" },
      { slots[2].type, table.unpack(join.own_copies, 1, 2) }
    )
    assert.same({ values.NIL, values.ONE }, slots[3].options)
  end)

  it("notes as twins the tables that may be one", function()
    local function choosing(which)
      return state_of(function(state, slots)
        slots[1], slots[2] = state:sequence { values.ZERO }, state:sequence { values.ONE }
        slots[3] = slots[which]
      end)
    end
    local join = new_join(new_output(), choosing(1))
    join:absorb(choosing(2), { 1, 2, 3 })
    local state = join.state
    assert.is_true(state:twins_of(state.slots[3])[state.slots[1]])
    assert.is_nil(state:twins_of(state.slots[1])[state.slots[2]])
  end)
end)

describe("emitting", function()
  it("drops what nothing uses, puts checks first, and swaps safely", function()
    local output = new_output()
    local a, b =
      output:define(values.float("float32", "x[0]")), output:define(values.float("float32", "x[1]"))
    output:define(values.float("float32", "unused()"))
    output:add { code = "check();", is_check = true }
    output:add { is_jump = true, label = 7, copies = { a.code, b.code, b.code, a.code } }
    output:add { label = 7 }
    output:statement("use(%s);", a.code)
    local expected =
      "float v1; float v2; check(); v1 = x[0]; v2 = x[1]; { auto next_v2 = v1; v1 = v2; v2 = "
      .. "next_v2; } use(v1);"
    assert.equal(expected, (output:render():gsub("%s+", " "):sub(2)))
  end)
end)
