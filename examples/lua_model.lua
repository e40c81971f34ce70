-- A Lua object goes to a Lua kernel as it is. Its methods are compiled, and still run on the host.
local gpu = require "gpulua"

local Model = { leak = 0.5, width = 1 } -- defaults, which the kernel sees through __index
Model.__index = Model

function Model.new(name)
  return setmetatable({ name = name, layers = {} }, Model)
end

function Model:add(weights, bias)
  weights = gpu.array(weights, "float32")
  self.width = math.max(self.width, table.unpack(weights.shape))
  table.insert(self.layers, { weights = weights, bias = bias and gpu.array(bias, "float32") })
  return self
end

-- Takes one sample through every layer. A layer may have no bias.
function Model:forward(sample)
  local values, following = gpu.zeros(self.width), gpu.zeros(self.width)
  for i, value in ipairs(sample) do
    values[i] = value
  end
  for _, layer in ipairs(self.layers) do
    for row, weights in ipairs(layer.weights) do
      local sum = layer.bias and layer.bias[row] or 0
      for i, weight in ipairs(weights) do
        sum = sum + weight * values[i]
      end
      following[row] = sum > 0 and sum or self.leak * sum
    end
    values, following = following, values
  end
  return values[1]
end

local predict = gpu.kernel(function(model, samples, out)
  for i in gpu.each(#samples) do
    out[i] = model:forward(samples[i])
  end
end)

-- With a leak of a half, the model computes |x - y| + 1.
local model = Model.new "distance":add { { 1, -1 }, { -1, 1 } }:add({ { 2, 2 } }, { 1 })
local samples, predictions = gpu.array({ { 5, 2 }, { 1, 7 }, { 4, 4 } }, "float32"), gpu.empty(3)
predict:forall(#samples, model, samples, predictions)
print(predictions)
assert(predictions[1] == 4 and predictions[2] == 7 and predictions[3] == 1)
assert(model:forward(samples[2]) == 7)

-- A field of the wrong type is refused before the launch, at the line that uses it.
model.leak = math.random
local ok, message = pcall(predict.forall, predict, #samples, model, samples, predictions)
print(message)
assert(not ok and message:find("function value ('self.leak')", 1, true))
