local gpu = require "gpulua"
local support = require "spec.support"

describe("a call written as for another library is refused, with a remedy:", function()
  for _, case in ipairs {
    { "m:gather(picks, 2)", "#2 to 'gather'", "a[{ {}, positions }]" },
    { "m:scatter(picks, 0, 'add', 2)", "#4 to 'scatter'", "a[{ {}, positions }]" },
    { "m:flatten(2)", "#1 to 'flatten'", "reshape" },
    { "m:flip(1, 2)", "#2 to 'flip'", "in a table" },
    { "gpu.ones{1, 1}:squeeze(1, 2)", "#2 to 'squeeze'", "in a table" },
    { "m:unsqueeze(1, 2)", "#2 to 'unsqueeze'", "one axis at a time" },
    { "m:copy 'float64'", "#1 to 'copy'", "astype" },
    { "m:matmul(m, m)", "#2 to 'matmul'", "assign" },
    { "m:histogram(2, 0, 1, m)", "#4 to 'histogram'", "scatter" },
    { "gpu.findall(m, 1)", "#2 to 'findall'", "only the mask" },
    { "m:sum{1, 2}", "#1 to 'sum'", "{axis = {1, 2}}" },
    { "m:sum(1, true)", "#2 to 'sum'", "keepdims = true" },
    { "m:cumsum{dim = 1}", "#1 to 'cumsum'", "axis" },
    { "gpu.zeros{2, 2, dtype = 'int8'}", "#1 to 'zeros'", "only lengths" },
    { "gpu.array({1}, 'int8', 'cpu')", "#3 to 'array'", "gpu.use" },
    { "gpu.zeros(2, 'int8', 'cpu')", "#3 to 'zeros'", "gpu.use" },
    { "gpu.full(2, 1, 'int8', 'cpu')", "#4 to 'full'", "gpu.use" },
    { "gpu.eye(2, 'int8', 'cpu')", "#3 to 'eye'", "gpu.use" },
    { "gpu.range(1, 2, 1, 'int8', 'cpu')", "#5 to 'range'", "gpu.use" },
    { "gpu.linspace(0, 1, 2, 'float32', 'cpu')", "#5 to 'linspace'", "gpu.use" },
    { "gpu.rand(2, 'float32', 'cpu')", "#3 to 'rand'", "gpu.use" },
    { "gpu.event():record(gpu.stream())", "#1 to 'record'", "run" },
  } do
    it(case[1], function()
      local names = { gpu = gpu, m = gpu.ones { 2, 2 }, picks = gpu.array { 1 } }
      local call = assert(load("local _ = " .. case[1], "@habits_spec.lua", "t", names))
      support.refuses(call, table.unpack(case, 2))
    end)
  end
end)
