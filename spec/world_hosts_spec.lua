local jobs = require "spec.world.jobs"
local support = require "spec.support"

local fails, succeeds = jobs.fails, jobs.succeeds

jobs.describe(describe, pending, "gpulua", function(family)
  it("serves stock Lua, and ends its job at an error", function()
    local source = "local world = require 'gpulua'.world() assert(world:allreduce(1) == 2)\n"
    local path = "LUA_CPATH=" .. support.build .. "/?.so"
    succeeds(jobs.run_on_cpu(family, 2, path, "lua5.4", "-e", source))
    source = source .. "if world.rank == 2 then error 'no data' end world:barrier()"
    fails(jobs.run_on_cpu(family, 2, path, "lua5.4", "-e", source), "no data")
  end)

  it("keeps a CPU kernel's crash an error", function()
    local source = [[
      local crash = gpu.kernel "__global__ void crash(long at) { *(volatile int *)at = 1; }"
      gpu.kernel "__global__ void nothing() {}":forall(1)
      gpu.world()
      print(pcall(crash.forall, crash, 1, 8))]]
    assert.matches("^false", succeeds(jobs.run_on_cpu(family, 1, support.command, "-e", source)))
  end)

  it("fills one cold kernel cache from all ranks at once", function()
    local folder <close> = support.folder()
    local source =
    "assert(gpu.world():allreduce(gpu.array { 1 } + 1)[1] == 6) print(gpu.stats().compiles)"
    local function run()
      local cache = "GPULUA_CACHE_DIR=" .. folder.path .. "/new"
      return succeeds(jobs.run_on_cpu(family, 3, cache, support.command, "-e", source))
    end
    assert.matches("1", run())
    assert.equal("000", (run():gsub("%s", "")))
  end)

  for _, other in ipairs(jobs.families) do
    if other ~= family then
      it("refuses the library of " .. other.name, function()
        if not other.launcher then return pending(other.name .. " is not installed") end
        local preload = { "LD_PRELOAD=" .. other.library, "ASAN_OPTIONS=verify_asan_link_order=0" }
        local result = jobs.run_on_cpu(family, 3, preload[1], preload[2], support.command, "-e",
          "gpu.world()")
        fails(result, "started 3 ranks, but the library of " .. other.name .. " sees 1")
      end)
    end
  end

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
end)
