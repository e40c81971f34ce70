-- Trains a two-layer network with Adam to tell apart the arms of a spiral.
local gpu = require "gpulua"

local classes, hidden_units, steps = 3, 32, 300

-- Returns points, and the arm that each lies on.
local function spiral(count)
  local arms, radius = gpu.randint(1, classes, count), 0.1 + 0.9 * gpu.rand(count)
  local angle = 2 * math.pi / classes * arms:astype "float32" + 4 * radius + 0.15 * gpu.randn(count)
  return gpu.stack({ radius * angle:cos(), radius * angle:sin() }, 2), arms
end

gpu.seed(1)
local model = {
  w1 = gpu.randn { 2, hidden_units },
  b1 = gpu.zeros(hidden_units),
  w2 = gpu.randn { hidden_units, classes } / math.sqrt(hidden_units),
  b2 = gpu.zeros(classes),
}

local function forward(points)
  local hidden = (points:matmul(model.w1) + model.b1):maximum(0)
  return hidden:matmul(model.w2) + model.b2, hidden
end

local function softmax(scores)
  local weights = (scores - scores:max { axis = 2, keepdims = true }):exp()
  return weights / weights:sum { axis = 2, keepdims = true }
end

-- Of the mean cross-entropy, by each of the model's arrays.
local function gradients(points, targets)
  local scores, hidden = forward(points)
  local by_scores = (softmax(scores) - targets) / #points
  local by_hidden = gpu.where(hidden:gt(0), by_scores:matmul(model.w2.T), 0)
  return {
    w1 = points.T:matmul(by_hidden),
    b1 = by_hidden:sum(1),
    w2 = hidden.T:matmul(by_scores),
    b2 = by_scores:sum(1),
  }
end

-- Returns a function that takes one step down the gradients.
local function adam(rate, mean_decay, square_decay)
  local means, squares, step = {}, {}, 0
  for name, weights in pairs(model) do
    means[name], squares[name] = gpu.zeros(weights.shape), gpu.zeros(weights.shape)
  end
  return function(slopes)
    step = step + 1
    local corrected_rate = rate * math.sqrt(1 - square_decay ^ step) / (1 - mean_decay ^ step)
    for name, weights in pairs(model) do
      local mean, square, slope = means[name], squares[name], slopes[name]
      mean:assign(mean_decay * mean + (1 - mean_decay) * slope)
      square:assign(square_decay * square + (1 - square_decay) * slope ^ 2)
      weights:assign(weights - corrected_rate * mean / (square:sqrt() + 1e-8))
    end
  end
end

local function accuracy(points, arms)
  return forward(points):argmax(2):eq(arms):mean()
end

local points, arms = spiral(600)
local targets = gpu.eye(classes):gather(arms)
local descend = adam(0.03, 0.9, 0.999)
for step = 1, steps do
  descend(gradients(points, targets))
  if step % 50 == 0 then
    print(("step %d: %.1f%% right"):format(step, 100 * accuracy(points, arms)))
  end
end

local unseen = accuracy(spiral(600))
print(("on unseen points: %.1f%% right"):format(100 * unseen))
assert(unseen > 0.97, "the network has not learnt the spiral")
