-- Times the first use of 13 fused kernels. Both gpulua's cache and NVRTC's must be empty:
--   GPULUA_CACHE_DIR=$(mktemp -d) CUDA_CACHE_DISABLE=1 gpulua bench/compiling.lua [wait]
-- With `wait`, the script waits for each result before it asks for the next.
local gpu = require "gpulua"

local a, b, c = gpu.ones(1 << 20), gpu.ones(1 << 20), gpu.ones(1 << 20)
local m, n = gpu.ones { 1024, 1024 }, gpu.ones { 1024, 1024 }
local INNER, BEFORE, AFTER = { 2, -2 }, { 1, -3 }, { 3, -1 }
local KEEP, ROWS = { keepdims = true }, { axis = 2, keepdims = true }

local function finish(result)
  result:eval()
  if arg[1] == "wait" then gpu.sync() end
end

local function program()
  finish(a + b)
  finish(2.5 * a + b * c - a:sqrt() / (b + 1))
  finish(a:sin() * b:exp() + a:tanh())
  finish(m[{ INNER, BEFORE }] + m[{ INNER, AFTER }] + m[{ BEFORE, INNER }] + m[{ AFTER, INNER }])
  finish(m + m[1])
  finish(m.T + n)
  finish(a:sum(KEEP))
  finish(((a - b) ^ 2):sum(KEEP))
  finish(m:sum(1))
  finish(m:max(2))
  finish(m:argmax(2))
  finish(m:var(2))
  local powers = (m - m:max(ROWS)):exp()
  finish(powers / powers:sum(ROWS))
end

-- The call that warms up only loads the compiler.
local is_warm = false
local seconds = gpu.time(function()
  if is_warm then return program() end
  is_warm = true
  return a:astype "int32"
end, 1)
assert(gpu.stats().cache_hits == 0, "the kernel cache was not empty")
print(("%.0f ms for %d kernels"):format(seconds * 1e3, gpu.stats().compiles - 1))
