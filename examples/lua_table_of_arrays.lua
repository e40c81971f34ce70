-- One launch of a Lua kernel adds to every array in a table, whatever their count, sizes and ranks.
local gpu = require "gpulua"

local bump = gpu.kernel(function(arrays, by)
  for _, array in ipairs(arrays) do
    local a = array:flatten()
    for i in gpu.each(#a) do
      a[i] = a[i] + by
    end
  end
end)

-- The count is known only now, and is no part of what is compiled.
local count = tonumber(arg and arg[1]) or math.random(5, 50)
local shapes = { { 128 }, { 2, 50 }, { 3, 4, 5 }, { 1000 } }
local arrays = {}
for i = 1, count do
  arrays[i] = gpu.full(shapes[i % #shapes + 1], i):eval()
end

local launches = gpu.stats().launches
bump:forall(1024, arrays, 1)
assert(gpu.stats().launches == launches + 1)

for i, a in ipairs(arrays) do
  assert(a:eq(i + 1):all())
end
print(("added 1 to each of %d arrays"):format(count))
