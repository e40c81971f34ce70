-- Offers the functions in lua/gpulua/functions. Each file there is loaded by the first call to it.
local core = require "gpulua.core"

-- Scripts may count on this file's functions to pass over a surplus argument.
local LENIENT = "rearrange"

---@param owner table
---@param names_by_file table<string, string>
local function offer(owner, names_by_file)
  for file, names in pairs(names_by_file) do
    for name in names:gmatch("%a+") do
      owner[name] = core.defer("gpulua.functions." .. file, name, file ~= LENIENT)
    end
  end
end

offer(core.methods, {
  convolve = "convolve correlate",
  diagonals = "diag diagonal tril triu",
  missing =
  "nansum nanprod nanmean nanvar nanstd nanmin nanmax nanargmin nanargmax nancumsum nancumprod",
  products = "tensordot vecdot",
  quantiles = "median quantile nanmedian nanquantile",
  rearrange = "roll pad",
  repeating = "tile repeateach",
  sampling = "permutation choice",
  search = "topk searchsorted interp",
  selecting = "take takealongaxis sliceat assignat",
  sets = "unique bincount",
  shapes = "moveaxis matrixtranspose unstack",
  sliding = "windows diff",
  statistics = "countnonzero softmax logsumexp cov allclose",
  templates = "zeroslike oneslike emptylike fulllike",
})

offer(core.gpu, {
  dtypes = "finfo iinfo cancast resulttype isdtype",
  generator = "generator",
  products = "einsum",
  rearrange = "concat stack",
  sampling = "multinomial",
  shapes = "broadcastarrays meshgrid",
})
