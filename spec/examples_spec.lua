-- Each example checks its own result, and exits with an error if that is wrong.
local support = require "spec.support"

describe("the example", function()
  local listing = support.run({ "sh", "-c", 'ls "$PWD"/examples/*.lua' }).out
  assert(listing ~= "", "no examples found; run the specs from the project's root")
  local command = support.run({ "realpath", support.command }).out:match "[^\n]+"

  for path in listing:gmatch "[^\n]+" do
    it(path:match "[^/]+$" .. " runs", function()
      local folder <close> = support.folder() -- for the pictures that some of them write
      local result = support.run { "env", "-C", folder.path, command, path }
      assert.equal(0, result.code, result.err)
      assert.are_not.equal("", result.out)
    end)
  end
end)
