-- Bad arguments to everything. spec/faults/arguments.lua does the checking.
local run = require "spec.support.faulty"
local seeded = require "spec.support.seeded"

describe("every function #fault #heavy #seeded", function()
  for seed = seeded.seed, seeded.seed + seeded.count(2) - 1 do
    it("survives wrong, freed, foreign and extreme arguments, with seed " .. seed, function()
      local words = { "FOLDER", seed, 100, env = { GPULUA_MEMORY_LIMIT = "64M" } }
      local functions, succeeded, refused = run("arguments", words)
      assert.is_true(functions > 150 and succeeded > 1000 and refused > 1000)
    end)
  end
end)
