local jobs = require "spec.world.jobs"
local support = require "spec.support"

local succeeds = jobs.succeeds

local function numbers_in(text)
  local numbers = {}
  for number in text:gmatch "%d+%.%d+" do
    numbers[#numbers + 1] = tonumber(number)
  end
  return numbers
end

jobs.describe(describe, pending, "the example", function(family)
  for _, example in ipairs { "examples/heat_ranks.lua", "examples/data_parallel.lua" } do
    it(example .. " gives one rank's results on 1, 2 and 3", function()
      local alone = numbers_in(succeeds(support.run { support.command, example }))
      assert.is_true(#alone >= 2)
      for ranks = 1, 3 do
        support.near(alone, numbers_in(succeeds(jobs.run(family, ranks, support.command, example))),
          1e-5)
      end
    end)
  end
end)
