-- Failed allocations and meddling finalizers. The scripts in spec/faults/ do the
-- checking, in a host whose allocations can fail.
local run = require "spec.support.faulty"
local support = require "spec.support"

describe("failing each allocation in turn #fault #heavy", function()
  for _, kind in ipairs { "host", "device", "lua", "lua once" } do
    it("changes and leaks nothing in any feature: " .. kind, function()
      assert.is_true(run("sweep", { kind, "FOLDER" }) > 50)
    end)
  end

  for _, case in ipairs { { "host", "open" }, { "lua", "open" }, { "host", "fuse" } } do
    it(("spoils no first use: %s, %s"):format(table.unpack(case)), function()
      assert.is_true(run("cold", { case[1], "FOLDER", case[2] }) > 5)
    end)
  end
end)

describe("a finalizer at each allocation in turn #fault #heavy", function()
  for _, mode in ipairs { "incremental", "generational" } do
    it("may free the operands, in " .. mode .. " mode", function()
      assert.is_true(run("sweep", { mode .. " freeing", "FOLDER" }) > 10)
    end)

    it("may do work of its own, in " .. mode .. " mode", function()
      assert.is_true(run("sweep", { mode .. " meddling", "FOLDER" }) > 10)
    end)
  end
end)

describe("a short soak #fault #heavy", function()
  it("keeps host and device memory flat", function()
    -- AddressSanitizer would otherwise hold on to what is freed.
    local options = (os.getenv "ASAN_OPTIONS" or "") .. ":quarantine_size_mb=0"
    local result =
      support.run { support.command, "bench/soak.lua", "30000", env = { ASAN_OPTIONS = options } }
    assert.equal(0, result.code, result.out .. result.err)
    assert.matches("\nflat\n$", result.out)
  end)
end)
