local support = require "spec.support"

describe("fused kernels", function()
  local function check(env)
    local result = support.run { support.command, "spec/scripts/layouts.lua", env = env }
    assert.equal("10 layouts\n", result.out, result.err)
  end

  it("are right for every layout", function()
    check {}
  end)

  it("are right for every layout with a GPU's geometry on the CPU", function()
    check { GPULUA_DEVICE = "cpu", GPULUA_CPU_SHAPE = "gpu" }
  end)
end)
