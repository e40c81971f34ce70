local numpy = require "spec.support.numpy"

describe("NumPy agrees on", function()
  it("the array API standard's further functions, and the special ones #heavy", function()
    numpy.agrees "functions_of_reals"
  end)

  it("complex numbers at zeros, cuts, infinities and the edges of the range #heavy", function()
    numpy.agrees "complex_edges"
  end)
end)
