-- Runs a long seeded mix of operations, checks their results, and fails unless host and device
-- memory stay flat after a warm-up:  gpulua bench/soak.lua [OPERATIONS]
local gpu = require "gpulua"

local OPERATIONS = math.tointeger(tonumber(arg[1] or 1e6)) or error "a count expected"
local INTERVALS, WARM_INTERVALS = 10, 3
local MIB = 1 << 20
-- The pool and the C heap keep their high-water marks, which vary with the collector's timing.
-- A short run is still warming up when it ends.
local ALLOWED_GROWTH = { heap = MIB // 8, live = 0, pooled = 4 * MIB }
ALLOWED_GROWTH.resident = OPERATIONS < 1e6 and 4 * MIB or MIB // 2

local N = 1024
local SOURCE = [[
  struct Step { int by; gpu::span<gpu::span<int>> arrays; };
  __device__ int scratch[4];
  __global__ void bump(Step step) {
    for (auto a : step.arrays)
      for (auto i : gpu::grid_stride(a.size())) a[i] += step.by;
  }
  __global__ void peek(gpu::span<const int> a, int at, int *found) { *found = a[at]; }
]]
local module = gpu.module(SOURCE)
local bump, peek = module:kernel "bump", module:kernel "peek"

-- Between operations, x[i] == i + level.
local x, level = gpu.range(1, N, "int32"), 0
local spare = gpu.zeros(N, "int32")
local halves = gpu.list(x:split { N // 2, N // 2 })
local side = gpu.stream()

local function expect(expected, actual)
  if expected ~= actual then error(("expected %s, got %s"):format(expected, actual), 2) end
end

local function position()
  return math.random(N)
end

local function add(by)
  x:assign(x + by)
end

local function refused(fn, ...)
  expect(false, (pcall(fn, ...)))
end

local mix = {}

--- `fn` gets a step of 1 or -1, and returns what it added to x.
local function operation(weight, fn)
  for _ = 1, weight do
    mix[#mix + 1] = fn
  end
end

operation(300, function(by)
  add(by)
  return by
end)

operation(300, function()
  spare:assign(gpu.maximum(x * 3 - 1, 0) + x)
end)

operation(200, function()
  local first = position()
  expect(N - first + 1, #x:reshape({ 32, 32 }).T.T:flatten():slice(first):flip(1))
end)

operation(200, function()
  local _ = (x:slice(position()) * 2):abs() -- never computed
end)

operation(100, function()
  spare[{ { 2, -1 } }] = spare:slice(1, -2)
end)

operation(100, function()
  local _ <close> = gpu.zeros(64 * position(), "uint8")
end)

operation(60, function()
  local at = position()
  expect(at + level, x[at])
  spare[at] = at
end)

operation(20, function(by)
  local earlier, at = x * 2, position()
  add(by)
  expect(2 * (at + level), earlier[at])
  return by
end)

operation(60, function()
  expect(N * (N + 1) // 2, (x - level):sum())
end)

operation(20, function()
  expect(32 * 32 + level, x:reshape({ 32, 32 }):max(2)[32])
end)

operation(20, function()
  local at = position()
  expect(N - at, #x[x:gt(at + level)])
end)

operation(40, function()
  spare[x:lt(position() + level)] = 0
end)

operation(200, function(by)
  local cut = position()
  bump:forall(N, { by = by, arrays = x:split { cut, N - cut } })
  return by
end)

operation(150, function(by)
  bump:forall(N, { by = by, arrays = halves })
  return by
end)

operation(20, function()
  local at, found = position(), { 0 }
  peek:forall(1, x, at - 1, found)
  expect(at + level, found[1])
end)

operation(60, function(by)
  side:run(add, by)
  return by
end)

operation(10, function(by)
  local stream, done = gpu.stream(), gpu.event()
  stream:run(function()
    add(by)
    done:record()
  end)
  done:wait()
  return by
end)

operation(10, function(by)
  local graph = gpu.capture(function()
    add(by)
    bump:forall(N, { by = by, arrays = { x } })
  end)
  graph:run(2)
  return 4 * by
end)

-- Unchecked, since the driver itself leaks at each load of a checked module: see docs/limits.md.
operation(1, function(by)
  local again = gpu.module(SOURCE, { checks = false })
  again:kernel("bump"):forall(N, { by = by, arrays = { x } })
  expect(0, again:global("scratch")[1])
  return by
end)

operation(100, function()
  refused(x.assign, x, x:slice(1, 3))
  refused(bump.forall, bump, N, { by = 1, arrays = { x, "x" } })
  refused(gpu.capture, function()
    add(1)
    error "abandoned"
  end)
end)

operation(5, function()
  refused(peek.forall, peek, 1, x, N, { 0 })
end)

local function resident_bytes()
  local status <close> = assert(io.open "/proc/self/status")
  return 1024 * tonumber(status:read("a"):match "VmRSS:%s*(%d+)")
end

local function measure()
  gpu.sync()
  collectgarbage()
  collectgarbage "step" -- or Lua 5.4.4 puts off its next young collection by all that was freed
  local stats = gpu.stats()
  return {
    resident = resident_bytes(),
    heap = math.floor(1024 * collectgarbage "count"),
    live = stats.live_bytes,
    pooled = stats.pooled_bytes,
    kernels = stats.compiles,
  }
end

local function run(count)
  for _ = 1, count do
    level = level + (mix[math.random(#mix)](2 * math.random(2) - 3) or 0)
  end
  expect(true, (x - level):eq(gpu.range(1, N, "int32")):all())
end

math.randomseed(1)
for index, fn in ipairs(mix) do -- each once, so that even a short run has met them all
  if fn ~= mix[index - 1] then level = level + (fn(1) or 0) end
end

print "operations   RSS KiB  Lua heap KiB  device live KiB  pooled KiB  compiles"
local warm, now
for interval = 1, INTERVALS do
  run(OPERATIONS // INTERVALS)
  now = measure()
  if interval == WARM_INTERVALS then warm = now end
  local done = interval * (OPERATIONS // INTERVALS)
  local sizes = { now.resident >> 10, now.heap >> 10, now.live >> 10, now.pooled >> 10 }
  print(("%10d%10d%14d%17d%12d"):format(done, table.unpack(sizes)) .. ("%10d"):format(now.kernels))
end

for name, allowed in pairs(ALLOWED_GROWTH) do
  local grown = now[name] - warm[name]
  if grown > allowed then error(("%s memory grew by %d bytes"):format(name, grown), 0) end
end
print "flat"
