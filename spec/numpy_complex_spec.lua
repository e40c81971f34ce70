local numpy = require "spec.support.numpy"

describe("NumPy agrees, for complex numbers, on", function()
  it("the dtype of every operation", function()
    numpy.agrees "complex_promotion"
  end)

  it("every operation on scalars", function()
    numpy.agrees "complex_scalars"
  end)

  it("random reductions and scans #seeded", function()
    numpy.agrees("complex_total", 16)
  end)

  it("random indexing and joining #seeded", function()
    numpy.agrees("complex_moved", 16)
  end)
end)
