-- One launch adds to every array in a table, whatever their number, sizes and ranks.
local gpu = require "gpulua"

local bump = gpu.kernel [=[
__global__ void bump(gpu::span<gpu::span<float>> arrays, float by) {
  for (auto a : arrays)
    for (auto i : gpu::grid_stride(a.size())) a[i] += by;
}]=]

-- The count is known only now, and is no part of what was compiled.
local count = tonumber(arg and arg[1]) or math.random(5, 50)
local shapes = { { 128 }, { 2, 50 }, { 3, 4, 5 }, { 1000 } }
local arrays = {}
for i = 1, count do
  arrays[i] = gpu.full(shapes[i % #shapes + 1], i):eval()
end

local launches = gpu.stats().launches
bump:forall(1024, arrays, 1)
assert(gpu.stats().launches == launches + 1)

-- For many launches, pack the table once.
local list = gpu.list(arrays)
for _ = 1, 9 do
  bump:forall(1024, list, 1)
end

for i, a in ipairs(arrays) do
  assert(a:eq(i + 10):all())
end
print(("added 10 to each of %d arrays"):format(count))
