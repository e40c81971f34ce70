local numpy = require "spec.support.numpy"

describe("NumPy agrees on #seeded random", function()
  it("reductions", function()
    numpy.agrees("reduction", 40)
  end)

  it("scans, sorts and histograms", function()
    numpy.agrees("order", 15)
  end)

  it("products", function()
    numpy.agrees("product", 12)
  end)
end)
