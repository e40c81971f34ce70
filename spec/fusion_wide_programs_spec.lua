local seeded = require "spec.support.seeded"
local support = require "spec.support"

-- For each program: a digest of what it read, its commands, and its most live bytes.
local function run(fuse)
  local result = support.run {
    support.command,
    "spec/support/wide_programs.lua",
    tostring(seeded.seed),
    tostring(seeded.count(2)),
    "20",
    env = { GPULUA_FUSE = fuse },
  }
  assert.equal(0, result.code, result.err)
  local programs = {}
  for digest, commands, bytes in result.out:gmatch "(%x+) (%d+) (%d+)\n" do
    programs[#programs + 1] = {
      digest = digest,
      commands = tonumber(commands),
      bytes = tonumber(
        bytes),
    }
  end
  assert.equal(seeded.count(2), #programs)
  return programs
end

describe("random programs #seeded of reductions, views, joins and gathers #heavy", function()
  it("give the same fused as unfused, for little more work or memory at worst", function()
    local unfused = run "0"
    for number, fused in ipairs(run "1") do
      local name = ("program %d of seed %s"):format(number, seeded.seed)
      assert.equal(unfused[number].digest, fused.digest, name)
      assert.is_true(fused.commands <= 1.25 * unfused[number].commands, name)
      assert.is_true(fused.bytes <= 2 * unfused[number].bytes, name)
    end
  end)
end)
