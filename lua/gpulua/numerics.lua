-- Offers gpu.fft, gpu.linalg and gpu.sparse. Each of their files is loaded by its first call.
local core = require "gpulua.core"

local gpu = core.gpu

---@param names_by_file table<string, string>
---@return table<string, function>
local function namespace(names_by_file)
  local functions = {}
  for file, names in pairs(names_by_file) do
    for name in string.gmatch(names, "%w+") do
      functions[name] = core.defer("gpulua.numerics." .. file, name, true)
    end
  end
  return functions
end

gpu.fft = namespace {
  fft = [[fft ifft fft2 ifft2 fftn ifftn rfft irfft rfft2 irfft2 rfftn irfftn hfft ihfft
    fftfreq rfftfreq fftshift ifftshift]],
}

gpu.linalg = namespace {
  decompose = "cholesky qr eigh eigvalsh eig eigvals svd svdvals matrixrank pinv lstsq",
  measure = "vectornorm matrixnorm trace outer cross",
  solve = "solve solvetriangular inv matrixpower lu det slogdet",
}

for name in string.gmatch("diagonal matmul matrixtranspose tensordot vecdot", "%a+") do
  gpu.linalg[name] = core.methods[name]
end

gpu.sparse = core.defer("gpulua.sparse.matrix", "sparse", true)
