-- Random Lua programs, compiled and interpreted, must give the same results.
local gpu = require "gpulua"
local seeded = require "spec.support.seeded"
local write_program = require "spec.support.lua_programs"

local COUNT, DEPTH = 4, 2
local SEEDS =
{ 0, 1, -1, 2, 5, -7, 100, 1 << 31, -(1 << 31), math.maxinteger, math.mininteger }
local REALS = { 0.0, 1.0, -2.5, 0.1, 7.0, 1e18, -1e300, 2.0 ^ 63, math.huge, 0 / 0, 3.75 }

local function results(fn, options)
  local integers = gpu.zeros({ #SEEDS, COUNT, 7 }, "int64")
  local floats = gpu.zeros({ #SEEDS, COUNT, 2 }, "float64")
  gpu.kernel(fn, options):forall(#SEEDS, gpu.array(SEEDS), gpu.array(REALS), integers, floats)
  floats = floats:flatten():totable()
  for i, value in ipairs(floats) do
    floats[i] = value ~= value and "NaN" or ("%a"):format(value)
  end
  return { integers:totable(), floats }
end

describe("random Lua programs #seeded", function()
  for number = 1, seeded.count(5) do
    it("give what the interpreter gives, " .. number, function()
      math.randomseed(seeded.seed, number)
      local source = write_program(COUNT, DEPTH)
      local fn = assert(load(source, "=program"))(gpu)
      local expected = results(fn, { interpret = true })
      assert.same(expected, results(fn, { flags = { "--fmad=false" } }), source)
    end)
  end
end)

describe("random indices #seeded", function()
  local function pick(list)
    return list[math.random(#list)]
  end

  local function bound()
    return pick { "1", "0", "n", "#x", "#x - 1", "#x + 1", "n - 2", "#x - n", "math.min(n, #x)" }
  end

  local function write_case()
    local head = pick {
      ("for i = %s, %s, %s do"):format(bound(), bound(), pick { 1, 1, 2, -1 }),
      ("for i in gpu.each(%s) do"):format(bound()),
      "for i in ipairs(x) do",
      ("do local i = %s"):format(bound()),
    }
    local guard = ("i %s %s"):format(pick { "<", "<=", ">", ">=", "~=" }, bound())
    local change = pick { "", "", "i = i - 1", "if n > 2 then i = i + 1 end" }
    local index = pick { "i", "i + 1", "i - 1", "i - 2 + 1", "i + n", "i % #x", "i // 2" }
    return ("%s if %s then %s x[%s] = i end end"):format(head, guard, change, index)
  end

  it("are refused exactly where the interpreter refuses them", function()
    math.randomseed(seeded.seed)
    local cases, lines = {}, {}
    for i = 1, seeded.count(100) do
      cases[i] = write_case()
      lines[i] = ("if case == %d then %s end"):format(i, cases[i])
    end
    local source = "local gpu = ... return function(x, case, n)\n"
      .. table.concat(lines, "\n")
      .. " end"
    local fn = assert(load(source))(gpu)
    local function outcome(kernel, case, n)
      local whole = gpu.frombytes(("\99"):rep(30), "int8")
      local ok = pcall(function()
        kernel:launch({ grid = 1, block = 1 }, whole:slice(13, 17), case, n)
        gpu.sync()
      end)
      return { ok, whole:tobytes() }
    end
    local compiled, interpreted = gpu.kernel(fn), gpu.kernel(fn, { interpret = true })
    for case = 1, #cases do
      for _, n in ipairs { -1, 0, 3, 6 } do
        assert.same(
          outcome(interpreted, case, n),
          outcome(compiled, case, n),
          cases[case] .. " -- " .. n
        )
      end
    end
  end)
end)
