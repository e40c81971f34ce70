local numpy = require "spec.support.numpy"

describe("NumPy and SciPy agree on #seeded random", function()
  it("searches, ranks and counts", function()
    numpy.agrees("searching", 10)
  end)

  it("statistics", function()
    numpy.agrees("statistic", 8)
  end)

  it("contractions", function()
    numpy.agrees("contraction", 5)
  end)

  it("convolutions", function()
    numpy.agrees("convolution", 6)
  end)

  it("rearrangements and selections", function()
    numpy.agrees("shaping", 12)
  end)
end)

describe("NumPy agrees on", function()
  it("the limits, kinds and promotions of dtypes", function()
    numpy.agrees "dtype_rules"
  end)
end)
