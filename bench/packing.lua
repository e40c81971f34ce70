-- Shows that the cost of passing a table of arrays grows in step with its length:
--   gpulua bench/packing.lua
local gpu = require "gpulua"

local count_arrays = gpu.kernel [[
  __global__ void count_arrays(gpu::span<gpu::span<const float>> arrays, long long *count) {
    *count = arrays.size();
  }
]]

local function seconds_for(length)
  local arrays, count = {}, gpu.zeros(1, "int64")
  for position = 1, length do
    arrays[position] = gpu.empty(16)
  end
  local seconds = gpu.time(function()
    arrays[1], arrays[2] = arrays[2], arrays[1] -- a table that repeats is not sent again
    count_arrays:forall(1, arrays, count)
  end, 51)
  assert(count[1] == length)
  return seconds
end

print "  arrays        µs  ns each  times the last"
local last
for _, length in ipairs { 1000, 10000, 100000 } do
  local seconds = seconds_for(length)
  local ratio = last and ("%16.1f"):format(seconds / last) or ""
  print(("%8d%10.0f%9.1f%s"):format(length, seconds * 1e6, seconds * 1e9 / length, ratio))
  last = seconds
end
