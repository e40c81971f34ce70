local jobs = require "spec.world.jobs"
local support = require "spec.support"

local fails, succeeds = jobs.fails, jobs.succeeds

jobs.describe(describe, pending, "gpulua", function(family)
  it("ends the job at one rank's error, with its rank and traceback", function()
    local source = "local function step() error 'no data' end\n"
      .. "if world.rank == 2 then step() end while true do end"
    fails(jobs.script(family, 3, source), "gpulua: rank 2: ", "no data", "traceback", "step")
  end)

  it("ends the job at an error before the ranks have met", function()
    local source = [[
      if (os.getenv "PMI_RANK" or os.getenv "OMPI_COMM_WORLD_RANK") == "1" then error "no data" end
      gpu.world()]]
    fails(jobs.run_on_cpu(family, 2, support.command, "-e", source), "gpulua: rank 2: ", "no data")
  end)

  it("ends the job when one rank exits with a failure", function()
    assert.equal(7,
      jobs.script(family, 2, "if world.rank == 2 then os.exit(7) end while true do end").code)
    succeeds(jobs.script(family, 2, "os.exit(0)"))
  end)

  it("tells the ranks that wait for one that has finished", function()
    local result = jobs.script(family, 3, "if world.rank > 1 then world:barrier() end")
    fails(result, "rank 1 reached the end of the script, but ranks 2 and 3 called barrier")
  end)

  it("names the ranks that wait in a circle", function()
    local result = jobs.script(family, 3, "world:send(gpu.empty(1), world.rank % 3 + 1)")
    fails(result, "wait for each other", "rank 1 waits in send for rank 2",
      "rank 3 waits in send for rank 1")
  end)

  it("finds a circle that passes through several worlds, and fails though it is caught", function()
    local result = jobs.script(family, 3, [[
      local pair = world:split(world.rank // 3)
      local stuck = world.rank == 1 and pair or world
      assert(not pcall(stuck.barrier, stuck))
      assert(select(2, pcall(world.barrier, world)):find "cannot go on")]])
    fails(result, "rank 1 waits in barrier for rank 2", "rank 2 waits in barrier for rank 1")
    assert.is_nil(result.err:find "assertion failed")
  end)

  it("lets ranks wait for one that is busy", function()
    succeeds(jobs.script(family, 3, [[
      if world.rank == 1 then os.execute "sleep 0.6" end
      if world.rank > 1 then world:recv(world.rank - 1) end
      if world.rank < 3 then world:send(gpu.empty(1), world.rank + 1) end
      assert(world:allreduce(1) == 3)]]))
  end)

  it("lets one rank run out of memory, and try again unseen", function()
    local source = [[
      local world = gpu.world()
      local a = gpu.array({ world.rank }, "uint8"):broadcast { 1 << 20 }:copy():eval()
      local hog = world.rank == 2 and gpu.empty(9 << 19, "uint8")
      if hog then assert(not pcall(world.allgather, world, a)) end
      hog = nil
      assert(world:allgather(a)[-1] == 2)]]
    succeeds(jobs.run_on_cpu(family, 2, "GPULUA_MEMORY_LIMIT=7M",
      support.command, "-e", source))
  end)
end)
