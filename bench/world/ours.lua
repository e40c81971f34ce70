-- One rank of gpulua's side. Each argument is a row: device,arrays,length,calls.
local gpu = require "gpulua"

local world = gpu.world()
local BATCHES = 5

for _, row in ipairs(arg) do
  local device, count, length, calls = row:match "^(%a+),(%d+),(%d+),(%d+)$"
  gpu.use(device)
  local arrays = {}
  for i = 1, tonumber(count) do
    arrays[i] = gpu.full(tonumber(length), world.rank)
  end
  local message = #arrays == 1 and arrays[1] or arrays
  world:allreduce(message)
  for _, a in ipairs(arrays) do
    assert(a[-1] == world.size * (world.size + 1) / 2, "wrong result")
    a:assign(0) -- which stays finite however often it is summed
  end
  local seconds = gpu.time(function()
    for _ = 1, tonumber(calls) do
      world:allreduce(message)
    end
  end, BATCHES)
  if world.rank == 1 then print(seconds / tonumber(calls)) end
end
