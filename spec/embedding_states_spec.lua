local cases = require "spec.support.cases"

describe("Lua states", function()
  cases(it, "embedding_states")
end)
