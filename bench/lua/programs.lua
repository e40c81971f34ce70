-- Three whole programs, line for line as in peers/programs.py.
local gpu = require "gpulua"
local neighbour_sum = require "neighbour_sum"

local INNER = { { 2, -2 }, { 2, -2 } }
local ON_DEVICE = { keepdims = true }

local programs = {}

function programs.heat(start, steps)
  local grid = start:copy()
  local inner = grid[INNER]
  for _ = 1, steps do
    inner:assign(inner + 0.2 * (neighbour_sum(grid) - 4 * inner))
  end
  return grid:eval()
end

function programs.kmeans(points, clusters, steps)
  local centres = points:slice(1, clusters)
  local numbers = gpu.range(1, clusters)
  for _ = 1, steps do
    local labels = ((centres * centres):sum(2) - 2 * points:matmul(centres.T)):argmin(2)
    local members = labels:unsqueeze(2):eq(numbers):astype("float32")
    centres = members.T:matmul(points) / members:sum(1):unsqueeze(2)
  end
  return centres:eval()
end

function programs.conjugate_gradient(right_side, steps)
  local solution = gpu.zeros(right_side.shape)
  local residual = right_side:copy()
  local padded = right_side:pad(1)
  local direction = padded[INNER]
  local squared_error = (residual * residual):sum(ON_DEVICE)
  for _ = 1, steps do
    local image = 4.1 * direction - neighbour_sum(padded)
    local length = squared_error / (direction * image):sum(ON_DEVICE)
    solution:assign(solution + length * direction)
    residual:assign(residual - length * image)
    local previous = squared_error
    squared_error = (residual * residual):sum(ON_DEVICE)
    direction:assign(residual + squared_error / previous * direction)
  end
  return solution:eval()
end

return programs
