local numpy = require "spec.support.numpy"

describe("NumPy and SciPy agree on #seeded random", function()
  it("statistics", function()
    numpy.agrees("statistic", 8)
  end)

  it("contractions", function()
    numpy.agrees("contraction", 5)
  end)

  it("convolutions", function()
    numpy.agrees("convolution", 6)
  end)
end)
