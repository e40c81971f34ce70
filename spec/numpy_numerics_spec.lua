local numpy = require "spec.support.numpy"
local support = require "spec.support"

describe("NumPy and SciPy agree on #seeded random", function()
  for family, title in pairs {
    transform = "Fourier transforms",
    system = "solutions, inverses and determinants",
    factors = "LU, QR and Cholesky factors",
    spectrum = "eigenvalues and singular values",
    measure = "norms, ranks and least squares",
  } do
    it(title, function()
      -- A GPU has more ways to go, by size and by batch.
      numpy.agrees(family, support.on_gpu() and 8 or 5)
    end)
  end
end)
