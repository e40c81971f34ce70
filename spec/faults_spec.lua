-- Failed allocations, meddling finalizers and bad arguments. The scripts in spec/faults/ do the
-- checking, in a host whose allocations can fail.
local seeded = require "spec.support.seeded"
local support = require "spec.support"

--- Runs a script, with a new folder in the place of "FOLDER", and returns its last line's numbers.
local function run(script, words)
  local folder <close> = support.folder()
  for position, word in ipairs(words) do
    words[position] = word == "FOLDER" and folder.path or tostring(word)
  end
  table.insert(words, 1, support.build .. "/spec/faulty_lua")
  table.insert(words, 2, ("spec/faults/%s.lua"):format(script))
  local result = support.run(words)
  assert.equal(0, result.code, result.err)
  local numbers = {}
  for number in result.out:match("[^\n]*\n$"):gmatch "%d+" do
    numbers[#numbers + 1] = tonumber(number)
  end
  return table.unpack(numbers)
end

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

describe("every function #fault #heavy #seeded", function()
  for seed = seeded.seed, seeded.seed + seeded.count(2) - 1 do
    it("survives wrong, freed, foreign and extreme arguments, with seed " .. seed, function()
      local words = { "FOLDER", seed, 100, env = { GPULUA_MEMORY_LIMIT = "64M" } }
      local functions, succeeded, refused = run("arguments", words)
      assert.is_true(functions > 150 and succeeded > 1000 and refused > 1000)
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
