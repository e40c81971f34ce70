local support = require "spec.support"

-- Runs a spec file of this source through the runner behind scripts/test.
local function run(source, ...)
  local folder <close> = support.folder()
  local path = support.write(folder.path .. "/one_spec.lua", source)
  local words = { "python3", "-B", "scripts/lib/run_specs.py", path, ... }
  words.env = { GPULUA_BUILD = folder.path }
  local result = support.run(words)
  return { result.code, result.out:match "([^\n]*)\n$" }, result.out
end

local PASSES = "it('passes', function() io.write 'noise' end)\n"

describe("the spec runner", function()
  it("counts, and says why a test was skipped", function()
    local verdict, out = run(PASSES .. "it('waits', function() pending 'no moon' end)")
    assert.same({ 0, "1 passed, 0 failed, 1 skipped" }, verdict)
    assert.matches("no moon", out)
  end)

  local failures = {
    ["a failed assertion"] = { "it('fails', function() assert.equal(1, 27) end)", "27" },
    ["a failed set-up"] = { "describe('d', function() assert.equal(1, 27) end)", "27" },
    ["an error outside tests"] = { "describe('d', function() error { code = 27 } end)", "27" },
    ["an early exit"] = { "it('leaves', function() os.exit(0) end)", "at or after 'leaves'" },
    ["a crash"] = { "it('dies', function() os.execute 'kill -KILL $PPID' end)", "signal 9" },
  }
  for name, case in pairs(failures) do
    it("fails on " .. name, function()
      local verdict, out = run(PASSES .. case[1])
      assert.same({ 1, "1 passed, 1 failed, 0 skipped" }, verdict)
      assert.matches(case[2], out, 1, true)
    end)
  end

  it("fails on a hang, a syntax error, or a file with no test", function()
    local verdict, out = run("os.execute 'sleep 600'", "--timeout=0.5")
    assert.same({ 1, "0 passed, 1 failed, 0 skipped" }, verdict)
    assert.matches("timed out", out)
    assert.same(verdict, (run "it("))
    assert.same(verdict, (run "describe('nothing', function() end)"))
  end)

  it("takes a prefix and tags to leave out, and fails if the prefix does", function()
    local source = [[
      it('sees', function() assert.equal('a b', os.getenv 'MARK') end)
      it('fails #planted', error)]]
    local verdict = run(source, "--prefix=env 'MARK=a b'", "--exclude-tags=other,planted")
    assert.same({ 0, "1 passed, 0 failed, 0 skipped" }, verdict)
    verdict = run(PASSES, [[--prefix=sh -c '"$@"; exit 3' sh]])
    assert.same({ 1, "1 passed, 1 failed, 0 skipped" }, verdict)
  end)
end)
