local support = require "spec.support"

local SCRIPT = "spec/scripts/layouts.lua"

describe("fused kernels", function()
  it("are right for every layout", function()
    assert.equal(10, dofile(SCRIPT))
  end)

  it("are right for every layout with a GPU's geometry on the CPU", function()
    local env = { GPULUA_DEVICE = "cpu", GPULUA_CPU_SHAPE = "gpu" }
    local result = support.script(("print(dofile %q)"):format(SCRIPT), env)
    assert.equal("10\n", result.out, result.err)
  end)
end)
