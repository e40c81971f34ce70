-- A world of one, which needs no MPI. Real jobs are in the other world_*_spec.lua files.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

describe("a world of one", function()
  local world = gpu.world()

  it("is what a script gets without a launcher", function()
    assert.same({ 1, 1 }, { world.rank, world.size })
    assert.equal(world, gpu.world())
    assert.equal("gpulua.world: rank 1 of 1", tostring(world))
  end)

  it("loads no MPI, in a Slurm shell either", function()
    local source = "gpu.world():barrier() io.write(io.open '/proc/self/maps':read 'a')"
    local result = support.script(source, { SLURM_PROCID = "0", SLURM_STEP_NUM_TASKS = "1" })
    assert.matches("libc", result.out)
    assert.is_nil(result.out:find "libmpi")
  end)

  for _, shape in ipairs { "cpu", "gpu" } do
    it(("runs every collective, packing as a %s does #heavy"):format(shape), function()
      local words = { support.command, "spec/world/collectives.lua" }
      words.env = { GPULUA_CPU_SHAPE = shape }
      local result = support.run(words)
      assert.matches("cases passed", result.out .. result.err)
    end)
  end

  it("does no work for a call in place", function()
    local a = gpu.empty(1000)
    local counts = support.counts(function()
      world:broadcast(world:allreduce { a })
    end)
    assert.same({ 0, 0 }, { counts.launches, counts.copies })
  end)

  it("refuses bad options", function()
    local a = gpu.empty { 3, 2 }
    for _, case in ipairs {
      { "allreduce", { op = "mean" }, 'op must be "sum"' },
      { "allreduce", { root = 1 }, "root" },
      { "allreduce", "max", "table of options expected" },
      { "broadcast", { root = 0 }, "root must be an integer from 1 to 1" },
      { "gather", { root = 2 }, "root must be an integer from 1 to 1" },
      { "allgather", { axis = 0 }, "axes count from 1" },
      { "allgather", { axis = 3 }, "axis 3, which an array of shape {3, 2} lacks" },
      { "halo", { axis = -3 }, "axis -3" },
      { "halo", { axis = 2 }, "a halo of width 1 does not fit shape {3, 2}" },
      { "halo", { width = 0 }, "width must be" },
      { "halo", { periodic = 1 }, "periodic must be true or false" },
      { "send", 1, "that is this rank" },
      { "recv", 2, "the rank must be an integer from 1 to 1" },
    } do
      refuses(function()
        world[case[1]](world, a, case[2])
      end, case[3])
    end
    refuses(function()
      world:split(-1)
    end, "the group must be")
    refuses(function()
      world.allreduce(a)
    end, "a method takes a colon")
  end)

  it("refuses what is no message, and says where", function()
    local a, freed, circle = gpu.empty(3), gpu.empty(3), {}
    freed:free()
    circle.self = circle
    local doubling = { a }
    for _ = 1, 25 do
      doubling = { doubling, doubling }
    end
    for _, case in ipairs {
      { "text", "array, table or list expected, got string" },
      { { layers = { a, { rate = 0.1 } } }, "expected at .layers[2].rate, got number" },
      { gpu.complex(1, 2), "expected, got gpulua.complex" },
      { { [true] = a }, "string and integer keys expected, got boolean" },
      { { a, freed }, "was freed" },
      { circle, "contain themselves" },
      { doubling, "limited to 1048576 arrays and tables" },
    } do
      refuses(function()
        world:allreduce(case[1])
      end, case[2])
    end
    refuses(function()
      world:allgather(1)
    end, "expected, got number")
    refuses(function()
      world:scatter()
    end, "expected, got nil")
  end)

  it("refuses a call in a capture or a finalizer", function()
    refuses(function()
      gpu.capture(function()
        world:barrier()
      end)
    end, "inside gpu.capture")
    local message
    setmetatable({}, {
      __gc = function()
        message = select(2, pcall(world.barrier, world))
      end,
    })
    collectgarbage()
    assert.matches("a finalizer cannot wait", message)
  end)
end)
