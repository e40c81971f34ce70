-- Declares a test for each case of a program from spec/c: `cases(it, "embedding_calls")`.
local assert = require "luassert"
local support = require "spec.support"

return function(it, name, env)
  local program = support.build .. "/spec/" .. name
  local listing = support.run { program }
  assert(listing.code == 0 and listing.out ~= "", listing.err)
  for case in listing.out:gmatch "[^\n]+" do
    it(case, function()
      assert.same({ code = 0, out = "", err = "" }, support.run { program, case, env = env })
    end)
  end
end
