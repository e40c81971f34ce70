-- Holds the table of the array API standard (2024.12) in docs/migrating.md to the product.
local gpu = require "gpulua"
local numpy = require "spec.support.numpy"
local support = require "spec.support"

local COUNTS = { [""] = 133, ["fft."] = 14, ["linalg."] = 23 }

local section = support.read "docs/migrating.md":match "\n## The array API standard\n(.*)"
local rows = {}
for path, call, ours in section:gmatch "\n| `([%w_.]+)(%(?)[^`]*` | `([^`]+)`" do
  local prefix, name = path:match "^(.-)([%w_]+)$"
  rows[#rows + 1] = { prefix = prefix, name = name, is_call = call ~= "", ours = ours }
end

describe("the table of the standard's functions", function()
  it("has as many as the standard, each once and each a name that NumPy has too", function()
    local counts, names = {}, {}
    for _, row in ipairs(rows) do
      assert.is_nil(names[row.prefix .. row.name], row.name)
      names[#names + 1], names[row.prefix .. row.name] = row.prefix .. row.name, true
      counts[row.prefix] = (counts[row.prefix] or 0) + 1
    end
    assert.same(COUNTS, counts)
    local script = "import numpy, operator, sys; operator.attrgetter(*sys.argv[1:])(numpy)"
    local found = support.run { "python3", "-c", script, table.unpack(names) }
    assert.equal(0, found.code, found.err)
  end)

  it("gives, where it shows no call, a function of the same name less its underscores", function()
    for _, row in ipairs(rows) do
      if not row.is_call then
        assert.equal("gpu." .. row.prefix .. row.name:gsub("_", ""), row.ours)
        assert.is_function(load("return " .. row.ours, "=row", "t", { gpu = gpu })(), row.ours)
      end
    end
  end)

  it("gives NumPy's answer where it shows a call", function()
    numpy.agrees "standard"
  end)
end)
