local numpy = require "spec.support.numpy"

describe("NumPy and SciPy agree on #seeded random", function()
  it("rearrangements and selections", function()
    numpy.agrees("shaping", 12)
  end)
end)

describe("NumPy agrees on", function()
  it("the limits, kinds and promotions of dtypes", function()
    numpy.agrees "dtype_rules"
  end)
end)
