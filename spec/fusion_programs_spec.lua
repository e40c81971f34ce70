local seeded = require "spec.support.seeded"
local support = require "spec.support"

-- Every run must match one model bit for bit, so fused and unfused runs match each other.
describe("random programs #seeded keep program order and leak nothing #heavy", function()
  for _, mode in ipairs { "generational", "incremental" } do
    for _, fuse in ipairs { "1", "0" } do
      it(("with the %s collector and GPULUA_FUSE=%s"):format(mode, fuse), function()
        local result = support.run {
          support.command,
          "spec/support/programs.lua",
          mode,
          tostring(seeded.seed),
          tostring(seeded.count(5)),
          env = { GPULUA_FUSE = fuse },
        }
        assert.equal(0, result.code, result.err)
        assert.matches("^[1-9]%d* values matched", result.out)
      end)
    end
  end
end)
