-- Trains one network on several ranks, each with a share of the data:
-- mpirun -n 3 gpulua data_parallel.lua
local gpu = require "gpulua"

local world = gpu.world()
local count, hidden_units, steps, rate, momentum = 720, 16, 200, 0.1, 0.9

-- The first rank makes the data and the starting weights, and hands them out.
local data
gpu.seed(world.rank)
if world.rank == 1 then
  local points = gpu.randn { count, 2 }
  data = { points = points, targets = (points * points):sum { axis = 2, keepdims = true }:tanh() }
end
local share = world:scatter(data)
local model = world:broadcast {
  w1 = gpu.randn { 2, hidden_units },
  b1 = gpu.randn(hidden_units),
  w2 = gpu.zeros { hidden_units, 1 },
}

-- This rank's part of the mean squared error's gradients, and its errors.
local function gradients()
  local hidden = (share.points:matmul(model.w1) + model.b1):tanh()
  local errors = hidden:matmul(model.w2) - share.targets
  local by_output = errors / count
  local by_hidden = by_output:matmul(model.w2.T) * (1 - hidden * hidden)
  return {
    w1 = share.points.T:matmul(by_hidden),
    b1 = by_hidden:sum(1),
    w2 = hidden.T:matmul(by_output),
  }, errors
end

local velocities, loss = {}, nil
for name, weights in pairs(model) do
  velocities[name] = gpu.zeros(weights.shape)
end

for step = 1, steps do
  local slopes, errors = gradients()
  world:allreduce(slopes) -- one message; every rank then takes the same step
  for name, weights in pairs(model) do
    local velocity = velocities[name]
    velocity:assign(momentum * velocity - rate * slopes[name])
    weights:assign(weights + velocity)
  end
  if step % 50 == 0 then
    loss = world:allreduce((errors * errors):sum()) / count
    if world.rank == 1 then print(("step %d: loss %.6f"):format(step, loss)) end
  end
end
assert(loss < 0.02, "the network has not learnt the function")
