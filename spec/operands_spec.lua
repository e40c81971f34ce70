local gpu = require "gpulua"
local support = require "spec.support"

describe("a value with __elementwise", function()
  local Spy = {}
  function Spy.__elementwise(name, apply, ...)
    return { name = name, apply = apply, operands = table.pack(...) }
  end
  local spy, a = setmetatable({}, Spy), gpu.ones(2)

  it("takes over an operator whose left side is an array", function()
    local call = a * spy
    assert.same({ "multiply", 2 }, { call.name, call.operands.n })
    assert.is_true(rawequal(a, call.operands[1]) and rawequal(spy, call.operands[2]))
    assert.same({ 3, 3 }, call.apply(a, 3):totable())
  end)

  it("takes over a function, from any position", function()
    assert.equal(gpu.sin, gpu.sin(spy).apply)
    assert.equal("where", gpu.where(a, 1, spy).name)
    assert.equal(3, a:clip(spy).operands.n)
  end)

  it("may yield", function()
    local pausing = setmetatable({}, { __elementwise = coroutine.yield })
    local run = coroutine.wrap(function()
      return a + pausing
    end)
    assert.same({ "add", 5 }, { (run()), run(5) })
  end)

  it("is the only kind of table that is an operand", function()
    support.refuses(function()
      return a + setmetatable({}, {})
    end, "got table")
  end)
end)

describe("where, given one Lua boolean for its condition,", function()
  it("warns once at that line, and still chooses", function()
    local result = support.script [[
      local a = gpu.zeros(0)
      for _ = 1, 3 do print(gpu.where(a ~= 0, a, 0).dtype) end
      gpu.where(true, 1, 2)
    ]]
    assert.equal(("float32\n"):rep(3), result.out)
    assert.matches("gpulua: warning: stdin:2: [^\n]*a:ne%(b%)[^\n]*\n$", result.err)
    assert.equal(1, select(2, result.err:gsub("warning", "")))
  end)
end)

describe("a printed float", function()
  it("keeps its point when it rounds to a whole number", function()
    assert.equal("float64 {2} [2.0, 3.0]", tostring(gpu.array { 2.000000001, 3 }))
    assert.equal("float16 {2} [1000.0, 0.5]", tostring(gpu.array({ 1000.5, 0.5 }, "float16")))
  end)
end)

describe("a maths function", function()
  it("gives an element the same result wherever it lies", function()
    for _, dtype in ipairs { "float32", "float64" } do
      local x = (gpu.rand({ 1001, 2 }, dtype) * 8):eval()
      local column = x[{ {}, 1 }]
      local function chain(values)
        return values:tanh() + values:sin() * values:erf()
      end
      assert.is_true(chain(column):tobytes() == chain(column:copy()):tobytes())
    end
  end)
end)
