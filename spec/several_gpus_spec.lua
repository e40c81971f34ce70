-- A machine with two GPUs, through the stand-in driver, whose streams do nothing until waited for.
local jobs = require "spec.world.jobs"
local standin = require "spec.support.standin"
local support = require "spec.support"

local function on_two_gpus(device, source)
  return "env", "LD_LIBRARY_PATH=" .. standin.library_path, "STANDIN_GPUS=2",
    "GPULUA_DEVICE=" .. device,
    support.command, "-e", source
end

local function passes(source)
  jobs.succeeds(support.run { on_two_gpus("cuda", source) })
end

if not standin.is_built then
  return describe("several GPUs", function()
    pending "are not tried, as this build has no CUDA"
  end)
end

describe("a copy between GPUs", function()
  it("neither waits nor passes through the host, and follows the source's work", function()
    passes [[
      local a = gpu.array({ 1, 2, 3 }, "int32")
      local before = gpu.stats()
      local b = a:to "cuda:1"
      local after = gpu.stats()
      assert(after.syncs == before.syncs and after.downloaded_bytes == before.downloaded_bytes)
      assert(b.device == "cuda:1" and b[3] == 3)]]
  end)

  it("comes before a later write to the source", function()
    passes [[
      local a = gpu.array({ 1, 2, 3 }, "int32")
      local b = a:to "cuda:1"
      a:assign(7)
      assert(a[3] == 7 and b[3] == 3)]]
  end)
end)

jobs.describe(describe, pending, "each rank", function(family)
  local function run(device, source)
    return jobs.succeeds(jobs.run(family, 3, on_two_gpus(device, source)))
  end

  it("takes the GPU at its place, and sends that GPU's arrays through the host", function()
    run("cuda", [[
      local world = gpu.world()
      local own = "cuda:" .. (world.rank - 1) % 2
      assert(tostring(world):find(own .. ", through MPI, as ranks share a GPU"))
      local a = gpu.stream():run(gpu.array, { world.rank })
      assert(a.device == own and a:to "cpu":to "cuda".device == own)
      assert(world:allreduce(a)[1] == 6 and world:allgather(a)[3] == 6)
      local ok, message = pcall(world.broadcast, world, world.rank == 3 and a:to "cpu" or a)
      assert(not ok and message:find "on a GPU.* rank 3 .* on the CPU", message)]])
  end)

  it("keeps a device that was named", function()
    run("cuda:1", "gpu.world() assert(gpu.device().id == 'cuda:1')")
    run("cuda", "gpu.use 'cuda:0' gpu.world() assert(gpu.device().id == 'cuda:0')")
  end)
end)
