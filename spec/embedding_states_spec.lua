local cases = require "spec.support.cases"

describe("Lua states #heavy", function()
  cases(it, "embedding_states")
end)
