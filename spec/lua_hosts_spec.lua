local cases = require "spec.support.cases"

describe("a Lua kernel in a host's state", function()
  cases(it, "lua_kernels")
end)
