-- A Lua object, with a metatable, methods and nested tables, goes to a kernel as a struct.
local gpu = require "gpulua"

local forward = gpu.kernel [=[
struct Layer {
  gpu::view<const float, 2> weights;
  gpu::span<const float> bias;
};

struct Model {
  gpu::span<const Layer> layers;
  float leak;
};

constexpr int MAX_WIDTH = 8;

// One thread takes one sample through every layer.
__global__ void forward(Model model, gpu::view<const float, 2> samples, gpu::span<float> out) {
  for (auto sample : gpu::grid_stride(out.size())) {
    float values[MAX_WIDTH], next[MAX_WIDTH];
    for (int i = 0; i < samples.shape(1); i++) values[i] = samples(sample, i);
    for (const Layer &layer : model.layers) {
      for (int row = 0; row < layer.bias.size(); row++) {
        float sum = layer.bias[row];
        for (int i = 0; i < layer.weights.shape(1); i++) sum += layer.weights(row, i) * values[i];
        next[row] = sum > 0 ? sum : model.leak * sum;
      }
      for (int row = 0; row < layer.bias.size(); row++) values[row] = next[row];
    }
    out[sample] = values[0];
  }
}]=]

local Model = { leak = 0.5 } -- a default, which the kernel sees through __index
Model.__index = Model

function Model.new(name)
  return setmetatable({ name = name, layers = {} }, Model)
end

function Model:add(weights, bias)
  table.insert(self.layers, {
    weights = gpu.array(weights, "float32"),
    bias = gpu.array(bias, "float32"),
  })
  return self
end

function Model:predict(samples)
  local out = gpu.empty(#samples)
  forward:forall(#samples, self, samples, out)
  return out
end

local model = Model.new "distance"
model:add({ { 1, -1 }, { -1, 1 } }, { 0, 0 }):add({ { 2, 2 } }, { 1 })

-- With a leak of a half, the model computes |x - y| + 1.
local samples = gpu.array({ { 5, 2 }, { 1, 7 }, { 4, 4 } }, "float32")
local predictions = model:predict(samples)
print(predictions)
assert(predictions[1] == 4 and predictions[2] == 7 and predictions[3] == 1)

-- A field of the wrong type is refused before the launch, by its path.
model.leak = math.random
local ok, message = pcall(model.predict, model, samples)
print(message)
assert(not ok and message:find("'model.leak'", 1, true) and message:find "got function")
