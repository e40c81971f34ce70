local files = require "spec.support.files"
local gpu = require "gpulua"
local support = require "spec.support"

local function output_of(...)
  local result = support.run { support.command, ... }
  assert.equal(0, result.code, result.err)
  return result.out
end

describe("examples/gpt2.lua #heavy", function()
  it("chooses the tokens that NumPy does, from a small random model", function()
    local folder <close> = support.folder()
    local expected = files.python("spec/numpy/programs.py", "gpt2", folder.path)
    local path = folder.path .. "/model.safetensors"
    assert.equal(expected, output_of("examples/gpt2.lua", path, "the hat", "70"))
  end)
end)

describe("examples/spectral_fluid.lua #heavy", function()
  it("loses the energy that NumPy's solver does, and saves its pictures", function()
    local folder <close> = support.folder()
    local printed = output_of("examples/spectral_fluid.lua", "32", "9", folder.path .. "/flow")
    local expected = files.python("spec/numpy/programs.py", "fluid", "32", "9")
    assert.near(tonumber(expected), tonumber(printed:match "([%d.]+)%%"), 2e-3)
    assert.same({ 32, 32, 3 }, gpu.imload(folder.path .. "/flow_09.png").shape)
  end)
end)
