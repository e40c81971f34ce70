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
