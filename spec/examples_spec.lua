local support = require "spec.support"

local function absolute(path)
  return support.run({ "realpath", path }).out:match "[^\n]+"
end

local listing = support.run({ "find", "examples", "-maxdepth", "1", "-name", "*.lua" }).out
local examples = {}
for path in listing:gmatch "[^\n]+" do
  examples[#examples + 1] = path
end
table.sort(examples)

describe("the examples #heavy", function()
  it("are found", function()
    assert.is_true(#examples >= 6)
  end)

  -- Each checks its own result. Some write pictures, so each runs in a folder of its own.
  for _, path in ipairs(examples) do
    it(path, function()
      local folder <close> = support.folder()
      local result =
        support.run { "env", "-C", folder.path, absolute(support.command), absolute(path) }
      assert.equal(0, result.code, result.err)
      assert.are_not.equal("", result.out)
    end)
  end
end)
