-- Real jobs, under each MPI's own mpirun.
local gpu = require "gpulua"
local jobs = require "spec.world.jobs"
local support = require "spec.support"

local succeeds = jobs.succeeds

jobs.describe(describe, pending, "a job", function(family)
  for ranks = 1, 3 do
    it(("runs every collective on %d"):format(ranks), function()
      local out = succeeds(jobs.run(family, ranks, support.command, "spec/world/collectives.lua"))
      local device = gpu.device().id == "cpu" and "cpu" or "cuda:%d+"
      for rank = 1, ranks do
        assert.matches(("rank %d of %d on %s, .* cases passed"):format(rank, ranks, device), out)
      end
      if support.on_gpu() and ranks == 1 then assert.matches("through NCCL", out) end
    end)
  end

  if family ~= jobs.families[1] or support.on_gpu() then return end
  it("packs with a GPU's kernel", function()
    local words = { "GPULUA_CPU_SHAPE=gpu", support.command, "spec/world/collectives.lua" }
    succeeds(jobs.run_on_cpu(family, 2, table.unpack(words)))
  end)
end)
