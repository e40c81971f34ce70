local numpy = require "spec.support.numpy"

describe("NumPy agrees on", function()
  it("the dtype of every operation, for every mix of arrays and Lua values", function()
    numpy.agrees "promotion"
  end)

  it("every function of plain numbers", function()
    numpy.agrees "plain_numbers"
  end)

  it("every operation at the special values of every dtype #heavy", function()
    numpy.agrees "edges"
  end)

  it("every cast #heavy", function()
    numpy.agrees "casts"
  end)

  it("random expressions over views #seeded", function()
    numpy.agrees("expression", 40)
  end)
end)
