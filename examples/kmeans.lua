-- Clusters points by k-means: broadcasting gives the distances, and scatter the sums.
local gpu = require "gpulua"

local count, clusters, dimensions = 20000, 6, 8

-- Points lie in clouds around hidden centres.
gpu.seed(1)
local hidden = 2 * gpu.randn { clusters, dimensions }
local points = hidden:gather(gpu.randint(1, clusters, count)) + gpu.randn { count, dimensions }

-- From each of `from` to each of `to`.
local function squared_distances(from, to)
  return ((from:unsqueeze(2) - to) ^ 2):sum(3)
end

-- Start from points that are far apart.
local centres = points:slice(1, clusters):copy()
for next_centre = 2, clusters do
  local gaps = squared_distances(points, centres:slice(1, next_centre - 1)):min(2)
  centres[next_centre] = points[gaps:argmax()]
end

local labels = gpu.zeros(count, "int64")
for round = 1, 50 do
  local nearest = squared_distances(points, centres):argmin(2)
  local moved = nearest:ne(labels):sum()
  print(("round %d: %d points change cluster"):format(round, moved))
  if moved == 0 then break end

  labels = nearest
  local sums = gpu.zeros({ clusters, dimensions }):scatter(labels, points, "add")
  local members = gpu.zeros({ clusters, 1 }):scatter(labels, 1, "add")
  centres = sums / members:maximum(1)
end

local worst = math.sqrt(squared_distances(hidden, centres):min(2):max())
print(("every hidden centre was found to within %.3f"):format(worst))
assert(worst < 0.2, "a hidden centre was missed")
