-- Real jobs, under each MPI's own mpirun.
local gpu = require "gpulua"
local jobs = require "spec.world.jobs"
local support = require "spec.support"

local function contains(text, fragment)
  assert.is_truthy(text:find(fragment, 1, true), text)
end

local function succeeds(result)
  assert.equal(0, result.code, result.out .. result.err)
  return result.out
end

local function fails(result, ...)
  assert.not_equal(0, result.code)
  for _, fragment in ipairs { ... } do
    contains(result.err, fragment)
  end
end

local function describe_collectives(family)
  for ranks = 1, 3 do
    it(("runs every collective on %d"):format(ranks), function()
      local out = succeeds(jobs.run(family, ranks, support.command, "spec/world/collectives.lua"))
      local device = gpu.device().id == "cpu" and "cpu" or "cuda:%d+"
      for rank = 1, ranks do
        assert.matches(("rank %d of %d on %s, .* cases passed"):format(rank, ranks, device), out)
      end
      if support.on_gpu() and ranks == 1 then contains(out, "through NCCL") end
    end)
  end
end

local function numbers_in(text)
  local numbers = {}
  for number in text:gmatch "%d+%.%d+" do
    numbers[#numbers + 1] = tonumber(number)
  end
  return numbers
end

local function describe_examples(family)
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
end

local function describe_failures(family)
  it("ends the job at one rank's error, with its rank and traceback", function()
    local source = "local function step() error 'no data' end\n"
      .. "if world.rank == 2 then step() end while true do end"
    fails(jobs.script(family, 3, source), "gpulua: rank 2: ", "no data", "traceback", "step")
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
    succeeds(jobs.run(family, 2, "env", "GPULUA_MEMORY_LIMIT=7M", "GPULUA_DEVICE=cpu",
      support.command, "-e", source))
  end)
end

local function describe_surroundings(family)
  it("serves stock Lua, and ends its job at an error", function()
    local source = "local world = require 'gpulua'.world() assert(world:allreduce(1) == 2)\n"
    succeeds(jobs.run(family, 2, "lua5.4", "-e", source))
    source = source .. "if world.rank == 2 then error 'no data' end world:barrier()"
    fails(jobs.run(family, 2, "lua5.4", "-e", source), "no data")
  end)

  it("keeps a CPU kernel's crash an error", function()
    local source = [[
      gpu.use "cpu"
      local crash = gpu.kernel "__global__ void crash(long at) { *(volatile int *)at = 1; }"
      gpu.kernel "__global__ void nothing() {}":forall(1)
      gpu.world()
      print(pcall(crash.forall, crash, 1, 8))]]
    assert.matches("^false", succeeds(jobs.run(family, 1, support.command, "-e", source)))
  end)

  it("fills one cold kernel cache from all ranks at once", function()
    local folder <close> = support.folder()
    local source =
    "assert(gpu.world():allreduce(gpu.array { 1 } + 1)[1] == 6) print(gpu.stats().compiles)"
    local function run()
      local cache = "GPULUA_CACHE_DIR=" .. folder.path .. "/new"
      return succeeds(jobs.run(family, 3, "env", cache, support.command, "-e", source))
    end
    assert.matches("1", run())
    assert.equal("000", (run():gsub("%s", "")))
  end)

  for _, other in ipairs(jobs.families) do
    if other ~= family then
      it("refuses the library of " .. other.name, function()
        if not other.launcher then return pending(other.name .. " is not installed") end
        local preload = { "LD_PRELOAD=" .. other.library, "ASAN_OPTIONS=verify_asan_link_order=0" }
        local result = jobs.run(family, 3, "env", preload[1], preload[2], support.command, "-e",
          "gpu.world()")
        fails(result, "started 3 ranks, but the library of " .. other.name .. " sees 1")
      end)
    end
  end
end

local function describe_host(family)
  local host = ("%s/spec/mpi_host_%s"):format(support.build, family.package)
  local listing = support.run { host }
  if listing.code ~= 0 then
    return pending(("serves a host (none was built, for want of %s.pc)"):format(family.package))
  end
  for name in listing.out:gmatch "[^\n]+" do
    it("serves a host that " .. name, function()
      succeeds(jobs.run(family, 3, host, name))
    end)
  end
end

for _, family in ipairs(jobs.families) do
  describe(family.name .. " #heavy", function()
    if not family.launcher then
      return pending(("runs jobs (it is not installed; Debian has %s)"):format(family.debian))
    end
    describe_collectives(family)
    describe_examples(family)
    describe_failures(family)
    describe_surroundings(family)
    describe_host(family)
  end)
end
