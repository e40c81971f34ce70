-- Shows that the cost of passing a table of arrays grows in step with its length:
--   gpulua bench/packing.lua
local gpu = require "gpulua"

local count_arrays = gpu.kernel [[
  __global__ void count_arrays(gpu::span<gpu::span<const float>> arrays, long long *count) {
    *count = arrays.size();
  }
]]

--- The least processor time of a launch whose table is `length` long, over `distinct` arrays.
local function seconds_for(length, distinct)
  local arrays, count, least = {}, gpu.zeros(1, "int64"), math.huge
  for position = 1, length do
    arrays[position] = arrays[position - distinct] or gpu.empty(16)
  end
  for _ = 1, 30 do
    arrays[1], arrays[2] = arrays[2], arrays[1] -- a table that repeats is not sent again
    local start = os.clock()
    count_arrays:forall(1, arrays, count)
    least = math.min(least, os.clock() - start)
    assert(count[1] == length)
  end
  return least
end

-- The second row's arrays all fit in the processor's caches.
print "arrays           10,000 (us)  100,000 (us)  ratio"
for _, row in ipairs { { "all different", math.maxinteger }, { "100, repeated", 100 } } do
  local short, long = seconds_for(10000, row[2]), seconds_for(100000, row[2])
  print(("%-16s%12.0f%14.0f%7.1f"):format(row[1], short * 1e6, long * 1e6, long / short))
end
