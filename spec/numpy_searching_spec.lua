local numpy = require "spec.support.numpy"

describe("NumPy and SciPy agree on #seeded random", function()
  it("searches, ranks and counts", function()
    numpy.agrees("searching", 10)
  end)
end)
