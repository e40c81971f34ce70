local numpy = require "spec.support.numpy"

describe("NumPy agrees on #seeded random", function()
  it("reads and writes by ranges, masks and positions", function()
    numpy.agrees("indexing", 30)
  end)

  it("joins, rolls, pads and splits", function()
    numpy.agrees("joining", 15)
  end)
end)
